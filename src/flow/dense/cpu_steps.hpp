// The steps of dense flow on the CPU. Each call is one task, on one thread.
#pragma once

#include <cstddef>

#include "flow/dense/schedule.hpp"

namespace saccade::detail {

/// Makes rows `first` to `end` of a level. `from` is the step's source, and `row` has room for
/// four more values than one of its rows.
void filter_rows(const FrameView& from, const PyramidStep& step, int first, int end, float* row,
                 float* level);

/// The search reads whole vectors, and so up to this far outside a level of this width.
inline int search_overrun(int width) { return (kFlowPatchSide + 2) * (width + 2); }

/// These two take one row of patches, or of the cells that patches overlap in.
void search_patch_row(const LevelPair& pair, const SearchPass& pass, const PixelMotion* coarser,
                      const FlowGuess& guess, const PatchFit* fits, int row, PatchFit* improved);
void blend_cell_row(const LevelPair& pair, const PatchFit* fits, int row, PixelMotion* field);

/// The part of a level that a tile keeps.
struct FlowTile {
  int left, top, width, height;
};

/// With its border a tile is 128 wide, and fits the second-level cache.
inline constexpr int kCpuTileWidth = 116;
inline constexpr int kCpuTileHeight = 68;
std::size_t tile_scratch_floats();

/// `scratch` is aligned to a cache line.
void refine_tile(const LevelPair& pair, const RefineEffort& effort, const FlowTile& tile,
                 const PixelMotion* field, float* scratch, PixelMotion* refined);

/// Fills the frame's rows that lie between the centres of the level's rows `first` - 1 and
/// `end` - 1. `rows` has room for two of the frame's rows and eight more vectors.
void enlarge_rows(const PixelMotion* field, const FlowLevel& level, const FlowLevel& frame,
                  int first, int end, float* rows, FlowVector* enlarged);

}  // namespace saccade::detail
