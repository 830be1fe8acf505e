// Resampling on the CPU: from a frame down to its pyramid, and from the finest field up to the
// frame.
#include <algorithm>
#include <array>
#include <cstring>

#include "flow/dense/cpu_steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "flow/dense/cpu_resample.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

template <class Tag, class Pixel>
HWY_INLINE hn::Vec<Tag> load_grey(Tag tag, const Pixel* pixels) {
  if constexpr (std::is_same_v<Pixel, float>) {
    const auto values = hn::LoadU(tag, pixels);
    return hn::IfThenElseZero(hn::Abs(values) < hn::Set(tag, kMaxGreyMagnitude), values);
  } else {
    const hn::Rebind<Pixel, Tag> narrow;
    return hn::ConvertTo(tag, hn::PromoteTo(hn::RebindToSigned<Tag>(), hn::LoadU(narrow, pixels)));
  }
}

// Calls work(tag, x) so that it covers 0 to `count` and nothing beyond. It may see an x twice.
template <class Work>
HWY_INLINE void cover(int count, const Work& work) {
  if (count < kLanes) {
    for (int x = 0; x < count; ++x) work(hn::CappedTag<float, 1>(), x);
    return;
  }
  for (int x = 0; x < count - kLanes; x += kLanes) work(kFloats, x);
  work(kFloats, count - kLanes);
}

template <class Pixel>
void filter_view(const ImageView<Pixel>& from, const FlowPyramidParams& step, int first, int end,
                 float* row, float* level) {
  const FlowPyramidParams filter = step;  // A local copy, which the stores cannot alias.
  const auto weighted = [filter](auto tag, auto a, auto b, auto c, auto d) HWY_ATTR {
    return hn::Set(tag, filter.taps[0]) * a + hn::Set(tag, filter.taps[1]) * b +
           (hn::Set(tag, filter.taps[2]) * c + hn::Set(tag, filter.taps[3]) * d);
  };
  for (int y = first; y < end; ++y) {
    const auto source = [&](int tap) {
      return from.data + clamp_index(filter.stride * y - 1 + tap, from.height) *
                             (from.stride_bytes / sizeof(Pixel));
    };
    const std::array<const Pixel*, 4> rows{source(0), source(1), source(2), source(3)};
    cover(from.width, [=](auto tag, int x) HWY_ATTR {
      hn::StoreU(weighted(tag, load_grey(tag, rows[0] + x), load_grey(tag, rows[1] + x),
                          load_grey(tag, rows[2] + x), load_grey(tag, rows[3] + x)),
                 tag, row + 1 + x);
    });
    row[0] = row[1];
    std::fill_n(row + 1 + from.width, 3, row[from.width]);
    float* to = level + y * step.to.width;
    cover(step.to.width, [=](auto tag, int x) HWY_ATTR {
      hn::Vec<decltype(tag)> a, b, c, d;
      if (filter.stride == 2) {
        hn::LoadInterleaved2(tag, row + 2 * x, a, b);
        hn::LoadInterleaved2(tag, row + 2 * x + 2, c, d);
      } else {
        a = hn::LoadU(tag, row + x);
        b = hn::LoadU(tag, row + x + 1);
        c = hn::LoadU(tag, row + x + 2);
        d = hn::LoadU(tag, row + x + 3);
      }
      hn::StoreU(weighted(tag, a, b, c, d), tag, to + x);
    });
  }
}

void filter_frame_rows(const FrameView& from, const FlowPyramidParams& step, int first, int end,
                       float* row, float* level) {
  std::visit([&](const auto& view) { filter_view(view, step, first, end, row, level); }, from);
}

// Upsamples a row by kScale and scales its vectors to match. The result starts half a source pixel
// to the left.
template <int kScale>
void upsample_row(const PixelMotion* HWY_RESTRICT row, int width, float* HWY_RESTRICT upsampled) {
  for (int x = 0; x <= width; ++x) {
    const PixelMotion from = row[max_int(x - 1, 0)];
    const PixelMotion to = row[min_int(x, width - 1)];
    for (int part = 0; part < kScale; ++part) {
      const float share = static_cast<float>(part) + 0.5F;
      *upsampled++ = kScale * from.u + share * (to.u - from.u);
      *upsampled++ = kScale * from.v + share * (to.v - from.v);
    }
  }
}

void upsample_field_rows(const PixelMotion* field, const FlowLevel& level, const FlowLevel& frame,
                         int first, int end, float* rows, FlowVector* upsampled) {
  if (level.shift == 0) {
    std::memcpy(static_cast<void*>(upsampled + first * frame.width), field + first * frame.width,
                sizeof(PixelMotion) * frame.width * (std::min(end, frame.height) - first));
    return;
  }
  const int scale = 1 << level.shift;
  const auto upsample = [&](int y, float* to) {
    const PixelMotion* row = field + clamp_index(y, level.height) * level.width;
    (scale == 2 ? upsample_row<2> : upsample_row<4>)(row, level.width, to);
  };
  float* upper = rows;
  float* lower = rows + 2 * scale * (level.width + 1);
  upsample(first - 1, upper);
  for (int between = first; between < end; ++between, std::swap(upper, lower)) {
    upsample(between, lower);
    for (int part = 0; part < scale; ++part) {
      const int y = between * scale - scale / 2 + part;
      if (y < 0 || y >= frame.height) continue;
      const float share = (static_cast<float>(part) + 0.5F) / static_cast<float>(scale);
      auto* to = reinterpret_cast<float*>(upsampled + y * frame.width);
      cover(2 * frame.width, [=](auto tag, int x) HWY_ATTR {
        const auto above = hn::LoadU(tag, upper + scale + x);
        const auto below = hn::LoadU(tag, lower + scale + x);
        hn::StoreU(above + hn::Set(tag, share) * (below - above), tag, to + x);
      });
    }
  }
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(filter_frame_rows);
HWY_EXPORT(upsample_field_rows);

void filter_rows(const FrameView& from, const FlowPyramidParams& step, int first, int end,
                 float* row, float* level) {
  HWY_DYNAMIC_DISPATCH(filter_frame_rows)(from, step, first, end, row, level);
}

void upsample_rows(const PixelMotion* field, const FlowLevel& level, const FlowLevel& frame,
                   int first, int end, float* rows, FlowVector* upsampled) {
  HWY_DYNAMIC_DISPATCH(upsample_field_rows)(field, level, frame, first, end, rows, upsampled);
}

}  // namespace saccade::detail
#endif
