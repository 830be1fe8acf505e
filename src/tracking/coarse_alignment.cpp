#include "tracking/coarse_alignment.hpp"

#include <algorithm>
#include <cmath>

#include "tracking/kernels/point_to_plane.h"

namespace saccade::detail {
namespace {

using Triangle = std::array<float, kTriangleSize>;

/// In metres: how far two views of one surface can differ, by noise, bias and a pose's small error.
float surface_tolerance(float depth, float noise_scale) {
  return 0.015F + 0.015F * depth + 2 * noise_scale * depth_noise(depth);
}

/// The greatest r from `least` to 1 for which a - r b is positive definite, to within 4%; 0 if
/// none.
float least_generalized_eigenvalue(const float* a, const float* b, float least) {
  const auto holds = [&](float ratio) {
    Triangle matrix;
    for (int i = 0; i < kTriangleSize; ++i) matrix[i] = a[i] - ratio * b[i];
    return factor_cholesky(matrix.data());
  };
  if (!holds(least)) return 0;
  float low = least;
  float high = 1;
  for (int step = 0; step < 9; ++step) {
    const float middle = std::sqrt(low * high);
    (holds(middle) ? low : high) = middle;
  }
  return low;
}

/// The normal equations of one iteration, in the second camera's frame.
struct NormalEquations {
  void add(Point at, Point direction, float residual, float weight) {
    float row[6];
    plane_jacobian(at, direction, row);
    add_outer_product(row, weight, hessian.data());
    add_multiple(row, weight * residual, gradient.data());
  }

