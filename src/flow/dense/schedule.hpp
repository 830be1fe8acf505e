// What each preset does on each level of a frame's pyramid. Every back end follows it.
#pragma once

#include <vector>

#include "flow/dense/kernels/interpolation.h"
#include "flow/dense/kernels/patch_maths.h"
#include "flow/dense/kernels/tile.h"
#include "saccade/flow.hpp"

namespace saccade::detail {

/// The work on one level: the search's passes, densification, and the variational refinements.
struct FlowStage {
  FlowLevel level{};
  std::vector<SearchPassParams> passes;
  bool is_seeded = false;  ///< Whether matches replace the search's field, which vets them.
  int refinements = 0;
  FlowRefineParams refine_params{};
};

/// Matches are fitted this many times, each reweighted by the last. For each fit, their sums are
/// spread so many times, along rows and columns in turn.
inline constexpr int kAffineFits = 3;
inline constexpr int kSpreadingPasses = 4;

struct FlowSchedule {
  FlowSchedule(FlowPreset preset, int width, int height);

  [[nodiscard]] const FlowLevel& coarsest() const { return pyramid.back().to; }
  [[nodiscard]] const FlowLevel& finest() const { return stages.back().level; }
  [[nodiscard]] const MatchGrid& match_grid() const { return match_passes.back().grid; }

  FlowLevel frame{};
  std::vector<FlowPyramidParams> pyramid;
  int pyramid_size = 0;                       ///< The size of one frame's pyramid, in floats.
  std::vector<MatchPassParams> match_passes;  ///< It is empty if the search is not seeded.
  std::vector<FlowStage> stages;              ///< From coarse to fine.
};

inline int area_of(const FlowLevel& level) { return level.width * level.height; }

inline int node_count(const MatchGrid& grid) { return grid.columns * grid.rows; }
inline bool starts_level(const MatchPassParams& pass) {
  return pass.before.level.width != pass.grid.level.width;
}

inline int patch_count(const FlowLevel& level) {
  return patches_along(level.width) * patches_along(level.height);
}

}  // namespace saccade::detail
