// The Gaussian planes and the extrema of their differences (DoG), in SIMD.
#include <algorithm>
#include <array>
#include <bit>

#include "features/sift/cpu_steps.hpp"
#include "features/sift/kernels/extremum_maths.h"
#include "imgproc/kernels/border.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/sift/cpu_scale_space.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

// A blur makes this many rows at once, so that each load serves several. Its three arrays of that
// length fit the registers.
constexpr int kBlockRows = kLanes == 16 || HWY_ARCH_ARM_A64 ? 8 : 4;
// It goes along them in pieces of this many columns, which stay in the first cache between its two
// directions.
constexpr int kPieceColumns = 640;
constexpr int kMargin = kSiftMaxBlurRadius + 1;
constexpr int kPiecePitch = kPieceColumns + 2 * kMargin + 16;

void double_row(const uchar* HWY_RESTRICT upper, const uchar* HWY_RESTRICT lower, float lower_share,
                int width, bool precise, float* HWY_RESTRICT to) {
  const auto mixed = [&](int x) HWY_ATTR {
    return static_cast<float>(upper[x]) + lower_share * static_cast<float>(lower[x] - upper[x]);
  };
  // The two pixels between each pair of the image's lie this far from the left one.
  const float odd = precise ? 0.5F : 0.25F;
  const float even = precise ? 1.0F : 0.75F;
  to[0] = mixed(0);
  for (int x = 0; x + 1 < width; ++x) {
    const float left = mixed(x);
    const float rise = mixed(x + 1) - left;
    to[2 * x + 1] = left + odd * rise;
    to[2 * x + 2] = left + even * rise;
  }
  to[2 * width - 1] = mixed(width - 1);
}

void load_rows(const GreyView& image, const SiftLevel& level, bool precise, int first, int end,
               float* plane) {
  for (int y = first; y < end; ++y) {
    float* to = plane + y * level.pitch;
    if (level.octave == 0) {
      std::copy_n(row_of(image, level.top + y), image.width, to);
      continue;
    }
    const float place =
        std::max(0.5F * static_cast<float>(level.top + y) - (precise ? 0 : 0.25F), 0.0F);
    const int upper = static_cast<int>(place);
    double_row(row_of(image, upper), row_of(image, std::min(upper + 1, image.height - 1)),
               place - static_cast<float>(upper), image.width, precise, to);
  }
}

/// Blurs one vector of each of a block's rows. `rows` and `weights` point at those of its first.
HWY_INLINE void blur_down(const float* const* rows, const float* weights, int radius, int x,
                          float* to) {
  Floats above[kBlockRows];
  Floats below[kBlockRows];
  Floats sums[kBlockRows];
  for (int row = 0; row < kBlockRows; ++row) {
    above[row] = below[row] = load(rows[row] + x);
    sums[row] = above[row] * all(weights[0]);
  }
#pragma GCC unroll 8
  for (int tap = 1; tap <= radius; ++tap) {
    for (int row = kBlockRows - 1; row > 0; --row) above[row] = above[row - 1];
    for (int row = 0; row < kBlockRows - 1; ++row) below[row] = below[row + 1];
    above[0] = load(rows[-tap] + x);
    below[kBlockRows - 1] = load(rows[kBlockRows - 1 + tap] + x);
    const Floats weight = all(weights[tap]);
    for (int row = 0; row < kBlockRows; ++row) {
      sums[row] = hn::MulAdd(above[row] + below[row], weight, sums[row]);
    }
  }
  for (int row = 0; row < kBlockRows; ++row) store(sums[row], to + row * kPiecePitch);
}

HWY_INLINE void blur_across(const float* from, const float* weights, int radius, int rows,
                            float* to, int pitch) {
  Floats sums[kBlockRows];
  for (int row = 0; row < kBlockRows; ++row) {
    sums[row] = load(from + row * kPiecePitch) * all(weights[0]);
  }
  for (int tap = 1; tap <= radius; ++tap) {
    const Floats weight = all(weights[tap]);
    for (int row = 0; row < kBlockRows; ++row) {
      const float* centre = from + row * kPiecePitch;
      sums[row] = hn::MulAdd(load(centre - tap) + load(centre + tap), weight, sums[row]);
    }
  }
  for (int row = 0; row < kBlockRows; ++row) {
    if (row < rows) store(sums[row], to + row * pitch);
  }
}

void blur_rows(const SiftLevel& level, const SiftBlur& blur, const float* from, int first, int end,
               float* to) {
  const int radius = blur.radius;
  const int width = level.width;
  const int pitch = level.pitch;
  const int halo = divide_up(radius, kLanes) * kLanes;
  std::array<float, kMargin> weights{};
  for (int tap = 0; tap <= radius; ++tap) {
    weights[tap] = blur.weights[(radius + tap) / 4].at[(radius + tap) % 4];
  }
  std::array<const float*, kBlockRows + 2 * kMargin> rows{};
  alignas(64) float piece[kBlockRows * kPiecePitch];
  for (int y = first; y < end; y += kBlockRows) {
    for (int row = -radius; row < kBlockRows + radius; ++row) {
      rows[kMargin + row] = from + reflect_101(y + row, level.rows) * pitch;
    }
    for (int left = 0; left < width; left += kPieceColumns) {
      const int right = std::min(left + kPieceColumns, width);
      const auto column = [&](int x) { return piece + (kMargin + x - left); };
      for (int x = std::max(left - halo, 0); x < std::min(right + halo, width); x += kLanes) {
        blur_down(&rows[kMargin], weights.data(), radius, x, column(x));
      }
      const auto mirror = [&](int x) {
        const float* source = column(reflect_101(x, width));
        for (int row = 0; row < kBlockRows; ++row) {
          column(x)[row * kPiecePitch] = source[row * kPiecePitch];
        }
      };
      for (int x = left - radius; x < 0; ++x) mirror(x);
      for (int x = width; x < right + radius; ++x) mirror(x);
      for (int x = left; x < right; x += kLanes) {
        blur_across(column(x), weights.data(), radius, end - y, to + y * pitch + x, pitch);
      }
    }
  }
}

