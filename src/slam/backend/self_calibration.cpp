#include "slam/backend/self_calibration.hpp"

#include <Eigen/SparseCholesky>
#include <algorithm>
#include <cmath>

#include "slam/backend/pose_graph.hpp"
#include "tracking/kernels/point_to_plane.h"

namespace saccade::detail {
namespace {

constexpr int kTerms = DepthBias::kTerms;
// A link's unknowns are the second camera's motion and the bias.
constexpr int kLinkUnknowns = 6 + kTerms;

using Matrix6 = Eigen::Matrix<double, 6, 6, Eigen::RowMajor>;
using BiasVector = Eigen::Matrix<double, kTerms, 1>;
/// It is [J r]' W [J r], so its last column is the gradient.
using LinkEquations = Eigen::Matrix<double, kLinkUnknowns + 1, kLinkUnknowns + 1>;

// The jackknife leaves out each of this many runs of keyframes in turn.
constexpr int kJackknifeRuns = 5;
// With fewer keyframes than this, the runs all see one scene from one side, and share its errors.
constexpr int kMinKeyframes = 25;
// The bias is applied if it is this many times its standard error.
constexpr double kMinSignalToNoise = 4.0;
// In 1 / metres, as an RMS over the image. A smaller bias does no harm, and a larger is no bias.
constexpr double kMinBias = 0.002;
constexpr double kMaxBias = 0.03;
constexpr int kIterations = 3;
// Where the shape leaves a motion free, a step between keyframes keeps its value. In metres and
// radians, this is how firmly.
constexpr double kStepSigma = 0.05;

class SelfCalibration {
 public:
  SelfCalibration(const KeyframeGraph& graph, std::vector<Pose> poses,
                  std::span<const PoseEdge> links)
      : graph_(graph), links_(links), poses_(std::move(poses)), equations_(links.size()) {
    for (int y = 0; y < camera().height; ++y) {
      for (int x = 0; x < camera().width; ++x) {
        terms_.push_back(DepthBias::terms_at(x, y, camera().width, camera().height));
      }
    }
    for (const auto edges : {std::span<const PoseEdge>(graph.odometry_edges), links}) {
      for (const PoseEdge& edge : edges) steps_.push_back({edge.first, edge.second, between(edge)});
    }
  }

  void linearize(ThreadPool& threads) {
    const Image<float> field = bias_of(bias_).field(camera().width, camera().height);
    std::vector<CoarseView> views(graph_.size());
    threads.for_each(graph_.size(), [&](int index) {
      const Keyframe& keyframe = graph_.keyframes[index];
      CoarseDepth depth = keyframe.view.readings;
      std::ranges::transform(depth.metres, field, depth.metres.begin(), without_bias);
      views[index] = CoarseView(depth, keyframe.color_motion.readout);
    });
    threads.for_each(static_cast<int>(links_.size()), [&](int index) {
      const PoseEdge& link = links_[index];
      equations_[index] = equations_of(views[link.first], views[link.second], between(link));
    });
  }

  /// The Gauss-Newton step of all poses but the first, and then of the bias. The links of the
  /// keyframes in run `left_out` do not count.
  [[nodiscard]] Eigen::VectorXd step(int left_out = -1) const {
    const Eigen::Index unknowns = 6 * (graph_.size() - 1) + kTerms;
    Eigen::VectorXd gradient = Eigen::VectorXd::Zero(unknowns);
    std::vector<Eigen::Triplet<double>> entries;
    for (const PoseEdge& edge : steps_) {
      const EdgeResidual residual = edge_residual(edge, poses_[edge.first], poses_[edge.second]);
      LinkEquations equations = LinkEquations::Zero();
      equations.topLeftCorner<6, 6>().setIdentity();
      equations.topRightCorner<6, 1>() = Eigen::Matrix<double, 6, 1>(residual.error.data());
      add(edge, residual, equations / (kStepSigma * kStepSigma), gradient, entries);
    }
    for (std::size_t index = 0; index < links_.size(); ++index) {
      const PoseEdge edge{links_[index].first, links_[index].second, between(links_[index])};
      if (run_of(edge.first) == left_out || run_of(edge.second) == left_out) continue;
      add(edge, edge_residual(edge, poses_[edge.first], poses_[edge.second]), equations_[index],
          gradient, entries);
    }
    for (Eigen::Index term = unknowns - kTerms; term < unknowns; ++term) {
      entries.emplace_back(term, term, 1 / (kMaxBias * kMaxBias));
    }
    Eigen::SparseMatrix<double> hessian(unknowns, unknowns);
    hessian.setFromTriplets(entries.begin(), entries.end());
    return Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>>(hessian).solve(-gradient);
  }

