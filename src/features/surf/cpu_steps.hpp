// SURF's SIMD steps on the CPU. Each call does at most one task's work.
#pragma once

#include "features/surf/layout.hpp"

namespace saccade::detail {

/// The size of a search tile, in cells of its octave.
inline constexpr int kCpuSurfTileWidth = 126;
inline constexpr int kCpuSurfTileHeight = 46;
/// A plane must be readable this many words past its end.
inline constexpr int kCpuSurfSlack = 16;

/// The integral image's row pass for rows [first, end), which also fills their stacks: words that
/// hold a pixel and the three below it. A mask has no stacks, and its pixels count as 0 or 1.
void sum_along_rows(const GreyView& view, int first, int end, int pitch, uint* integral,
                    uint* stacks);
void sum_down_columns(const SurfImage& image, int first, int end, uint* integral);

/// An integral image with each row's columns grouped by their remainder modulo the octave's step,
/// so that the cells of a coarse octave are neighbours in memory.
struct DeinterleavedIntegral {
  const uint* integral;
  int pitch;  ///< In words. It is a multiple of the octave's step.
};

void find_blobs_in_tile(const SurfLayout& layout, const uint* integral,
                        DeinterleavedIntegral deinterleaved, SurfTile tile,
                        std::vector<Keypoint>& found);

void describe_blob(const SurfLayout& layout, const uint* integral, const uint* stacks,
                   Keypoint& keypoint, float* descriptor);

}  // namespace saccade::detail
