// What became of each frame of a scan.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "commands/scan.hpp"

namespace saccade::cli {

/// Fills a result's counts, times and warnings, and tells the user of frames that went wrong.
/// Consecutive frames with the same trouble share one warning.
class ScanLog {
 public:
  explicit ScanLog(ScanResult& result) : result_(&result) {}

  void warn(const std::string& message);
  void add(const SequenceFrame& frame, const SlamResult& outcome, double milliseconds);
  void add_skipped(const SequenceFrame& frame);
  /// After the last frame: moves every pose to where the loops that were closed put it.
  void correct(Slam& slam);
  /// Call it after the last frame.
  void finish();

  /// The tracked frames' poses.
  [[nodiscard]] const Trajectory& trajectory() const { return trajectory_; }
  /// Every frame's pose, stamped with its index. It is NaN if the frame was not tracked.
  [[nodiscard]] const Trajectory& path() const { return path_; }

 private:
  struct Streak {
    std::string trouble;  ///< Empty for frames that were tracked.
    std::size_t first = 0;
    std::size_t last = 0;
    std::filesystem::path first_path;
  };

  void count_frame(const SequenceFrame& frame, const std::string& trouble,
                   const std::optional<Pose>& pose = std::nullopt);
  void end_streak();

  ScanResult* result_;
  Trajectory trajectory_;
  Trajectory path_;
  struct Anchor {
    std::size_t frame;  ///< In the path.
    int keyframe;
    Pose keyframe_from_camera;
  };
  std::vector<Anchor> anchors_;  ///< For each pose of the trajectory.
  bool warned_of_color_ = false;
  std::vector<double> milliseconds_;
  std::vector<StageTimes> stage_times_;
  Streak streak_;
};

}  // namespace saccade::cli
