// Finds the motion between two images, and lays one over the other.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "saccade/device.hpp"
#include "saccade/features.hpp"
#include "saccade/homography.hpp"
#include "saccade/image.hpp"
#include "saccade/pending.hpp"

namespace saccade {

namespace detail {
class Aligner;
template <class Job>
class Lanes;
}  // namespace detail

struct RegistrationOptions {
  /// The most keypoints in each image, from 16 to 16,384. More find a smaller overlap, and take
  /// longer.
  int max_features = 2000;
  /// The kind of map to fit. One with fewer parameters is steadier, where it is enough to describe
  /// the motion.
  MotionModel model = MotionModel::homography;
  /// The reprojection error in the second image that an inlier stays strictly under, in pixels,
  /// above 0. Raising it tolerates more parallax and lens distortion, but admits outliers.
  float threshold = 3.0F;
  /// If the first try gives no model, makes the later ones: smaller copies, SIFT, correlation,
  /// tilted views and gradient orientation. They find hard pairs, but "no model" takes some tens of
  /// times as long.
  bool tilted_views = true;
  /// The seed of the random samples may be any value. The same seed, input and device give the same
  /// bits.
  std::uint32_t seed = 0;
  /// If set, the first try matches SURF's keypoints in place of ORB's, which takes longer. It keeps
  /// the strongest, up to `max_features` above. It does not change the later tries.
  std::optional<SurfOptions> surf;
  /// The same for SIFT's keypoints. At most one of the two may be set.
  std::optional<SiftOptions> sift;
};

/// An image of any depth, grey or in colour. Float and colour ones are in host memory.
using AnyImageView = std::variant<ImageView<std::uint8_t>, ImageView<std::uint16_t>,
                                  ImageView<float>, ImageView<Rgb>>;

/// What the caller knows about one pair of images.
struct AlignmentHints {
  /// The first image is ignored where this is zero. It is empty, or has that image's size and is in
  /// host memory.
  ImageView<std::uint8_t> first_mask;
  /// The same for the second image.
  ImageView<std::uint8_t> second_mask;
  /// A homography from the first image to the second, row by row, that is right to about a
  /// twentieth of their size. It is tried first, and settles which repeat of a pattern is meant. If
  /// the images do not confirm it, the search goes on without it.
  std::optional<std::array<double, 9>> guess;
};

/// How warp() reads between pixels.
enum class Sampling {
  /// Mixes the nearest 2 x 2 pixels.
  bilinear,
  /// Fits a Catmull-Rom spline to the nearest 4 x 4, which keeps more detail.
  bicubic,
  /// Averages all that a pixel of the result covers, so that shrinking does not alias.
  area,
};

/// A model, or the reason for none. It stays valid after later calls and after its Registration.
class Alignment {
 public:
  /// Whether a model was found.
  explicit operator bool() const { return reason_ == FitReason::none; }
  /// Why there is no model, or FitReason::none if there is a model.
  [[nodiscard]] FitReason reason() const { return reason_; }

  /// The 3x3 matrix from the first image's pixels to the second's, row by row. It is scaled so that
  /// the last entry is 1, or to unit norm if that entry is nearly 0. It is all zero if there is no
  /// model.
  [[nodiscard]] const std::array<double, 9>& homography() const { return homography_; }
  /// The correspondences that the model was fitted to, in pixels. There are none without a model.
  [[nodiscard]] std::span<const Correspondence<float>> matches() const { return matches_; }
  /// The inlier mask: 1 for each match whose reprojection error is under the threshold, else 0.
  [[nodiscard]] std::span<const std::uint8_t> mask() const { return mask_; }
  /// The number of ones in mask().
  [[nodiscard]] int inliers() const { return inliers_; }
  /// The root mean square of the inliers' reprojection errors in the second image, in pixels.
  [[nodiscard]] double residual() const { return residual_; }
  /// Whether the later tries were made.
  [[nodiscard]] bool used_tilted_views() const { return used_tilted_views_; }
  /// The share of the overlap that confirms the model, from 0 to 1. Parts with no texture do not
  /// count. It is 0 if there is no model.
  [[nodiscard]] double coverage() const { return coverage_; }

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
  double coverage_ = 0;
};

/// Detects keypoints, matches them and fits a model robustly, then refines it to a fraction of a
/// pixel by aligning patches of the images (Lucas-Kanade).
///
/// For one pair, call align(first, second). For many frames against one image, call set_reference()
/// once and then align(frame) for each. The reference lasts until the next set_reference() or
/// align(first, second), and align(frame) throws InvalidArgument if there is none. warp() may be
/// called at any time. One thread at a time may use it.
///
/// The images may differ in size; each has at most 32,767 pixels a side and 2^28 in all.
class Registration {
 public:
  explicit Registration(const Device& device, const RegistrationOptions& options = {});
  Registration(Registration&& other) noexcept;
  Registration& operator=(Registration&& other) noexcept;
  ~Registration();

  /// Finds the map from `first` to `second`. `first` becomes the reference.
  [[nodiscard]] Alignment align(const ImageView<std::uint8_t>& first,
                                const ImageView<std::uint8_t>& second);
  /// The same for images of any depth, each of which is scaled to 8-bit grey by its own range.
  [[nodiscard]] Alignment align(const AnyImageView& first, const AnyImageView& second,
                                const AlignmentHints& hints = {});

  /// The same, but it returns at once, several calls overlap, and the reference stays as it is.
  [[nodiscard]] Pending<Alignment> submit(const AnyImageView& first, const AnyImageView& second,
                                          const AlignmentHints& hints = {});
  /// Submits each first image with its second, and waits for all.
  [[nodiscard]] std::vector<Alignment> align_batch(std::span<const AnyImageView> firsts,
                                                   std::span<const AnyImageView> seconds);

  /// Copies an image and computes its features, as the reference for align(frame).
  void set_reference(const ImageView<std::uint8_t>& reference);
  /// The same for an image of any depth, which is ignored where `mask` is zero.
  void set_reference(const AnyImageView& reference, const ImageView<std::uint8_t>& mask = {});
  /// Gives what align(reference, frame) would, without computing the reference's features again.
  [[nodiscard]] Alignment align(const ImageView<std::uint8_t>& frame);
  /// `hints.first_mask` must be empty, since the reference has its own.
  [[nodiscard]] Alignment align(const AnyImageView& frame, const AlignmentHints& hints = {});

  /// Makes an image of the given size whose pixel p is `image` at homography * p, interpolated
  /// bilinearly, or 0 outside it. Given the second image and an Alignment's homography, it lays the
  /// second over the first.
  [[nodiscard]] Image<std::uint8_t> warp(const ImageView<std::uint8_t>& image,
                                         const std::array<double, 9>& homography, int width,
                                         int height);
  /// The same for any pixel that an AnyImageView can hold. The result keeps the image's depth.
  template <class Pixel>
  [[nodiscard]] Image<Pixel> warp(const ImageView<Pixel>& image,
                                  const std::array<double, 9>& homography, int width, int height,
                                  Sampling sampling = Sampling::bilinear);

 private:
  std::unique_ptr<detail::Aligner> aligner_;
  std::unique_ptr<detail::Lanes<Registration>> lanes_;
};

}  // namespace saccade