  void apply(const Eigen::VectorXd& step) {
    for (int index = 1; index < graph_.size(); ++index) {
      std::array<double, 6> motion{};
      std::copy_n(step.data() + 6 * (index - 1), 6, motion.begin());
      poses_[index] = retract(poses_[index], motion);
    }
    bias_ += step.tail<kTerms>();
  }

  /// Whether the bias after `full`, which is step(), stands out from its jackknife error.
  [[nodiscard]] bool is_supported(const Eigen::VectorXd& full, ThreadPool& threads) const {
    std::array<double, kJackknifeRuns> deviations{};
    threads.for_each(kJackknifeRuns, [&](int run) {
      deviations[run] = size_of(step(run).tail<kTerms>() - full.tail<kTerms>());
    });
    double variance = 0;
    for (const double deviation : deviations) {
      variance += deviation * deviation * (kJackknifeRuns - 1) / kJackknifeRuns;
    }
    const double size = size_of(bias_ + full.tail<kTerms>());
    return size > kMinBias && size < kMaxBias && size > kMinSignalToNoise * std::sqrt(variance);
  }

  [[nodiscard]] AdjustedKeyframes result() const { return {poses_, bias_of(bias_)}; }

 private:
  [[nodiscard]] const Camera& camera() const { return graph_.keyframes[0].view.readings.camera; }
  [[nodiscard]] int run_of(int keyframe) const { return keyframe * kJackknifeRuns / graph_.size(); }
  [[nodiscard]] Pose between(const PoseEdge& edge) const {
    return inverse(poses_[edge.first]) * poses_[edge.second];
  }

  static DepthBias bias_of(const BiasVector& coefficients) {
    DepthBias bias;
    Eigen::Matrix<float, kTerms, 1>::Map(bias.coefficients.data()) = coefficients.cast<float>();
    return bias;
  }

  /// The field's RMS over the image.
  [[nodiscard]] double size_of(const BiasVector& coefficients) const {
    const Image<float> field = bias_of(coefficients).field(camera().width, camera().height);
    double squares = 0;
    for (const float bias : field) squares += bias * bias;
    return std::sqrt(squares / static_cast<double>(field.size()));
  }

  /// The residuals are symmetric point-to-plane distances, under the Cauchy loss.
  [[nodiscard]] LinkEquations equations_of(const CoarseView& first, const CoarseView& second,
                                           const Pose& first_from_second) const {
    constexpr float kMinNormalCosine = 0.85F;
    // These two are shares of the depth.
    constexpr float kMaxGap = 0.05F;
    constexpr float kUnmodelledError = 0.002F;
    const Rigid pose = to_rigid(first_from_second);
    constexpr int kStride = 2;
    Eigen::Matrix<float, kLinkUnknowns + 1, Eigen::Dynamic> rows(kLinkUnknowns + 1,
                                                                 second.readings);
    int count = 0;
    for_each_projection(first, second, pose, kStride, [&](const SurfelPair& pair) {
      const Point own = second.points[pair.from];
      const Point other = first.points[pair.onto];
      const Point own_normal = rotated(pose, second.surfels[pair.from].normal);
      const Point other_normal = first.surfels[pair.onto].normal;
      if (dot_product(own_normal, other_normal) < kMinNormalCosine ||
          dot_product(pair.gap, pair.gap) > square(kMaxGap * other.z)) {
        return;
      }
      const Point sum = plus(own_normal, other_normal);
      const Point normal = scaled(sum, rsqrtf(dot_product(sum, sum)));
      const Point in_second = rotated_back(pose, normal);
      auto row = rows.col(count++);
      plane_jacobian(own, in_second, row.data());
      for (int term = 0; term < kTerms; ++term) {
        row[6 + term] = dot_product(in_second, own) * own.z * terms_[pair.from][term] -
                        dot_product(normal, other) * other.z * terms_[pair.onto][term];
      }
      const float distance = row[kLinkUnknowns] = dot_product(normal, pair.gap);
      const float depth = std::max(own.z, other.z);
      row *= rsqrtf(square(depth_noise(depth) + kUnmodelledError * depth) + square(distance / 2));
    });
    return (rows.leftCols(count) * rows.leftCols(count).transpose()).cast<double>();
  }

