#include "slam/backend/bundle_adjustment.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "slam/backend/landmark_terms.hpp"
#include "slam/backend/surface_terms.hpp"

namespace saccade::detail {
namespace {

constexpr int kTerms = DepthBias::kTerms;

// The jackknife leaves out each of this many runs of keyframes in turn.
constexpr int kJackknifeRuns = 5;
// With fewer keyframes than this, the runs all see one scene from one side, and share its errors.
constexpr int kMinKeyframesForBias = 25;
// The focal length needs only one keyframe in each run.
constexpr int kMinKeyframesForFocal = kJackknifeRuns;
// A correction is applied if it is this many times its standard error.
constexpr double kMinSignalToNoise = 4;
// In 1 / metres, as an RMS over the image. A smaller bias does no harm, and a larger is no bias.
constexpr double kMinBias = 0.002;
constexpr double kMaxBias = 0.03;
// The same for the logarithm of the focal length's factor.
constexpr double kMinFocalError = 0.015;
constexpr double kMaxFocalError = 0.3;
// The calibration has settled once it moves by under this share of those least sizes.
constexpr double kSettledShare = 0.2;
constexpr int kMaxIterations = 9;
// Where nothing else fixes a motion, a step between keyframes keeps its value. In metres and
// radians, this is how firmly.
constexpr double kStepSigma = 0.05;

/// The parts of the calibration that may change. The others go back to what was given.
struct Unknowns {
  bool focal = false;
  bool bias = false;
  bool operator==(const Unknowns&) const = default;
};

class BundleAdjustment {
 public:
  BundleAdjustment(const KeyframeGraph& graph, std::vector<Pose> poses,
                   std::span<const PoseEdge> links, std::vector<Track> tracks, ThreadPool& threads)
      : graph_(graph),
        threads_(threads),
        poses_(std::move(poses)),
        surfaces_(graph, links),
        landmarks_(std::move(tracks)) {
    for (const auto edges : {std::span<const PoseEdge>(graph.odometry_edges), links}) {
      for (const PoseEdge& edge : edges) {
        steps_.push_back(
            {edge.first, edge.second, inverse(poses_[edge.first]) * poses_[edge.second]});
      }
    }
  }

  void linearize(Unknowns unknowns) {
    const Calibration now = calibration(unknowns);
    surfaces_.linearize(poses_, now, threads_);
    landmarks_.fit_landmarks(poses_, now.focal_factor, threads_);
  }

  /// The Gauss-Newton step. The keyframes in the jackknife's run `left_out` do not count.
  [[nodiscard]] Eigen::VectorXd step(Unknowns unknowns, int left_out = -1) const {
    constexpr double kHeld = 1e18;
    ReducedSystem system(graph_.size());
    for (const PoseEdge& edge : steps_) {
      const EdgeResidual residual = edge_residual(edge, poses_[edge.first], poses_[edge.second]);
      const double weight = 1 / (kStepSigma * kStepSigma);
      system.add_edge(edge, residual, weight * Matrix6::Identity(),
                      weight * Vector6(residual.error.data()), CalibrationRows::Zero());
    }
    const auto counts = [&](int keyframe) {
      return keyframe * kJackknifeRuns / graph_.size() != left_out;
    };
    surfaces_.add_to(system, counts);
    landmarks_.add_to(system, counts);
    CalibrationVector prior =
        CalibrationVector::Constant(unknowns.bias ? 1 / (kMaxBias * kMaxBias) : kHeld);
    prior[0] = unknowns.focal ? 1 / (kMaxFocalError * kMaxFocalError) : kHeld;
    system.border.rightCols<kCalibrationUnknowns>().diagonal() += prior;
    system.gradient.tail<kCalibrationUnknowns>() += prior.cwiseProduct(values_);
    return system.solve();
  }

  void apply(const Eigen::VectorXd& step) {
    apply_step(step, poses_);
    values_ += step.tail<kCalibrationUnknowns>();
  }

  [[nodiscard]] bool hardly_changes_calibration(const Eigen::VectorXd& step) const {
    const CalibrationVector change = step.tail<kCalibrationUnknowns>();
    return std::abs(change[0]) < kSettledShare * kMinFocalError &&
           bias_size(change) < kSettledShare * kMinBias;
  }

