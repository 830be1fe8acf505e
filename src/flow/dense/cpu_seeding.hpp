// Seeds the search with matches, on the CPU.
#pragma once

#include <array>
#include <vector>

#include "flow/dense/schedule.hpp"
#include "runtime/cpu/large_vector.hpp"
#include "runtime/cpu/thread_pool.hpp"

namespace saccade::detail {

/// For each pair, call match(), and then interpolate() for either direction.
class CpuSeeding {
 public:
  /// The schedule must have matches, and outlast this.
  CpuSeeding(ThreadPool& pool, const FlowSchedule& schedule);

  /// The pyramids are the older frame's and the newer's.
  void match(const std::array<const float*, 2>& pyramids, float gain, float darkest);
  /// Fills a field of the first stage's level, which starts from the frame of that pyramid.
  void interpolate(int part, PixelMotion* field);

 private:
  void describe(const FlowLevel& level);

  ThreadPool& pool_;
  const FlowSchedule& schedule_;
  std::array<const float*, 2> pyramids_{};
  float gain_ = 1;
  float darkest_ = 0;
  LargeVector<Orientations> blurred_;
  LargeVector<Orientations> roots_;
  LargeVector<FlowDescriptor> descriptors_;
  // These are ping-pong buffers, as in CpuFlow.
  std::array<std::vector<NodeMotion>, 2> motions_;
  std::array<std::vector<float>, 2> moments_;
  std::vector<NodeWeights> weights_;
};

}  // namespace saccade::detail
