// The pose models' algebra in double, on the host.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "robust/pose/cpu_models.hpp"

namespace saccade::detail {

/// Takes one Gauss-Newton step on all of the task's matches, from the nearest true model. Returns
/// by how much it expects to lower the sum of squares.
double refine_once(const PoseTask& task, RobustLoss loss, PoseModel& model);

/// The four motions that an essential matrix allows.
std::array<Pose, 4> motions_of(const PoseModel& essential);

/// The rotation that best takes the first view's rays to the second's, in those rows.
std::array<double, 9> fit_rotation(const MatchColumns& matches, std::span<const int> rows);

/// If the world's points lie in a plane: the other pose from which, at a distance, they look the
/// same.
std::optional<PoseModel> mirrored_pose(const MatchColumns& matches, const PoseModel& model);

}  // namespace saccade::detail
