// The tracker's workspace and search on the CPU.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "rgbd/cpu_depth.hpp"
#include "tracking/cpu_local_contrast.hpp"
#include "tracking/cpu_passes.hpp"
#include "tracking/setup.hpp"

namespace saccade::detail {

/// For each frame, call preprocess(), then set_color() if it has a photometric reference, then
/// search(). set_reference() may come before any search, and classify() after one.
class CpuTracker {
 public:
  CpuTracker(ThreadPool& pool, const TrackerSetup& setup) : pool_(pool), setup_(setup) {}

  void preprocess(const TrackParams& params, const DepthView& depth);
  /// Takes the frame's colour, at the finest level's size.
  void set_color(std::span<const PackedColor> packed_colors) {
    contrasts_.set(pool_, setup_.common_params(), packed_colors);
  }
  /// Takes the colour that later searches compare with, at the same size.
  void set_reference(std::span<const PackedColor> packed_colors) {
    CpuContrastPyramid contrasts;
    contrasts.set(pool_, setup_.common_params(), packed_colors);
    reference_ = contrasts.columns(setup_.common_params());
  }

  TrackReport search(const TrackParams& params, std::span<const Surfel> model);
  /// The outcome of each pixel of the finest level, at the search's pose.
  std::vector<uchar> classify(const TrackParams& params, const Search& search,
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
  CpuContrastPyramid contrasts_;
  std::vector<ContrastColumn> reference_;
  std::vector<PassSums> band_sums_;
};

}  // namespace saccade::detail
