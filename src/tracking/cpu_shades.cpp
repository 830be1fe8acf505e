// The loops are plain: the compiler makes vectors of them for each instruction set.
#include "tracking/cpu_shades.hpp"

#include <algorithm>

#include "imgproc/plane.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tracking/cpu_shades.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

HWY_INLINE void sum_along(const ushort* HWY_RESTRICT greys, int width, ushort* HWY_RESTRICT sums) {
  for (int x = kSurroundRadius; x < width - kSurroundRadius; ++x) {
    int sum = 0;
    for (int dx = -kSurroundRadius; dx <= kSurroundRadius; ++dx) sum += greys[x + dx];
    sums[x] = sum;
  }
  for (int from_end = 0; from_end < std::min(kSurroundRadius, width); ++from_end) {
    for (const int x : {from_end, width - 1 - from_end}) {
      sums[x] = 0;
      for (int dx = -kSurroundRadius; dx <= kSurroundRadius; ++dx) {
        sums[x] += greys[std::clamp(x + dx, 0, width - 1)];
      }
    }
  }
}

/// Gives a level's greys, from the level before or the packed_colors, and their sums along each
/// row.
void shrink_color_rows(const TrackParams& request, int index, const PackedColor* packed_colors,
                       int first, int end, ushort* greys, ushort* row_sums) {
  const Level& level = request.levels[index];
  const int width = level.camera.width;
  for (int y = first; y < end; ++y) {
    ushort* HWY_RESTRICT row = greys + level.offset + y * width;
    if (index == 0) {
      std::transform(packed_colors + y * width, packed_colors + (y + 1) * width, row, grey_of);
    } else {
      const Level& finer = request.levels[index - 1];
      const ushort* upper = greys + finer.offset + 2 * y * finer.camera.width;
      const ushort* lower = upper + finer.camera.width;
      for (int x = 0; x < width; ++x) {
        row[x] = (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]) / 4;
      }
    }
    sum_along(row, width, row_sums + level.offset + y * width);
  }
}

void shade_rows(const Level& level, const ushort* greys, const ushort* row_sums, int first, int end,
                short* HWY_RESTRICT shades) {
  const int width = level.camera.width;
  for (int y = first; y < end; ++y) {
    const ushort* rows[2 * kSurroundRadius + 1];
    for (int dy = -kSurroundRadius; dy <= kSurroundRadius; ++dy) {
      rows[dy + kSurroundRadius] =
          row_sums + level.offset + std::clamp(y + dy, 0, level.camera.height - 1) * width;
    }
    const int start = level.offset + y * width;
    for (int x = 0; x < width; ++x) {
      ushort surroundings = 0;
      for (const ushort* row : rows) surroundings += row[x];
      shades[start + x] = shade_of(greys[start + x], surroundings);
    }
  }
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(shrink_color_rows);
HWY_EXPORT(shade_rows);

void CpuShades::set(ThreadPool& pool, const TrackParams& request,
                    std::span<const PackedColor> packed_colors) {
  constexpr int kWidestVector = 16;
  greys_.resize(pyramid_pixels(&request));
  row_sums_.resize(greys_.size());
  shades_.resize(greys_.size() + kWidestVector);
  for (int index = 0; index < request.level_count; ++index) {
    const Level& level = request.levels[index];
    for_each_band(pool, level.camera.height, [&](int first, int end) {
      HWY_DYNAMIC_DISPATCH(shrink_color_rows)
      (request, index, packed_colors.data(), first, end, greys_.data(), row_sums_.data());
    });
    for_each_band(pool, level.camera.height, [&](int first, int end) {
      HWY_DYNAMIC_DISPATCH(shade_rows)
      (level, greys_.data(), row_sums_.data(), first, end, shades_.data());
    });
  }
}

std::vector<ShadeColumn> CpuShades::columns(const TrackParams& request) const {
  std::vector<ShadeColumn> columns(shades_.size());
  for (const Level& level : std::span(request.levels, request.level_count)) {
    const int width = level.camera.width;
    const int end = level.offset + width * (level.camera.height - 1);
    for (int pixel = level.offset; pixel < end; ++pixel) {
      columns[pixel] = {shades_[pixel], shades_[pixel + width]};
    }
  }
  return columns;
}

}  // namespace saccade::detail
#endif
