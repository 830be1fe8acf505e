#include "slam/backend/surface_terms.hpp"

#include <algorithm>

#include "slam/backend/pose_graph.hpp"
#include "tracking/kernels/point_to_plane.h"

namespace saccade::detail {

SurfaceTerms::SurfaceTerms(const KeyframeGraph& graph, std::span<const PoseEdge> links)
    : graph_(graph), links_(links.begin(), links.end()), equations_(links.size()) {
  const Camera& camera = graph.keyframes[0].view.readings.camera;
  for (int y = 0; y < camera.height; ++y) {
    for (int x = 0; x < camera.width; ++x)
      bias_terms_.push_back(DepthBias::terms_at(x, y, camera.width, camera.height));
  }
}

void SurfaceTerms::linearize(std::span<const Pose> poses, const Calibration& calibration,
                             ThreadPool& threads) {
  const Camera camera = calibration.refocused(graph_.keyframes[0].view.readings.camera);
  const Image<float> field =
      calibration.bias.value_or(DepthBias{}).field(camera.width, camera.height);
  std::vector<CoarseView> views(graph_.size());
  threads.for_each(graph_.size(), [&](int index) {
    const Keyframe& keyframe = graph_.keyframes[index];
    CoarseDepth depth{camera, keyframe.view.readings.metres};
    std::ranges::transform(depth.metres, field, depth.metres.begin(), without_bias);
    views[index] = CoarseView(depth, keyframe.color_motion.readout);
  });
  threads.for_each(static_cast<int>(links_.size()), [&](int index) {
    PoseEdge& link = links_[index];
    link.first_from_second = inverse(poses[link.first]) * poses[link.second];
    equations_[index] = equations_of(views[link.first], views[link.second], link.first_from_second);
  });
}

// The residuals are symmetric point-to-plane distances, under the Cauchy loss.
SurfaceTerms::Equations SurfaceTerms::equations_of(const CoarseView& first,
                                                   const CoarseView& second,
                                                   const Pose& first_from_second) const {
  constexpr float kMinNormalCosine = 0.85F;
  // These two are shares of the depth.
  constexpr float kMaxGap = 0.05F;
  constexpr float kUnmodelledError = 0.002F;
  constexpr int kStride = 2;
  const Rigid pose = to_rigid(first_from_second);
  Eigen::Matrix<float, kUnknowns + 1, Eigen::Dynamic> rows(kUnknowns + 1, second.readings);
  const float noise_scale = noise_scale_of(second.roughness);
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
    // A longer focal length draws each point towards its camera's axis.
    row[6] = normal.x * other.x + normal.y * other.y - in_second.x * own.x - in_second.y * own.y;
    for (int term = 0; term < DepthBias::kTerms; ++term) {
      row[7 + term] = dot_product(in_second, own) * own.z * bias_terms_[pair.from][term] -
                      dot_product(normal, other) * other.z * bias_terms_[pair.onto][term];
    }
    const float distance = row[kUnknowns] = dot_product(normal, pair.gap);
    const float depth = std::max(own.z, other.z);
    row *= rsqrtf(square(noise_scale * depth_noise(depth) + kUnmodelledError * depth) +
                  square(distance / 2));
  });
  return (rows.leftCols(count) * rows.leftCols(count).transpose()).cast<double>();
}

void SurfaceTerms::add_to(ReducedSystem& system,
                          const std::function<bool(int keyframe)>& counts) const {
  for (std::size_t index = 0; index < links_.size(); ++index) {
    const PoseEdge& link = links_[index];
    if (!counts(link.first) || !counts(link.second)) continue;
    const Equations& equations = equations_[index];
    const auto calibration_rows = equations.middleRows<kCalibrationUnknowns>(6);
    system.add_edge(link, edge_residual(link, {}, link.first_from_second),
                    equations.topLeftCorner<6, 6>(), equations.topRightCorner<6, 1>(),
                    calibration_rows.leftCols<6>());
    system.border.rightCols<kCalibrationUnknowns>() +=
        calibration_rows.middleCols<kCalibrationUnknowns>(6);
    system.gradient.tail<kCalibrationUnknowns>() += calibration_rows.col(kUnknowns);
  }
}

}  // namespace saccade::detail