  Triangle hessian{};
  std::array<float, 6> gradient{};
};

// A whole view counts as this many independent readings, as most of their error is shared.
constexpr float kIndependentReadings = 200;
// The same for a pair of views' keypoints.
constexpr float kIndependentKeypoints = 8.0F;
// A keypoint's standard deviation across its ray, in radians.
constexpr float kKeypointNoise = 0.004F;
// The depth's bias, as a share of it.
constexpr float kDepthBias = 0.003F;

float cauchy_weight(float squared_sigmas) { return 1 / (1 + squared_sigmas / 4); }

void add_surfels(const CoarseView& first, const CoarseView& second, const Rigid& pose, float gate,
                 int stride, NormalEquations& equations) {
  constexpr float kMinNormalCosine = 0.7F;
  const float noise_scale = noise_scale_of(std::max(first.roughness, second.roughness));
  const float share =
      kIndependentReadings * stride * stride / static_cast<float>(second.surfels.size());
  for_each_projection(first, second, pose, stride, [&](const SurfelPair& pair) {
    const auto& [from, index, there, gap] = pair;
    const Point own = second.points[from];
    const Point normal = rotated_back(pose, first.surfels[index].normal);
    const float distance = dot_product(first.surfels[index].normal, gap);
    const float width = gate + surface_tolerance(own.z, noise_scale);
    if (std::abs(distance) > width || dot_product(gap, gap) > square(2 * width) ||
        dot_product(normal, second.surfels[from].normal) < kMinNormalCosine) {
      return;
    }
    const float variance =
        square(noise_scale * depth_noise(own.z) + kDepthBias * own.z) + square(gate / 2);
    equations.add(own, normal, distance,
                  share * cauchy_weight(square(distance) / variance) / variance);
  });
}

// A keypoint is far surer across its ray than along it, where it often lies on a silhouette.
void add_keypoints(std::span<const PointMatch> matches, const Rigid& pose, float gate,
                   float noise_scale, NormalEquations& equations) {
  const float share = std::min(kIndependentKeypoints / static_cast<float>(matches.size()), 1.0F);
  for (const auto& [in_first, in_second, keypoints] : matches) {
    const Point own = to_point(in_second);
    const Point gap = minus(own, moved_back(pose, to_point(in_first)));
    const Point along = scaled(own, rsqrtf(dot_product(own, own)));
    const Point across = scaled(point(own.z, 0, -own.x), rsqrtf(square(own.z) + square(own.x)));
    const std::array directions{across, cross_product(along, across), along};
    const float lateral = square(kKeypointNoise * own.z) + square(gate / 2);
    const std::array variances{lateral, lateral,
                               lateral + square(surface_tolerance(own.z, noise_scale) / 2)};
    float squared_sigmas = 0;
    for (int axis = 0; axis < 3; ++axis)
      squared_sigmas += square(dot_product(directions[axis], gap)) / variances[axis];
    for (int axis = 0; axis < 3; ++axis) {
      equations.add(own, directions[axis], dot_product(directions[axis], gap),
                    share * cauchy_weight(squared_sigmas) / variances[axis]);
    }
  }
}

/// Poses around `guess`: turns on the spot, orbits of the scene, and steps along each axis.
std::vector<Pose> poses_around(const Pose& guess, float range) {
  // In view_distance()'s radians. ICP converges from about half of it.
  constexpr float kStep = 0.2F;
  std::vector<Pose> poses;
  for (const float sign : {-kStep, kStep}) {
    const float shift = sign * range;
    for (const Twist& twist : {Twist{{}, {sign, 0, 0}},
                               {{}, {0, sign, 0}},
                               {{}, {0, 2 * sign, 0}},
                               {{}, {0, 0, sign}},
                               {{0, shift, 0}, {sign, 0, 0}},
                               {{-shift, 0, 0}, {0, sign, 0}},
                               {{shift, 0, 0}, {}},
                               {{0, shift, 0}, {}},
                               {{0, 0, shift}, {}}}) {
      poses.push_back(guess * to_pose(cayley_map(twist)));
    }
  }
  return poses;
}

}  // namespace

Evidence compare_views(const CoarseView& first, const CoarseView& second,
                       const Pose& first_from_second) {
  // The sums are in the second camera's frame, and laid out as the degeneracy check's.
  std::array<float, kSumCount> agreeing{};
  std::array<float, kSumCount> conflicting{};
  const Rigid pose = to_rigid(first_from_second);
  const float noise_scale = noise_scale_of(std::max(first.roughness, second.roughness));
  for_each_projection(first, second, pose, 1, [&](const SurfelPair& pair) {
    const auto& [from, index, there, gap] = pair;
    const Point own = second.points[from];
    const Point normal = second.surfels[from].normal;
    const float tolerance = surface_tolerance(std::max(own.z, there.z), noise_scale);
    if (there.z < first.free_depths[index] - tolerance) {
      add_degeneracy_terms(own, normal, conflicting.data());
    } else if (std::abs(dot_product(first.surfels[index].normal, gap)) < tolerance &&
               dot_product(gap, gap) < square(3 * tolerance)) {
      add_degeneracy_terms(own, normal, agreeing.data());
    }
  });
  const Rigid back = to_rigid(inverse(first_from_second));
  for_each_projection(second, first, back, 1, [&](const SurfelPair& pair) {
    const auto& [from, index, there, gap] = pair;
    const Surfel& own = first.surfels[from];
    if (there.z <
        second.free_depths[index] - surface_tolerance(std::max(own.depth, there.z), noise_scale)) {
      add_degeneracy_terms(there, rotated(back, own.normal), conflicting.data());
    }
  });
  const float agreed = agreeing[kSumPointCount];
  const float conflicted = conflicting[kSumPointCount];
  const float contradicted = conflicted / static_cast<float>(std::max(second.readings, 1));
  if (agreed == 0) return {.contradicted = contradicted};

  Triangle displacement;
  displacement_matrix(agreeing.data(), displacement.data());
  // Without this, a few surfels would decide on a motion that nothing constrains.
  constexpr float kUnconstrained = 0.005F;
  Triangle support;
  Triangle total;
  for (int i = 0; i < kTriangleSize; ++i) {
    support[i] = agreeing[i] + kUnconstrained * displacement[i];
    total[i] = support[i] + conflicting[i];
  }
  return {.overlap = agreed / static_cast<float>(second.readings),
          .conflict = conflicted / (agreed + conflicted),
          .worst_conflict = 1 - least_generalized_eigenvalue(support.data(), total.data(), 0.01F),
          .constraint = least_generalized_eigenvalue(agreeing.data(), displacement.data(), 1e-4F),
          .contradicted = contradicted};
}

CoarseAlignment align_views(const CoarseView& first, const CoarseView& second, const Pose& guess,
                            const AlignmentSchedule& schedule,
                            std::span<const PointMatch> matches) {
  // Levenberg damping, as a share of the total weight, keeps unconstrained motions near the guess.
  constexpr float kViewDamping = 1e-3F;
  constexpr float kGateDecay = 0.7F;
  Rigid pose = to_rigid(guess);
  NormalEquations equations;
  float gate = schedule.first_gate * second.range;
  for (int iteration = 0; iteration < schedule.iterations; ++iteration, gate *= kGateDecay) {
    const float width = iteration + 1 < schedule.iterations ? gate : 0;
    equations = {};
    add_surfels(first, second, pose, width, schedule.stride, equations);
    add_keypoints(matches, pose, width, noise_scale_of(second.roughness), equations);
    Triangle factor = equations.hessian;
    std::array<float, 6> step = equations.gradient;
    const float damping = kViewDamping * total_weight(equations.hessian.data());
    for (int row = 0; row < 6; ++row)
      factor[triangle_index(row, row)] += damping * (row < 3 ? 1 : square(second.range));
    if (!factor_cholesky(factor.data())) break;
    solve_factored(factor.data(), step.data());
    pose = composed(pose,
                    cayley_map({{-step[0], -step[1], -step[2]}, {-step[3], -step[4], -step[5]}}));
  }
  CoarseAlignment alignment{to_pose(pose)};
  for (int at = 0; at < 36; ++at) {
    alignment.information[at] =
        equations.hessian[triangle_index(std::max(at / 6, at % 6), std::min(at / 6, at % 6))];
  }
  return alignment;
}

std::vector<PoseHypothesis> search_poses(ThreadPool& threads, const CoarseView& first,
                                         const CoarseView& second, std::span<const Pose> starts) {
  // One surfel in free space outweighs this many that agree.
  constexpr float kConflictCost = 5;
  // The overlap that a radian of view_distance() from the guess costs.
  constexpr float kDistanceCost = 0.3F;
  // Nearer results lie in one valley of the cost, and the tracker takes either to the same pose.
  constexpr double kDistinctRadians = 0.08;
  std::vector<Pose> poses(starts.begin(), starts.end());
  std::ranges::copy(poses_around(starts.front(), second.range), std::back_inserter(poses));
  std::vector<PoseHypothesis> found(poses.size());
  threads.for_each(static_cast<int>(poses.size()), [&](int index) {
    const Pose pose = align_views(first, second, poses[index], {.stride = 2}).first_from_second;
    const Evidence evidence = compare_views(first, second, pose);
    const double distance = view_distance(inverse(starts.front()) * pose, second.range);
    found[index] = {pose, evidence,
                    evidence.overlap * (1 - kConflictCost * evidence.conflict) -
                        kDistanceCost * static_cast<float>(distance)};
  });
  std::stable_sort(found.begin(), found.end(),
                   [](const auto& a, const auto& b) { return a.score > b.score; });
  std::vector<PoseHypothesis> distinct;
  for (const PoseHypothesis& next : found) {
    const auto is_same = [&](const PoseHypothesis& kept) {
      return view_distance(inverse(kept.first_from_second) * next.first_from_second, second.range) <
             kDistinctRadians;
    };
    if (next.evidence.overlap > 0 && std::ranges::none_of(distinct, is_same))
      distinct.push_back(next);
  }
  return distinct;
}

double view_distance(const Pose& first_from_second, float range) {
  const auto& [rotation, shift] = first_from_second;
  const double cosine = (rotation[0] + rotation[4] + rotation[8] - 1) / 2;
  return std::hypot(std::acos(std::clamp(cosine, -1.0, 1.0)),
                    std::hypot(shift[0], shift[1], shift[2]) / range);
}

}  // namespace saccade::detail
