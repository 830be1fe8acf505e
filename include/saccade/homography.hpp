// Fits a homography, an affine map or a similarity to matched points, many of them wrong.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "saccade/device.hpp"

namespace saccade {

/// A point of the first image and its partner in the second, in pixels. `Real` is float or double.
/// A row with a number that is not finite is an outlier.
template <class Real>
struct Correspondence {
  Real x1 = 0;
  Real y1 = 0;
  Real x2 = 0;
  Real y2 = 0;
};

/// One problem of a batch.
template <class Real>
struct FitProblem {
  std::span<const Correspondence<Real>> matches;
  std::span<const float> distances;  ///< Empty, or one for each match.
};

enum class MotionModel {
  homography,  ///< Any view of a plane, or of anything from one place. Needs 4 matches.
  affine,      ///< Keeps parallel lines parallel. Needs 3.
  similarity,  ///< A turn, a scale and a shift, with no mirroring. Needs 2.
};

enum class FitMethod {
  automatic,  ///< Keeps the model with the most and the closest matches.
  ransac,     ///< Keeps the model with the most matches within the threshold.
  lmeds,      ///< Keeps the least median error. It finds its own threshold, but needs 50% inliers.
};

enum class FitStatus {
  found,
  /// Nothing was found, but `max_iterations` was too few to rule out a model that a tenth of the
  /// matches support.
  out_of_iterations,
  no_model,
};

/// Why there is no matrix.
enum class FitReason {
  none,
  too_few_matches,  ///< Fewer finite rows than the model needs.
  degenerate,       ///< The points coincide, lie on a line or could only fit by folding the plane.
  chance_support,   ///< Unrelated points would support some model as well as these do the best.
};

/// "homography", "affine" or "similarity".
std::string_view to_string(MotionModel model);
/// "auto", "ransac" or "lmeds".
std::string_view to_string(FitMethod method);
/// "found", "out of iterations" or "no model".
std::string_view to_string(FitStatus status);
/// A phrase for users, such as "too few matches".
std::string_view to_string(FitReason reason);

struct HomographyOptions {
  MotionModel model = MotionModel::homography;
  FitMethod method = FitMethod::automatic;
  /// An inlier lands strictly nearer than this to its partner in the second image: in pixels,
  /// above 0. Three times the points' noise suits.
  float threshold = 3.0F;
  /// The most samples to draw, 1 to 100,000,000. The search stops sooner once it is 99.9% sure.
  /// Halving the share of inliers takes 16 times as many for a homography.
  int max_iterations = 200'000;
  /// Chooses the samples. The same seed, input and device give the same bits.
  std::uint32_t seed = 0;
};

namespace detail {
class HomographyBackend;
}

/// A model, or the reason for none. It stays valid after later calls and after its estimator.
class HomographyFit {
 public:
  /// Whether a model was found.
  explicit operator bool() const { return status_ == FitStatus::found; }
  [[nodiscard]] FitStatus status() const { return status_; }
  [[nodiscard]] FitReason reason() const { return reason_; }

  /// From the first image to the second, row by row. The last entry is 1, or, where that is all
  /// but 0, the squares sum to 1. All zero if there is no model.
  [[nodiscard]] const std::array<double, 9>& homography() const { return homography_; }
  /// For each match, 1 if homography() takes it within threshold() of its partner, else 0.
  [[nodiscard]] std::span<const std::uint8_t> mask() const { return mask_; }
  [[nodiscard]] int inliers() const { return inliers_; }
  /// The root mean square of the inliers' errors in the second image, in pixels.
  [[nodiscard]] double residual() const { return residual_; }
  /// The option's value, or the one that LMedS found, in pixels.
  [[nodiscard]] double threshold() const { return threshold_; }
  /// The samples drawn. GPUs draw thousands at once.
  [[nodiscard]] int iterations() const { return iterations_; }

 private:
  friend class detail::HomographyBackend;
  FitStatus status_ = FitStatus::no_model;
  FitReason reason_ = FitReason::too_few_matches;
  std::array<double, 9> homography_{};
  std::shared_ptr<const void> mask_owner_;
  std::span<const std::uint8_t> mask_;
  int inliers_ = 0;
  double residual_ = 0;
  double threshold_ = 0;
  int iterations_ = 0;
};

/// One thread at a time may use it. A problem has at most 4,194,304 matches.
class HomographyEstimator {
 public:
  explicit HomographyEstimator(const Device& device, const HomographyOptions& options = {});
  HomographyEstimator(HomographyEstimator&& other) noexcept;
  HomographyEstimator& operator=(HomographyEstimator&& other) noexcept;
  ~HomographyEstimator();

  /// `distances`, if given, has a number for each match: those with the least are tried most.
  [[nodiscard]] HomographyFit estimate(std::span<const Correspondence<float>> matches,
                                       std::span<const float> distances = {});
  /// Keeps the precision of doubles, however far from the origin they lie.
  [[nodiscard]] HomographyFit estimate(std::span<const Correspondence<double>> matches,
                                       std::span<const float> distances = {});

  /// Solves the problems side by side. Each result is what estimate() would give.
  [[nodiscard]] std::vector<HomographyFit> estimate_batch(
      std::span<const FitProblem<float>> problems);
  [[nodiscard]] std::vector<HomographyFit> estimate_batch(
      std::span<const FitProblem<double>> problems);

 private:
  std::unique_ptr<detail::HomographyBackend> backend_;
};

}  // namespace saccade