  /// Adds a link's equations to the lower triangle of the whole system.
  static void add(const PoseEdge& edge, const EdgeResidual& residual,
                  const LinkEquations& equations, Eigen::VectorXd& gradient,
                  std::vector<Eigen::Triplet<double>>& entries) {
    constexpr int kColumns = 12 + kTerms;
    Eigen::MatrixXd jacobian = Eigen::MatrixXd::Zero(kLinkUnknowns, kColumns);
    jacobian.block<6, 6>(0, 0) = Matrix6(residual.d_error_d_first.data());
    jacobian.block<6, 6>(0, 6) = Matrix6(residual.d_error_d_second.data());
    jacobian.bottomRightCorner<kTerms, kTerms>().setIdentity();
    const Eigen::MatrixXd weighted =
        jacobian.transpose() * Eigen::MatrixXd(equations.topRows<kLinkUnknowns>());
    const Eigen::MatrixXd hessian = weighted.leftCols(kLinkUnknowns) * jacobian;
    // The first keyframe is fixed, and its unknowns come out negative.
    const auto unknown_of = [&](int column) {
      if (column >= 12) return static_cast<int>(gradient.size()) - kColumns + column;
      return 6 * ((column < 6 ? edge.first : edge.second) - 1) + column % 6;
    };
    for (int row = 0; row < kColumns; ++row) {
      if (unknown_of(row) < 0) continue;
      gradient[unknown_of(row)] += weighted(row, kLinkUnknowns);
      for (int column = 0; column < kColumns; ++column) {
        if (unknown_of(column) >= 0 && unknown_of(column) <= unknown_of(row) &&
            hessian(row, column) != 0) {
          entries.emplace_back(unknown_of(row), unknown_of(column), hessian(row, column));
        }
      }
    }
  }

  const KeyframeGraph& graph_;
  std::span<const PoseEdge> links_;
  std::vector<Pose> poses_;
  BiasVector bias_ = BiasVector::Zero();
  std::vector<PoseEdge> steps_;
  std::vector<DepthBias::Terms> terms_;  // They are each coarse pixel's.
  std::vector<LinkEquations> equations_;
};

}  // namespace

std::optional<AdjustedKeyframes> self_calibrate(const KeyframeGraph& graph, std::vector<Pose> poses,
                                                std::span<const PoseEdge> links,
                                                ThreadPool& threads,
                                                const std::function<bool()>& should_stop) {
  if (graph.size() < kMinKeyframes) return std::nullopt;
  SelfCalibration calibration(graph, std::move(poses), links);
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    if (should_stop()) return std::nullopt;
    calibration.linearize(threads);
    const Eigen::VectorXd step = calibration.step();
    if (!step.allFinite()) return std::nullopt;
    if (iteration + 1 == kIterations && !calibration.is_supported(step, threads))
      return std::nullopt;
    calibration.apply(step);
  }
  return calibration.result();
}

}  // namespace saccade::detail
