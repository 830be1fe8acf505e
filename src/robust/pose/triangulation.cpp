#include "robust/pose/triangulation.hpp"

#include <algorithm>

#include "robust/pose/refinement.hpp"

namespace saccade::detail {
namespace {

// The inliers that vote among the four motions, and the most that one vote counts for, in units of
// the least parallax. Distant points cannot tell the translation's sign.
constexpr int kMaxVoters = 48;
constexpr float kMaxVote = 2;

}  // namespace

Triangulator::Triangulator(const Pose& second_from_first) {
  const auto row = [](const double* at) {
    return point(static_cast<float>(at[0]), static_cast<float>(at[1]), static_cast<float>(at[2]));
  };
  const auto& [rotation, translation] = second_from_first;
  motion_ = {row(rotation.data()), row(&rotation[3]), row(&rotation[6]), row(translation.data())};
  centre_ = moved_back(motion_, point(0, 0, 0));
}

Triangulator::Meeting Triangulator::meet(const MatchColumns& matches, int row) const {
  const Point first = point(matches.at(row, 0), matches.at(row, 1), 1);
  const Point second = rotated_back(motion_, point(matches.at(row, 3), matches.at(row, 4), 1));
  const Point normal = cross_product(first, second);
  const float area = dot_product(normal, normal);
  const float first_depth = dot_product(cross_product(centre_, second), normal) / area;
  const float second_depth = dot_product(cross_product(centre_, first), normal) / area;
  return {
      scaled(plus(plus(scaled(first, first_depth), scaled(second, second_depth)), centre_), 0.5F),
      std::sqrt(area / (dot_product(first, first) * matches.at(row, 5))),
      first_depth > 0 && second_depth > 0, first_depth < 0 && second_depth < 0};
}

Pose choose_motion(const PoseTask& task, const PoseModel& essential,
                   const std::vector<float>& errors) {
  const std::array<Pose, 4> motions = motions_of(essential);
  std::array<float, 4> votes{};
  // The motions come in pairs with opposite translations, whose depths are opposite too.
  const std::array triangulators{Triangulator(motions[0]), Triangulator(motions[2])};
  for (int row = 0, voters = 0; row < task.matches.count && voters < kMaxVoters; ++row) {
    const bool is_inlier = errors[row] < square(task.threshold);
    if (!is_inlier) continue;
    ++voters;
    for (int pair = 0; pair < 2; ++pair) {
      const Triangulator::Meeting meeting = triangulators[pair].meet(task.matches, row);
      const float vote = std::min(meeting.parallax / min_parallax(task), kMaxVote);
      votes[2 * pair] += meeting.is_in_front ? vote : 0;
      votes[2 * pair + 1] += meeting.is_behind ? vote : 0;
    }
  }
  return motions[std::ranges::max_element(votes) - votes.begin()];
}

}  // namespace saccade::detail
