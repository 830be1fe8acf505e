#include "registration/cpu_sampling.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "registration/cpu_sampling.cpp"
#include <hwy/foreach_target.h>

#include "imgproc/patch_alignment-inl.hpp"
#include "imgproc/warp-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

void fill_plane(WarpParams params, SampleFootprint footprint, const uchar* pixels,
                const uchar* mask, float min_allowed, Plane& plane) {
  for (int y = 0; y < params.height; ++y) {
    for (int x = 0; x < params.width; x += kLanes) {
      const ImagePoints at = warped_points(params, to_floats(counting_from(x)), y);
      Mask is_valid = is_in_source(params, at);
      Floats greys = all(0);
      if (!none(is_valid)) {
        greys = sample_box_filtered_lanes(pixels, params.source, footprint, at);
        if (mask != nullptr) {
          is_valid = hn::And(is_valid, sample_box_filtered_lanes(mask, params.source, footprint,
                                                                 at) >= all(min_allowed));
        }
      }
      store(where(hn::FirstN(kFloats, params.width - x), hn::IfThenElse(is_valid, greys, all(NAN))),
            plane.row(y) + x);
    }
  }
}

/// The Catmull-Rom weights of the four pixels about a point that lies so far past the second.
HWY_INLINE std::array<Floats, 4> cubic_weights(Floats past) {
  const Floats before = all(1) - past;
  const auto near = [](Floats distance) HWY_ATTR {
    return hn::MulAdd(squared(distance), hn::MulSub(all(1.5F), distance, all(2.5F)), all(1));
  };
  const Floats far = all(-0.5F) * past * before;
  return {far * before, near(past), near(before), far * past};
}

/// resample_pixel() for bicubic 8-bit grey. One word holds a row's four pixels, but near a border.
void bicubic_warp_rows(ResamplingParams params, const uchar* pixels, int first, int end,
                       uchar* warped) {
  constexpr hn::Rebind<uchar, hn::ScalableTag<float>> kBytes;
  const PackedImage source = params.warp.source;
  const int width = params.warp.width;
  for (int y = first; y < end; ++y) {
    for (int x = 0; x < width; x += kLanes) {
      const ImagePoints at = warped_points(params.warp, to_floats(counting_from(x)), y);
      const Mask is_inner =
          all_of(at.x >= all(1), at.x < all(static_cast<float>(source.width - 2)), at.y >= all(1),
                 at.y < all(static_cast<float>(source.height - 2)));
      if (x + kLanes > width || !hn::AllTrue(kFloats, is_inner)) {
        for (int column = x; column < std::min(x + kLanes, width); ++column)
          resample_pixel(&params, pixels, column, y, warped);
        continue;
      }
      const Ints left = truncated(at.x);
      const Ints top = truncated(at.y);
      const std::array across = cubic_weights(at.x - to_floats(left));
      const std::array down = cubic_weights(at.y - to_floats(top));
      const Ints corner = (top - all_ints(1)) * all_ints(source.width) + left - all_ints(1);
      Floats sum = all(0.5F);
      for (int row = 0; row < 4; ++row) {
        Ints words = hn::GatherOffset(kInts, reinterpret_cast<const std::int32_t*>(pixels),
                                      corner + all_ints(row * source.width));
        Floats along = all(0);
        for (const Floats& weight : across) {
          along = hn::MulAdd(to_floats(words & all_ints(0xff)), weight, along);
          words = hn::ShiftRight<8>(words);
        }
        sum = hn::MulAdd(along, down[row], sum);
      }
      hn::StoreU(hn::DemoteTo(kBytes, truncated(sum)), kBytes, warped + y * width + x);
    }
  }
}

void track_one_patch(const PairParams& params, PatchPair patches, const uchar* pixels,
                     PointPair* result) {
  float greys[kPatchSamples];
  const TemplateModel model = sample_template(pixels, params.first, patches.first, greys);
  patches.is_usable = is_trackable(model) ? 1 : 0;
  const PatchAlignment alignment =
      align_patch(pixels, params.second, model, greys, start_alignment(patches));
  *result = tracked_points(params.second, patches, alignment);
}

int find_guided_match(const PatchPair& patches, const OrbKeypoint* keypoints,
                      const uint* descriptors, std::span<const float> xs,
                      std::span<const float> ys) {
  const ImagePoint expected = patches.second.origin;
  const int count = static_cast<int>(xs.size());
  int best_key = kNoGuidedMatch;
  for (int first = 0; first < count; first += kLanes) {
    if (first + kLanes <= count && none(squared(load(&xs[first]) - all(expected.x)) +
                                            squared(load(&ys[first]) - all(expected.y)) <=
                                        all(square(kGuidedMatchRadius)))) {
      continue;
    }
    for (int row = first; row < std::min(first + kLanes, count); ++row) {
      best_key =
          std::min(best_key, guided_match_key(expected, patches.row, keypoints, descriptors, row));
    }
  }
  return best_key;
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(affine_warp_rows);
HWY_EXPORT(perspective_warp_rows);
HWY_EXPORT(bicubic_warp_rows);
HWY_EXPORT(fill_plane);
HWY_EXPORT(track_one_patch);
HWY_EXPORT(find_guided_match);

namespace {

template <class Draw>
void draw_in_bands(ThreadPool& pool, int height, const Draw& draw) {
  constexpr int kDrawnRows = 8;
  pool.for_each(divide_up(height, kDrawnRows), [&](int band) {
    draw(band * kDrawnRows, std::min((band + 1) * kDrawnRows, height));
  });
}

}  // namespace

void render_view(ThreadPool& pool, const AffineWarpParams& params, const uchar* pixels,
                 uchar* views) {
  draw_in_bands(pool, params.target.height, [&](int first, int end) {
    HWY_DYNAMIC_DISPATCH(affine_warp_rows)(params, pixels, first, end, views);
  });
}

void warp_pixels(ThreadPool& pool, const ResamplingParams& params, const uchar* pixels,
                 uchar* warped) {
  draw_in_bands(pool, params.warp.height, [&](int first, int end) {
    if (is_plain_warp(&params)) {
      HWY_DYNAMIC_DISPATCH(perspective_warp_rows)(params.warp, pixels, first, end, warped);
      return;
    }
    if (params.sample_bytes * params.channels == 1 && params.sampling == kBicubicSampling) {
      HWY_DYNAMIC_DISPATCH(bicubic_warp_rows)(params, pixels, first, end, warped);
      return;
    }
    // A copy, which the bytes that are written cannot alias.
    const ResamplingParams own = params;
    for (int y = first; y < end; ++y) {
      for (int x = 0; x < own.warp.width; ++x) resample_pixel(&own, pixels, x, y, warped);
    }
  });
}

void sample_plane(const WarpParams& params, const SampleFootprint& footprint, const uchar* pixels,
                  const uchar* mask, float min_allowed, Plane& plane) {
  HWY_DYNAMIC_DISPATCH(fill_plane)(params, footprint, pixels, mask, min_allowed, plane);
}

PointPair track_patch(const PairParams& params, PatchPair patches, const uchar* pixels) {
  PointPair result{};
  HWY_DYNAMIC_DISPATCH(track_one_patch)(params, patches, pixels, &result);
  return result;
}

int best_guided_match(const PatchPair& patches, const OrbKeypoint* keypoints,
                      const uint* descriptors, std::span<const float> xs,
                      std::span<const float> ys) {
  return HWY_DYNAMIC_DISPATCH(find_guided_match)(patches, keypoints, descriptors, xs, ys);
}

}  // namespace saccade::detail
#endif
