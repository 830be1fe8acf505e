// What each preset does on each level of a frame's pyramid. Every back end follows it.
#pragma once

#include <vector>

#include "flow/dense/kernels/patch_maths.h"
#include "flow/dense/kernels/tile.h"
#include "saccade/flow.hpp"

namespace saccade::detail {

/// The work on one level: the search's passes, the blend, and the refinements.
struct FlowStage {
  std::vector<SearchPass> passes;
  int refinements = 0;
  RefineEffort effort{};

  [[nodiscard]] const FlowLevel& level() const { return passes.front().level; }
};

struct FlowSchedule {
  FlowSchedule(FlowPreset preset, int width, int height);

  [[nodiscard]] const FlowLevel& coarsest() const { return stages.front().level(); }
  [[nodiscard]] const FlowLevel& finest() const { return stages.back().level(); }

  FlowLevel frame{};
  std::vector<PyramidStep> pyramid;
  int pyramid_size = 0;           ///< Of one frame, in floats.
  std::vector<FlowStage> stages;  ///< From coarse to fine.
};

inline int area_of(const FlowLevel& level) { return level.width * level.height; }

inline int patch_count(const FlowLevel& level) {
  return patches_along(level.width) * patches_along(level.height);
}

}  // namespace saccade::detail
