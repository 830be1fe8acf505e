// Seeds the search with matches, on a GPU.
#pragma once

#include "flow/dense/kernels/pyramid.h"
#include "flow/dense/schedule.hpp"
#include "runtime/plan.hpp"

namespace saccade::detail {

inline Shape one_item_each(int count, int group_size = kMaxGroupSize) {
  return {divide_up(count, group_size), group_size, true};
}

/// Record the matching, and then the interpolation for either direction.
class GpuSeeding {
 public:
  /// The schedule must have matches. All the arguments must outlast this.
  GpuSeeding(const Stream& stream, const FlowSchedule& schedule, const Buffer<FlowParams>& params,
             const Buffer<float>& pyramids)
      : stream_(stream), schedule_(schedule), params_(params), pyramids_(pyramids) {}

  void record_matching(Plan& plan) const;
  /// It replaces the search's field on the matches' level.
  void record_interpolation(Plan& plan, int backward, const Buffer<PixelMotion>& field) const;

 private:
  const Stream& stream_;
  const FlowSchedule& schedule_;
  const Buffer<FlowParams>& params_;
  const Buffer<float>& pyramids_;
  std::size_t nodes_ = node_count(schedule_.match_grid());
  Buffer<Orientations> blurred_{
      stream_, 2 * static_cast<std::size_t>(area_of(schedule_.match_grid().level))};
  Buffer<Orientations> roots_{stream_, blurred_.size()};
  Buffer<FlowDescriptor> descriptors_{stream_, blurred_.size()};
  // Passes come in even numbers, so each result ends in the first of two.
  Buffer<NodeMotion> motions_{stream_, 2 * nodes_};
  Buffer<NodeMotion> other_motions_{stream_, 2 * nodes_};
  Buffer<float> moments_{stream_, kMoments* nodes_};
  Buffer<float> other_moments_{stream_, kMoments* nodes_};
  Buffer<NodeWeights> weights_{stream_, nodes_};
};

}  // namespace saccade::detail
