// The vector code of SURF on the CPU. Each call is one task.
#pragma once

#include "features/surf/layout.hpp"

namespace saccade::detail {

inline constexpr int kCpuSurfTileWidth = 126;
inline constexpr int kCpuSurfTileHeight = 46;
/// A plane must be readable this many words past its end.
inline constexpr int kCpuSurfSlack = 16;

/// Sums rows `first` to `end` along their length, and fills their quads. A mask has no quads, and
/// its pixels count as 0 or 1.
void sum_along_rows(const GreyView& view, int first, int end, int pitch, uint* integral,
                    uint* quads);
void sum_down_columns(const SurfImage& image, int first, int end, uint* integral);

/// An image's sums with each row's columns sorted by their remainder, so that the cells of a
/// coarse octave are neighbours in memory.
struct DeinterleavedIntegral {
  const uint* integral;
  int pitch;  ///< A multiple of the octave's step.
};

void find_blobs_in_tile(const SurfLayout& layout, const uint* integral,
                        DeinterleavedIntegral deinterleaved, SurfTile tile,
                        std::vector<Keypoint>& found);

void describe_blob(const SurfLayout& layout, const uint* integral, const uint* quads,
                   Keypoint& keypoint, float* descriptor);

}  // namespace saccade::detail
