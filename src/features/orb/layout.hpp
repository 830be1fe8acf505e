// The levels of a batch of images, and where each lies in the workspace.
#pragma once

#include <span>
#include <vector>

#include "features/orb/params.hpp"
#include "imgproc/views.hpp"

namespace saccade::detail {

using OrbImage = BatchImage;
static_assert(kNoMask == kOrbAbsent);

/// Call arrange() before reading the levels, the taps, the sizes or a patch's pose.
class OrbLayout {
 public:
  /// Checks the options.
  explicit OrbLayout(const OrbOptions& options);

  /// The bytes that the image's levels take. Throws LimitExceeded if they are too large.
  [[nodiscard]] std::size_t pyramid_bytes_for(const OrbImage& image) const;

  /// Lays out the levels of a batch. Returns false if it is the same as the last one.
  bool arrange(std::span<const OrbImage> images);
  /// Makes the next arrangement count as a change.
  void invalidate() { images_.clear(); }

  /// Where a given keypoint of the first image is described.
  [[nodiscard]] OrbPatchPose patch_pose_of(const Keypoint& keypoint) const;

  /// Level `octave` can be built once all earlier stages are done. Stage 0 is the image itself.
  [[nodiscard]] int stage_of(int octave) const;
  [[nodiscard]] int stages() const;
  /// Whether the level has a quota, and any pixels inside its border.
  [[nodiscard]] bool is_searched(const OrbLevel& level) const;

  [[nodiscard]] const OrbParams& params() const { return params_; }
  [[nodiscard]] std::span<const OrbLevel> levels() const { return levels_; }
  [[nodiscard]] std::span<const ResizeTap> taps() const { return taps_; }
  [[nodiscard]] int pyramid_bytes() const { return pyramid_bytes_; }
  /// An upper bound on the corners of all levels.
  [[nodiscard]] int corners() const { return corners_; }
  [[nodiscard]] int quadrants() const { return quadrants_; }

 private:
  [[nodiscard]] OrbLevel shape_level(const OrbImage& image, int octave) const;
  void add_image(const OrbImage& image, int index, bool repeats_size);
  void add_search_space(OrbLevel& level);

  OrbOptions options_;
  OrbParams params_;
  std::vector<float> scales_;
  std::vector<int> quotas_;
  std::vector<OrbImage> images_;
  std::vector<OrbLevel> levels_;
  std::vector<ResizeTap> taps_;
  int pyramid_bytes_ = 0;
  int corners_ = 0;
  int quadrants_ = 0;
};

}  // namespace saccade::detail
