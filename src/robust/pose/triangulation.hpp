// Where matched rays meet, and the motion that has them meet in front of both cameras.
#pragma once

#include <vector>

#include "robust/pose/cpu_models.hpp"
#include "runtime/dialect/geometry.h"

namespace saccade::detail {

class Triangulator {
 public:
  struct Meeting {
    Point place;       ///< It is midway between the rays, in the first camera's frame.
    float parallax;    ///< Their angle, in pixels.
    bool is_in_front;  ///< It and the next are for both cameras.
    bool is_behind;
  };

  explicit Triangulator(const Pose& second_from_first);

  [[nodiscard]] Meeting meet(const MatchColumns& matches, int row) const;

 private:
  Rigid motion_{};
  Point centre_{};  ///< The second camera's.
};

/// Of an essential matrix's four motions, the one that has its inliers in front (cheirality).
/// `errors` are those of the task's matches.
Pose choose_motion(const PoseTask& task, const PoseModel& essential,
                   const std::vector<float>& errors);

}  // namespace saccade::detail
