// The tracker's workspace and search on the CPU.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "rgbd/cpu_depth.hpp"
#include "tracking/cpu_passes.hpp"
#include "tracking/cpu_shades.hpp"
#include "tracking/request.hpp"

namespace saccade::detail {

class CpuTracker {
 public:
  CpuTracker(ThreadPool& pool, const TrackerSetup& setup) : pool_(pool), setup_(setup) {}

  void preprocess(const TrackParams& request, const DepthView& depth);
  // For colour at the finest level's size: the frame's, and what later searches compare it with.
  void shade(std::span<const PackedColor> packed_colors) {
    shades_.set(pool_, setup_.common_request(), packed_colors);
  }
  void set_reference(std::span<const PackedColor> packed_colors) {
    CpuShades shades;
    shades.set(pool_, setup_.common_request(), packed_colors);
    reference_ = shades.columns(setup_.common_request());
  }

  TrackReport search(const TrackParams& request, std::span<const Surfel> model);
  /// What becomes of each pixel of the finest level at the search's pose.
  std::vector<uchar> judge(const TrackParams& request, const Search& search,
                           std::span<const Surfel> model);

  [[nodiscard]] const Plane& metres() const { return frame_.metres(); }
  [[nodiscard]] const Plane& finest_depths() const { return depths_[0]; }

 private:
  ThreadPool& pool_;
  TrackerSetup setup_;
  CpuDepth frame_;
  Plane unfiltered_;
  std::array<Plane, kMaxLevels> depths_;
  std::array<SurfelPlanes, kMaxLevels> levels_;
  CpuShades shades_;
  std::vector<ShadeColumn> reference_;
  std::vector<PassSums> band_sums_;
};

}  // namespace saccade::detail
