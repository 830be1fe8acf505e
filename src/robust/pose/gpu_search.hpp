// The rounds of a pose's RANSAC on a GPU.
#pragma once

#include <memory>
#include <span>

#include "robust/lo_ransac.hpp"
#include "robust/pose/cpu_models.hpp"

namespace saccade::detail {

class GpuPoseSearch {
 public:
  explicit GpuPoseSearch(const Device& device);
  ~GpuPoseSearch();

  /// The first round is enough for a quarter of inliers, but for the fundamental matrix.
  static Rounds rounds_for(int kind, int max_iterations);
  /// A few of those samples' best solutions, the highest score first. The task's matches are
  /// uploaded if `first` is 0.
  std::span<const ScoredPose> draw(const PoseTask& task, int first, int end);

 private:
  struct Workspace;
  std::unique_ptr<Workspace> workspace_;
};

}  // namespace saccade::detail
