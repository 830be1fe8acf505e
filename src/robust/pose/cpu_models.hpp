// The pose models' work on many samples or matches, in the CPU's vectors.
#pragma once

#include <array>
#include <vector>

#include "robust/pose/match_table.hpp"

namespace saccade::detail {

using PoseModel = std::array<double, kModelSize>;

inline constexpr int kMaxFreedoms = 7;

/// What is to be solved, by any back end.
struct PoseTask {
  int kind = kEssentialModel;
  MatchColumns matches;
  float threshold = 1;
  std::uint32_t seed = 0;
};

/// The least parallax that counts, in pixels.
inline float min_parallax(const PoseTask& task) { return 2 * task.threshold; }

/// The best of those samples' solutions. Its score is 0 unless it is above `score_to_beat`.
ScoredPose best_of_samples(const PoseTask& task, int first, int end, float score_to_beat);

/// Fills in each match's squared error in pixels, which may be NaN, and returns the MSAC score.
float find_errors(const PoseTask& task, const PoseModel& model, std::vector<float>& errors);

/// Makes the errors NaN of the matches whose rays, with real parallax, meet behind a camera.
/// Returns the MSAC score of the rest.
float void_behind(const PoseTask& task, const Pose& second_from_first, std::vector<float>& errors);

/// Copies the matches whose squared errors are under the square of `radius`.
void keep_within(const MatchColumns& matches, const std::vector<float>& errors, float radius,
                 MatchTable& kept);

/// Cauchy's loss, with that scale, for the errors under the cutoff. Both are in pixels.
struct RobustLoss {
  float cutoff = 0;
  float scale = 0;
};

/// Gauss-Newton's J'WJ, of which the lower triangle is set, and J'Wr.
struct PoseNormalEquations {
  std::array<std::array<double, kMaxFreedoms>, kMaxFreedoms> hessian{};
  std::array<double, kMaxFreedoms> gradient{};
};

/// An epipolar model's parameters add multiples of `directions` to it. Those of an absolute pose
/// are a turn about the world's origin and a shift, both along the camera's axes, and it has none.
PoseNormalEquations linearize_pose(const PoseTask& task, const PoseModel& model,
                                   std::span<const std::array<double, 9>> directions,
                                   RobustLoss loss);

}  // namespace saccade::detail
