// The steps of dense flow on the CPU. Each call is one task, on one thread.
#pragma once

#include <cstddef>

#include "flow/dense/schedule.hpp"

namespace saccade::detail {

/// Makes rows `first` to `end` of a level. `from` is the step's source, and `row` has room for
/// four more values than one of its rows.
void filter_rows(const FrameView& from, const FlowPyramidParams& step, int first, int end,
                 float* row, float* level);

/// The search loads whole vectors, so it reads up to this many floats outside a level of this
/// width.
inline int search_overrun(int width) { return (kFlowPatchSide + 2) * (width + 2); }

/// Runs one pass of the search on one row of patches.
void search_patch_row(const LevelPair& pair, const SearchPassParams& pass,
                      const PixelMotion* coarser, const FlowGuess& guess, const PatchFit* fits,
                      int row, PatchFit* improved);
/// Densifies one row of cells. A cell is the square in which four patches overlap.
void densify_cell_row(const LevelPair& pair, const PatchFit* fits, int row, PixelMotion* field);

/// The part of a level that a tile keeps.
struct FlowTile {
  int left, top, width, height;
};

/// With its border a tile is 128 pixels wide, and fits the L2 cache.
inline constexpr int kCpuTileWidth = 116;
inline constexpr int kCpuTileHeight = 68;
std::size_t tile_scratch_floats();

/// `scratch` is aligned to a cache line.
void refine_tile(const LevelPair& pair, const FlowRefineParams& refine_params, const FlowTile& tile,
                 const PixelMotion* field, float* scratch, PixelMotion* refined);

/// Fills the frame's rows that lie between the centres of the level's rows `first` - 1 and
/// `end` - 1. `rows` has room for two of the frame's rows and eight more vectors.
void upsample_rows(const PixelMotion* field, const FlowLevel& level, const FlowLevel& frame,
                   int first, int end, float* rows, FlowVector* upsampled);

}  // namespace saccade::detail
