// Fits a homography or a simpler map to matched points, many of them wrong.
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
  /// The point's column in the first image.
  Real x1 = 0;
  /// The point's row in the first image.
  Real y1 = 0;
  /// The matching point's column in the second image.
  Real x2 = 0;
  /// The matching point's row in the second image.
  Real y2 = 0;
};

/// One problem of a batch.
template <class Real>
struct FitProblem {
  /// The putative matches, up to 4,194,304 of them.
  std::span<const Correspondence<Real>> matches;
  /// Each match's descriptor distance, which guides the sampling as in estimate(). It may be empty.
  std::span<const float> distances;
};

enum class MotionModel {
  /// A projective map fits any view of a plane, or any scene seen from one place. It needs 4
  /// matches.
  homography,
  /// An affine map keeps parallel lines parallel. It needs 3 matches.
  affine,
  /// A similarity is a rotation, a scale and a translation, with no mirroring. It needs 2 matches.
  similarity,
  /// A translation shifts every point alike, as a microscope's stage does. It needs 1 match.
  translation,
};

/// How a hypothesis is scored. With each, the best are optimised locally, as in LO-RANSAC.
enum class FitMethod {
  /// MSAC keeps the model with the most and the closest inliers.
  automatic,
  /// RANSAC keeps the model with the most matches within the threshold.
  ransac,
  /// LMedS keeps the model with the least median error. It finds its own threshold, but needs over
  /// 50% inliers.
  lmeds,
};

enum class FitStatus {
  /// A model was found.
  found,
  /// Nothing was found, but `max_iterations` was too few to rule out a model that a tenth of the
  /// matches support.
  out_of_iterations,
  /// Nothing was found, and more iterations would not find a model with that much support.
  no_model,
};

/// Why there is no matrix.
enum class FitReason {
  /// A model was found.
  none,
  /// There are fewer finite rows than the model needs.
  too_few_matches,
  /// The points coincide, are collinear, or fit only a map that folds the plane.
  degenerate,
  /// The best model failed the a-contrario (NFA) test: unrelated points would support one as well.
  chance_support,
  /// From Registration only: the best model fits a small part of the overlap that it implies, such
  /// as a caption, and the rest contradicts it.
  low_coverage,
  /// Two different models fit alike: for Registration, as on a repeated pattern, and for
  /// PoseEstimator, as with a small, flat marker.
  ambiguous,
  /// From PoseEstimator only: a rotation explains the matches, so they tell nothing of a
  /// translation. The camera only turned, or moved little for the scene's distance.
  pure_rotation,
  /// From PoseEstimator only: a homography explains the matches, which leaves the motion in doubt.
  flat_scene,
};

/// "homography", "affine", "similarity" or "translation".
std::string_view to_string(MotionModel model);
/// "auto", "ransac" or "lmeds".
std::string_view to_string(FitMethod method);
/// "found", "out of iterations" or "no model".
std::string_view to_string(FitStatus status);
/// A phrase for users, such as "too few matches".
std::string_view to_string(FitReason reason);

struct HomographyOptions {
  /// The kind of map to fit. One with fewer parameters needs fewer samples and is steadier, where
  /// it is enough to describe the motion.
  MotionModel model = MotionModel::homography;
  /// The score by which the best model is chosen.
  FitMethod method = FitMethod::automatic;
  /// The reprojection error in the second image that an inlier stays strictly under, in pixels,
  /// from 1e-12 to 1e12. Three times the points' noise suits. Raising it keeps noisier matches, but
  /// admits outliers and makes a model harder to tell from chance.
  float threshold = 3.0F;
  /// The most minimal samples to draw, from 1 to 100,000,000. The search stops sooner at 99.9%
  /// confidence, so raising it costs time only on hard problems and those with no model. Halving
  /// the inlier ratio takes 16 times as many for a homography.
  int max_iterations = 200'000;
  /// The seed of the random samples may be any value. The same seed, input and device give the same
  /// bits.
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
  /// Whether a model was found, and if not, whether more iterations might find one.
  [[nodiscard]] FitStatus status() const { return status_; }
  /// Why there is no model, or FitReason::none.
  [[nodiscard]] FitReason reason() const { return reason_; }

  /// The 3x3 matrix from the first image's pixels to the second's, row by row. It is scaled so that
  /// the last entry is 1, or to unit norm if that entry is nearly 0. It is all zero if there is no
  /// model.
  [[nodiscard]] const std::array<double, 9>& homography() const { return homography_; }
  /// The inlier mask: 1 for each match whose reprojection error is under threshold(), else 0.
  [[nodiscard]] std::span<const std::uint8_t> mask() const { return mask_; }
  /// The number of ones in mask().
  [[nodiscard]] int inliers() const { return inliers_; }
  /// The root mean square of the inliers' reprojection errors in the second image, in pixels.
  [[nodiscard]] double residual() const { return residual_; }
  /// The inlier threshold in pixels: the option's value, or the one that LMedS found.
  [[nodiscard]] double threshold() const { return threshold_; }
  /// The number of minimal samples drawn. GPUs draw thousands at once.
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

/// Robust estimation by LO-RANSAC, with an a-contrario test of the result. Calls are independent of
/// each other, and one thread at a time may use it. A problem has at most 4,194,304 matches.
class HomographyEstimator {
 public:
  explicit HomographyEstimator(const Device& device, const HomographyOptions& options = {});
  HomographyEstimator(HomographyEstimator&& other) noexcept;
  HomographyEstimator& operator=(HomographyEstimator&& other) noexcept;
  ~HomographyEstimator();

  /// Fits the model. `distances`, if given, has each match's descriptor distance: as in PROSAC, the
  /// matches with the smallest are sampled most often.
  [[nodiscard]] HomographyFit estimate(std::span<const Correspondence<float>> matches,
                                       std::span<const float> distances = {});
  /// The same for doubles, whose precision is kept however far from the origin the points lie.
  [[nodiscard]] HomographyFit estimate(std::span<const Correspondence<double>> matches,
                                       std::span<const float> distances = {});

  /// Solves the problems in parallel. Each result is what estimate() would give.
  [[nodiscard]] std::vector<HomographyFit> estimate_batch(
      std::span<const FitProblem<float>> problems);
  [[nodiscard]] std::vector<HomographyFit> estimate_batch(
      std::span<const FitProblem<double>> problems);

 private:
  std::unique_ptr<detail::HomographyBackend> backend_;
};

}  // namespace saccade