struct Bounds {
  Floats most, least;
};

HWY_INLINE Bounds joined(Bounds a, Bounds b) {
  return {hn::Max(a.most, b.most), hn::Min(a.least, b.least)};
}
HWY_INLINE Bounds bounds_of(Floats a, Floats b) { return {hn::Max(a, b), hn::Min(a, b)}; }
HWY_INLINE Floats dog(const float* at, int plane) { return load(at + plane) - load(at); }

/// The bounds of the DoG in a column of three samples.
HWY_INLINE Bounds column_bounds(const float* at, int pitch, int plane) {
  const Floats centre = dog(at, plane);
  return joined(bounds_of(dog(at - pitch, plane), dog(at + pitch, plane)), {centre, centre});
}

HWY_INLINE Mask is_beyond(Floats value, Bounds bounds) {
  return value == hn::IfThenElse(value > all(0), bounds.most, bounds.least);
}

/// Tests the candidates of one vector against their neighbours to each side, and places the rest.
HWY_NOINLINE void add_extrema(const SiftParams& params, const SiftLevel& level,
                              const float* pyramid, int x, int y, int layer, Mask candidates,
                              std::vector<SiftExtremum>& extrema) {
  const int plane = level.plane_size;
  const float* at = pyramid + sift_sample(&level, x, y, layer);
  const Floats value = dog(at, plane);
  Bounds bounds{value, value};
  for (const int offset : {-plane, 0, plane}) {
    bounds = joined(bounds, joined(column_bounds(at + offset - 1, level.pitch, plane),
                                   column_bounds(at + offset + 1, level.pitch, plane)));
  }
  std::array<std::uint8_t, 8> bits{};
  hn::StoreMaskBits(kFloats, hn::And(candidates, is_beyond(value, bounds)), bits.data());
  for (uint lanes = bits[0] | bits[1] << 8U; lanes != 0; lanes &= lanes - 1) {
    const int column = x + std::countr_zero(lanes);
    SiftExtremum extremum;
    if (column >= kSiftBorder && column < level.width - kSiftBorder &&
        place_extremum(params, &level, pyramid, column, y, layer, &extremum)) {
      extrema.push_back(extremum);
    }
  }
}

void search_rows(const SiftParams& params, const SiftLevel& level, const float* pyramid, int first,
                 int end, std::vector<SiftExtremum>& extrema) {
  const int pitch = level.pitch;
  const int plane = level.plane_size;
  const int layers = params.layers;
  const Floats min_extremum = all(params.min_extremum);
  for (int y = first; y < end; ++y) {
    const float* row = pyramid + sift_sample(&level, 0, y, 0);
    for (int x = 0; x < level.width - kSiftBorder; x += kLanes) {
      const float* at = row + x + plane;
      Bounds below = column_bounds(at - plane, pitch, plane);
      Bounds own = column_bounds(at, pitch, plane);
      for (int layer = 1; layer <= layers; ++layer, at += plane) {
        const Bounds above = column_bounds(at + plane, pitch, plane);
        const Floats value = dog(at, plane);
        const Bounds sides = bounds_of(dog(at - 1, plane), dog(at + 1, plane));
        const Mask candidates =
            hn::And(is_beyond(value, joined(joined(below, own), joined(above, sides))),
                    hn::Abs(value) > min_extremum);
        if (HWY_UNLIKELY(!none(candidates))) {
          add_extrema(params, level, pyramid, x, y, layer, candidates, extrema);
        }
        below = own;
        own = above;
      }
    }
  }
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(load_rows);
HWY_EXPORT(blur_rows);
HWY_EXPORT(search_rows);

void load_sift_rows(const GreyView& image, const SiftLevel& level, bool precise_upscale, int first,
                    int end, float* plane) {
  HWY_DYNAMIC_DISPATCH(load_rows)(image, level, precise_upscale, first, end, plane);
}

void blur_sift_rows(const SiftLevel& level, const SiftBlur& blur, const float* from, int first,
                    int end, float* to) {
  HWY_DYNAMIC_DISPATCH(blur_rows)(level, blur, from, first, end, to);
}

void find_sift_extrema(const SiftParams& params, const SiftLevel& level, const float* pyramid,
                       int first, int end, std::vector<SiftExtremum>& extrema) {
  HWY_DYNAMIC_DISPATCH(search_rows)(params, level, pyramid, first, end, extrema);
}

}  // namespace saccade::detail
#endif
