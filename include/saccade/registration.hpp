// Finds the motion between two images, and lays one over the other.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "saccade/device.hpp"
#include "saccade/features.hpp"
#include "saccade/homography.hpp"
#include "saccade/image.hpp"

namespace saccade {

namespace detail {
class Aligner;
}

struct RegistrationOptions {
  /// Keypoints in each image, from 16 to 16,384. More find a smaller overlap, and take longer.
  int max_features = 2000;
  MotionModel model = MotionModel::homography;
  /// An inlier lands strictly nearer than this to its partner in the second image: in pixels,
  /// above 0.
  float threshold = 3.0F;
  /// If the images as they are give no model, tries tilted and shrunk views of them. That finds
  /// steep changes of viewpoint and scale, but "no model" takes some tens of times as long.
  bool tilted_views = true;
  /// Chooses the samples. The same seed, input and device give the same bits.
  std::uint32_t seed = 0;
  /// If set, the first try matches SURF's keypoints in place of ORB's: the strongest, up to
  /// `max_features` above. The tilted views use ORB either way.
  std::optional<SurfOptions> surf;
};

/// A model, or the reason for none. It stays valid after later calls and after its Registration.
class Alignment {
 public:
  /// Whether a model was found.
  explicit operator bool() const { return reason_ == FitReason::none; }
  [[nodiscard]] FitReason reason() const { return reason_; }

  /// From the first image to the second, row by row. The last entry is 1, or, where that is all
  /// but 0, the squares sum to 1. All zero if there is no model.
  [[nodiscard]] const std::array<double, 9>& homography() const { return homography_; }
  /// The points that the model was fitted to. Empty if there is no model.
  [[nodiscard]] std::span<const Correspondence<float>> matches() const { return matches_; }
  /// For each match, 1 if homography() takes it within the threshold of its partner, else 0.
  [[nodiscard]] std::span<const std::uint8_t> mask() const { return mask_; }
  [[nodiscard]] int inliers() const { return inliers_; }
  /// The root mean square of the inliers' errors in the second image, in pixels.
  [[nodiscard]] double residual() const { return residual_; }
  /// Whether the tilted and shrunk views were tried.
  [[nodiscard]] bool used_tilted_views() const { return used_tilted_views_; }

 private:
  friend class detail::Aligner;
  FitReason reason_ = FitReason::too_few_matches;
  std::array<double, 9> homography_{};
  std::shared_ptr<const void> owner_;
  std::span<const Correspondence<float>> matches_;
  std::span<const std::uint8_t> mask_;
  int inliers_ = 0;
  double residual_ = 0;
  bool used_tilted_views_ = false;
};

/// Keypoints, matching and a robust fit, refined against the images to a fraction of a pixel. One
/// thread at a time may use it. The images may differ in size; each has at most 32,767 pixels a
/// side and 2^28 in all.
class Registration {
 public:
  explicit Registration(const Device& device, const RegistrationOptions& options = {});
  Registration(Registration&& other) noexcept;
  Registration& operator=(Registration&& other) noexcept;
  ~Registration();

  /// Finds the map from `first` to `second`. `first` becomes the reference.
  [[nodiscard]] Alignment align(const ImageView<std::uint8_t>& first,
                                const ImageView<std::uint8_t>& second);

  /// Copies and describes an image once, for many frames.
  void set_reference(const ImageView<std::uint8_t>& reference);
  /// Gives what align(reference, frame) would, sooner.
  [[nodiscard]] Alignment align(const ImageView<std::uint8_t>& frame);

  /// An image of the given size whose pixel p is `image` at homography * p, interpolated
  /// bilinearly, or 0 outside it. Given the second image and an Alignment's homography, it lays
  /// the second over the first.
  [[nodiscard]] Image<std::uint8_t> warp(const ImageView<std::uint8_t>& image,
                                         const std::array<double, 9>& homography, int width,
                                         int height);

 private:
  std::unique_ptr<detail::Aligner> aligner_;
};

}  // namespace saccade
