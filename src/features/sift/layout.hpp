// SIFT's parameters and blurs, and how a job is cut into passes whose planes fit a budget.
#pragma once

#include <array>
#include <vector>

#include "features/sift/kernels/layout.h"
#include "imgproc/views.hpp"
#include "saccade/features.hpp"

namespace saccade::detail {

/// The floats that one pass's planes may take: 512 MiB, which holds all of a 4-megapixel image's.
inline constexpr std::int64_t kSiftPassFloats = std::int64_t{1} << 27;

/// The levels that are built and searched together. An image that is too large for one pass has its
/// lowest octaves cut into strips, a pass each. They leave a seed for the next octave at the start
/// of the pyramid, so passes run in order, in one pyramid that is large enough for all.
struct SiftPass {
  std::vector<SiftLevel> levels;  ///< By image, and then by octave.
  int images = 1;
  int floats = 0;  ///< The pyramid's size, which is the same for all passes of an image.
};

/// The octaves to build, and how far from a keypoint its window reaches, in its octave's pixels.
struct SiftExtent {
  int first_octave = 0;
  int last_octave = 0;
  int reach = 0;

  friend bool operator==(const SiftExtent&, const SiftExtent&) = default;
};

class SiftLayout {
 public:
  /// Throws if an option is out of range.
  SiftLayout(const SiftOptions& options, std::int64_t pass_floats);

  [[nodiscard]] const SiftOptions& options() const { return options_; }
  [[nodiscard]] const SiftParams& params() const { return params_; }
  [[nodiscard]] std::span<const SiftBlur> blurs() const { return blurs_; }
  [[nodiscard]] int planes() const { return params_.layers + kSiftExtraPlanes; }

  /// The passes that detect in as many of the leading images as fit one, or else in the first.
  [[nodiscard]] std::vector<SiftPass> detection_passes(std::span<const BatchImage> images) const;
  /// How many of the leading images those passes take.
  [[nodiscard]] int images_in_a_pass(std::span<const GreyView> images) const;

  /// Whether a keypoint that the caller gives has a usable position, size, angle and octave.
  [[nodiscard]] bool can_describe(const Keypoint& keypoint, const BatchImage& image) const;
  /// The passes that describe those of the keypoints that can be.
  [[nodiscard]] std::vector<SiftPass> description_passes(std::span<const Keypoint> keypoints,
                                                         const BatchImage& image) const;

 private:
  [[nodiscard]] SiftExtent detection_extent(const BatchImage& image) const;
  [[nodiscard]] std::int64_t floats_of(const BatchImage& image, int first_octave,
                                       int last_octave) const;
  [[nodiscard]] std::vector<SiftPass> passes_of(const BatchImage& image, SiftExtent extent) const;
  /// Appends whole octaves, of which `first` is the lowest, at the end of the pass's floats.
  void add_octaves(SiftLevel first, const BatchImage& image, int last_octave, SiftPass& pass) const;
  void add_planes(SiftLevel level, SiftPass& pass) const;

  SiftOptions options_;
  SiftParams params_;
  std::int64_t pass_floats_;
  std::array<SiftBlur, kSiftUndoubledBlur + 1> blurs_{};
};

/// Whether the pass is the one that describes a keypoint of its only image.
bool answers_for(const SiftPass& pass, const Keypoint& keypoint);

}  // namespace saccade::detail
