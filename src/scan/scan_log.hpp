// What became of each frame of a scan.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "saccade/scan.hpp"

namespace saccade::detail {

/// Fills a result's poses, counts, times and warnings. Consecutive frames with the same trouble
/// share one warning. Add each frame, then call correct() if they were tracked, and then finish().
class ScanLog {
 public:
  using Warn = std::function<void(const std::string&)>;

  /// `on_warning` may be empty.
  ScanLog(ScanResult& result, Warn on_warning)
      : result_(&result), on_warning_(std::move(on_warning)) {}

  void warn(const std::string& message);
  void add(const SequenceFrame& frame, const SlamResult& outcome, double milliseconds);
  void add_without_pose(const SequenceFrame& frame);
  /// Moves every pose to where the loops that were closed put it.
  void correct(Slam& slam);
  void finish();

 private:
  struct Streak {
    std::string trouble;  ///< Empty for frames that were tracked.
    std::size_t first = 0;
    std::size_t last = 0;
    std::filesystem::path first_path;
  };

  void count_frame(const SequenceFrame& frame, const std::string& trouble,
                   const std::optional<Pose>& pose = std::nullopt);
  void warn_of(const Streak& streak);

  ScanResult* result_;
  Warn on_warning_;
  struct Anchor {
    std::size_t frame;  ///< It indexes ScanResult::frame_poses.
    int keyframe;
    Pose keyframe_from_camera;
  };
  std::vector<Anchor> anchors_;  ///< There is one for each pose of the trajectory.
  bool warned_of_color_ = false;
  std::vector<double> milliseconds_;
  std::vector<StageTimes> stage_times_;
  Streak streak_;
};

}  // namespace saccade::detail
