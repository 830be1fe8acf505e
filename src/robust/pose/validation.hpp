// Whether a pose is more than chance, and whether the matches determine it.
#pragma once

#include <optional>
#include <vector>

#include "robust/cpu_homography.hpp"
#include "robust/pose/cpu_models.hpp"

namespace saccade::detail {

/// A homography between the views' planes z = 1, row by row.
using RayMap = std::array<double, 9>;

/// The rows whose squared errors are under the square of `radius`.
std::vector<int> rows_within(const std::vector<float>& errors, float radius);

/// The a-contrario test of validation.h. Inliers that lie together count once, and those along one
/// line three times. Returns FitReason::none, degenerate or chance_support.
FitReason judge_support(const PoseTask& task, const PoseModel& model,
                        const std::vector<float>& errors);

bool are_mostly_collinear(const PoseTask& task);

/// The homography that most of those rows follow, if there is one.
std::optional<RayMap> find_plane(const PoseTask& task, std::span<const int> rows,
                                 CpuHomography& fitter);

/// Each match's squared distance in pixels from where the map puts it.
std::vector<float> parallax_from(const MatchColumns& matches, const RayMap& map);

/// The number of matches within `threshold` that have the `least` parallax, which is at least twice
/// that. It is 0 if chance would put as many near the epipolar lines.
int count_real_parallax(const std::vector<float>& errors, float threshold,
                        const std::vector<float>& parallax, float least);

}  // namespace saccade::detail
