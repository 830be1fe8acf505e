// One run over a recording, from its frames to the files in the output folder.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "commands/kfusion_extras.hpp"
#include "commands/scan_files.hpp"
#include "common/failure.hpp"
#include "saccade/sequence.hpp"
#include "saccade/slam.hpp"
#include "saccade/trajectory.hpp"

namespace saccade::cli {

inline constexpr std::size_t kMegabyte = std::size_t{1} << 20U;

struct ScanRequest {
  std::filesystem::path recording;
  std::filesystem::path output;
  /// Known poses to fuse with, in place of tracking: a trajectory file, or a recording's folder.
  std::optional<std::filesystem::path> poses;
  SequenceOptions sequence;
  ExtrasRequest extras;
  std::optional<float> min_depth;
  std::optional<float> max_depth;
  SlamOptions slam;  ///< Its depth range gives way to the two above.
  /// Replaces the recording's ground truth, and is given as `poses` is.
  std::optional<std::filesystem::path> truth;
  ScanExports exports;
  bool print_poses = false;  ///< Each frame's, on stdout, as soon as it is known.
  bool ignore_color = false;
  bool color_is_unregistered = false;  ///< Whatever the layout implies.
  std::filesystem::path loaded_map;    ///< To go on from.
  std::filesystem::path saved_map;
  bool saves_on_interrupt = true;  ///< If so, signals stay deferred after the run.
};

/// By the wall clock.
struct ScanSeconds {
  double start = 0;   ///< Opening the recording and setting the job up.
  double frames = 0;  ///< From the first frame's reading to the last one's pose.
  double save = 0;    ///< Meshing, drawing and writing.
};

struct ScanResult {
  std::string layout;
  Camera camera;
  float depth_scale = 0;
  std::optional<SequenceColor> color;

  std::size_t frames = 0;  ///< The sum of the next four.
  std::size_t tracked = 0;
  std::size_t under_constrained = 0;
  std::size_t lost = 0;
  std::size_t skipped = 0;  ///< For want of a known pose, or by the tracking rate or the clock.

  std::size_t relocalized = 0;
  std::size_t loops_closed = 0;

  double milliseconds = 0;  ///< The median frame's, as are the stages'.
  StageTimes stage_times;
  ScanSeconds seconds;

  std::size_t map_bytes = 0;
  bool map_full = false;
  bool written = false;
  std::size_t vertices = 0;
  std::size_t triangles = 0;

  std::optional<TrajectoryError> error_against_truth;
  std::size_t true_poses_skipped = 0;  ///< Those that are not finite.

  std::vector<std::string> warnings;  ///< They have been printed already.
  std::optional<Failure> failure;

  /// With reading and decoding.
  [[nodiscard]] double frames_per_second() const {
    return frames > 0 ? frames / seconds.frames : 0;
  }
};

/// Throws if the run cannot start. Once it has, a bad frame or an interrupt ends it early, as the
/// result's failure, and what there is gets written. With no frame tracked, nothing is.
ScanResult scan(const Device& device, const ScanRequest& request);

}  // namespace saccade::cli
