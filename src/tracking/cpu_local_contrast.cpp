// The loops are plain: the compiler vectorises them for each instruction set.
#include "tracking/cpu_local_contrast.hpp"

#include <algorithm>

#include "imgproc/plane.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tracking/cpu_local_contrast.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

HWY_INLINE void box_sum_row(const ushort* HWY_RESTRICT greys, int width,
                            ushort* HWY_RESTRICT sums) {
  for (int x = kContrastRadius; x < width - kContrastRadius; ++x) {
    int sum = 0;
    for (int dx = -kContrastRadius; dx <= kContrastRadius; ++dx) sum += greys[x + dx];
    sums[x] = sum;
  }
  for (int from_end = 0; from_end < std::min(kContrastRadius, width); ++from_end) {
    for (const int x : {from_end, width - 1 - from_end}) {
      sums[x] = 0;
      for (int dx = -kContrastRadius; dx <= kContrastRadius; ++dx) {
        sums[x] += greys[std::clamp(x + dx, 0, width - 1)];
      }
    }
  }
}

/// Gives a level's greys, from the finer level or else from `packed_colors`, and the horizontal
/// pass of their box filter.
void downsample_grey_rows(const TrackParams& params, int index, const PackedColor* packed_colors,
                          int first, int end, ushort* greys, ushort* row_sums) {
  const IcpLevelParams& level = params.levels[index];
  const int width = level.camera.width;
  for (int y = first; y < end; ++y) {
    ushort* HWY_RESTRICT row = greys + level.offset + y * width;
    if (index == 0) {
      std::transform(packed_colors + y * width, packed_colors + (y + 1) * width, row, grey_of);
    } else {
      const IcpLevelParams& finer = params.levels[index - 1];
      const ushort* upper = greys + finer.offset + 2 * y * finer.camera.width;
      const ushort* lower = upper + finer.camera.width;
      for (int x = 0; x < width; ++x) {
        row[x] = (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]) / 4;
      }
    }
    box_sum_row(row, width, row_sums + level.offset + y * width);
  }
}

void contrast_rows(const IcpLevelParams& level, const ushort* greys, const ushort* row_sums,
                   int first, int end, short* HWY_RESTRICT contrasts) {
  const int width = level.camera.width;
  for (int y = first; y < end; ++y) {
    const ushort* rows[2 * kContrastRadius + 1];
    for (int dy = -kContrastRadius; dy <= kContrastRadius; ++dy) {
      rows[dy + kContrastRadius] =
          row_sums + level.offset + std::clamp(y + dy, 0, level.camera.height - 1) * width;
    }
    const int start = level.offset + y * width;
    for (int x = 0; x < width; ++x) {
      ushort window_sum = 0;
      for (const ushort* row : rows) window_sum += row[x];
      contrasts[start + x] = local_contrast(greys[start + x], window_sum);
    }
  }
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(downsample_grey_rows);
HWY_EXPORT(contrast_rows);

void CpuContrastPyramid::set(ThreadPool& pool, const TrackParams& params,
                             std::span<const PackedColor> packed_colors) {
  constexpr int kWidestVector = 16;
  greys_.resize(pyramid_pixels(&params));
  row_sums_.resize(greys_.size());
  contrasts_.resize(greys_.size() + kWidestVector);
  for (int index = 0; index < params.level_count; ++index) {
    const IcpLevelParams& level = params.levels[index];
    for_each_band(pool, level.camera.height, [&](int first, int end) {
      HWY_DYNAMIC_DISPATCH(downsample_grey_rows)
      (params, index, packed_colors.data(), first, end, greys_.data(), row_sums_.data());
    });
    for_each_band(pool, level.camera.height, [&](int first, int end) {
      HWY_DYNAMIC_DISPATCH(contrast_rows)
      (level, greys_.data(), row_sums_.data(), first, end, contrasts_.data());
    });
  }
}

std::vector<ContrastColumn> CpuContrastPyramid::columns(const TrackParams& params) const {
  std::vector<ContrastColumn> columns(contrasts_.size());
  for (const IcpLevelParams& level : std::span(params.levels, params.level_count)) {
    const int width = level.camera.width;
    const int end = level.offset + width * (level.camera.height - 1);
    for (int pixel = level.offset; pixel < end; ++pixel) {
      columns[pixel] = {contrasts_[pixel], contrasts_[pixel + width]};
    }
  }
  return columns;
}

}  // namespace saccade::detail
#endif