  /// Those of the unknowns that, after `full`, which is step(), stand out from their jackknife
  /// errors.
  [[nodiscard]] Unknowns supported(Unknowns unknowns, const Eigen::VectorXd& full) const {
    const CalibrationVector change = full.tail<kCalibrationUnknowns>();
    const CalibrationVector found = values_ + change;
    if (std::abs(found[0]) < kMinFocalError && bias_size(found) < kMinBias) return {};
    std::array<CalibrationVector, kJackknifeRuns> deviations;
    threads_.for_each(kJackknifeRuns, [&](int run) {
      deviations[run] = step(unknowns, run).tail<kCalibrationUnknowns>() - change;
    });
    const auto stands_out = [&](const auto& size_of, double least, double most) {
      double variance = 0;
      for (const CalibrationVector& deviation : deviations)
        variance += std::pow(size_of(deviation), 2) * (kJackknifeRuns - 1) / kJackknifeRuns;
      const double size = size_of(found);
      return size > least && size < most && size > kMinSignalToNoise * std::sqrt(variance);
    };
    const auto focal_size = [](const CalibrationVector& values) { return std::abs(values[0]); };
    const auto size_of_bias = [&](const CalibrationVector& values) { return bias_size(values); };
    return {unknowns.focal && stands_out(focal_size, kMinFocalError, kMaxFocalError),
            unknowns.bias && stands_out(size_of_bias, kMinBias, kMaxBias)};
  }

  [[nodiscard]] Calibration calibration(Unknowns unknowns) const {
    return {unknowns.focal ? std::exp(values_[0]) : 1,
            unknowns.bias ? std::optional(bias_of(values_)) : std::nullopt};
  }
  [[nodiscard]] const std::vector<Pose>& poses() const { return poses_; }

 private:
  static DepthBias bias_of(const CalibrationVector& values) {
    DepthBias bias;
    Eigen::Matrix<float, kTerms, 1>::Map(bias.coefficients.data()) =
        values.tail<kTerms>().cast<float>();
    return bias;
  }

  /// The field's RMS over the image.
  [[nodiscard]] double bias_size(const CalibrationVector& values) const {
    const Camera& camera = graph_.keyframes[0].view.readings.camera;
    const Image<float> field = bias_of(values).field(camera.width, camera.height);
    double squares = 0;
    for (const float bias : field) squares += bias * bias;
    return std::sqrt(squares / static_cast<double>(field.size()));
  }

  const KeyframeGraph& graph_;
  ThreadPool& threads_;
  std::vector<Pose> poses_;
  CalibrationVector values_ = CalibrationVector::Zero();
  std::vector<PoseEdge> steps_;
  SurfaceTerms surfaces_;
  LandmarkTerms landmarks_;
};

}  // namespace

std::optional<AdjustedKeyframes> adjust_bundle(const KeyframeGraph& graph, std::vector<Pose> poses,
                                               std::span<const PoseEdge> links,
                                               std::vector<Track> tracks, bool may_refocus,
                                               ThreadPool& threads,
                                               const std::function<bool()>& should_stop) {
  // Depth alone confuses the focal length with the bias and the shutter.
  Unknowns unknowns{
      .focal = may_refocus && !tracks.empty() && graph.size() >= kMinKeyframesForFocal,
      .bias = graph.size() >= kMinKeyframesForBias};
  BundleAdjustment adjustment(graph, std::move(poses), links, std::move(tracks), threads);
  // The calibration is judged once it has settled, and one more iteration follows.
  int last = kMaxIterations;
  for (int iteration = 1; iteration <= last; ++iteration) {
    if (should_stop()) return std::nullopt;
    adjustment.linearize(unknowns);
    Eigen::VectorXd step = adjustment.step(unknowns);
    const bool has_settled = iteration > 1 && adjustment.hardly_changes_calibration(step);
    if (iteration < last && (has_settled || iteration + 1 == last)) {
      last = iteration + 1;
      const Unknowns tried = std::exchange(unknowns, adjustment.supported(unknowns, step));
      if (unknowns != tried) step = adjustment.step(unknowns);
    }
    if (!step.allFinite()) return std::nullopt;
    adjustment.apply(step);
  }
  return AdjustedKeyframes{adjustment.poses(), adjustment.calibration(unknowns)};
}

}  // namespace saccade::detail
