// Tells whether the poses that a scan was given fit its depth, and if not, what they are likely to
// be instead. Wrong units or a wrong convention otherwise give a wrong mesh without a word.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "saccade/sequence.hpp"
#include "tracking/coarse_view.hpp"

namespace saccade::detail {

/// Call add() for each frame that has a pose, and finish() after the last. One of the calls may
/// give a warning. It looks at a few pairs of frames, and after those costs nothing.
class PoseCheck {
 public:
  PoseCheck(const Camera& camera, ThreadPool& threads) : camera_(camera), threads_(threads) {}

  std::optional<std::string> add(const SequenceFrame& frame, const Pose& world_from_camera);
  std::optional<std::string> finish();

 private:
  struct View {
    CoarseView surface;
    Pose world_from_camera;
  };

  void compare_with_latest();
  std::optional<std::string> judge();

  Camera camera_;
  ThreadPool& threads_;
  std::optional<View> reference_;
  std::optional<std::pair<SequenceFrame, Pose>> latest_;
  int frames_since_ = 0;
  int pairs_ = 0;
  std::vector<float> fits_;  // Each is summed over the pairs, for one reading of the poses.
  float aligned_fit_ = 0;    // It is the same for poses that are found from the depth.
  bool is_done_ = false;
};

}  // namespace saccade::detail
