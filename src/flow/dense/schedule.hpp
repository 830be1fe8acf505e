// What each preset does on each level of a frame's pyramid. Every back end follows it.
#pragma once

#include <vector>

#include "flow/dense/kernels/patch_maths.h"
#include "flow/dense/kernels/tile.h"
#include "saccade/flow.hpp"

namespace saccade::detail {

/// The work on one level: the search's passes, densification, and the variational refinements.
struct FlowStage {
  std::vector<SearchPassParams> passes;
  int refinements = 0;
  FlowRefineParams refine_params{};

  [[nodiscard]] const FlowLevel& level() const { return passes.front().level; }
};

struct FlowSchedule {
  FlowSchedule(FlowPreset preset, int width, int height);

  [[nodiscard]] const FlowLevel& coarsest() const { return stages.front().level(); }
  [[nodiscard]] const FlowLevel& finest() const { return stages.back().level(); }

  FlowLevel frame{};
  std::vector<FlowPyramidParams> pyramid;
  int pyramid_size = 0;           ///< The size of one frame's pyramid, in floats.
  std::vector<FlowStage> stages;  ///< From coarse to fine.
};

inline int area_of(const FlowLevel& level) { return level.width * level.height; }

inline int patch_count(const FlowLevel& level) {
  return patches_along(level.width) * patches_along(level.height);
}

}  // namespace saccade::detail
