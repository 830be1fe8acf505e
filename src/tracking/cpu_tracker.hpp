// The tracker's workspace and search on the CPU.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "imgproc/cpu_depth.hpp"
#include "tracking/cpu_passes.hpp"
#include "tracking/kernels/search.h"

namespace saccade::detail {

class CpuTracker {
 public:
  explicit CpuTracker(ThreadPool& pool) : pool_(pool) {}

  void preprocess(const TrackRequest& request, const Plane& metres);
  TrackReport search(const TrackRequest& request, std::span<const Surfel> model);

  [[nodiscard]] const Plane& finest_depths() const { return depths_[0]; }

 private:
  ThreadPool& pool_;
  std::array<Plane, kLevels> depths_;
  std::array<SurfelPlanes, kLevels> levels_;
  std::vector<PassSums> band_sums_;
};

}  // namespace saccade::detail
