// A whole run of SLAM over a recording, as `saccade slam` does it: reading, checking the depth's
// units, tracking, correcting the poses, scoring and writing.
#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "saccade/device.hpp"
#include "saccade/geometry.hpp"
#include "saccade/sequence.hpp"
#include "saccade/slam.hpp"
#include "saccade/trajectory.hpp"
#include "saccade/volume.hpp"

namespace saccade {

/// The callbacks run on the caller's thread, and what they throw passes through the scan.
struct ScanOptions {
  /// This folder is made, and gets trajectory.txt, mesh.ply, preview.png and frames.csv. Without
  /// it, the results are only returned.
  std::optional<std::filesystem::path> output = std::nullopt;
  /// These set the map's resolution and size, and how frames are tracked.
  SlamOptions slam{};
  /// These say how the recording is read. The scan sets their `color` and `device` itself.
  SequenceOptions sequence{};
  /// Nearer readings are ignored, in metres; it replaces `slam.min_depth`. Giving it, or lowering
  /// that, also says that the scene is really that near, so the depth's units are not doubted.
  std::optional<float> min_depth = std::nullopt;
  /// Farther readings are ignored, in metres; it replaces `slam.max_depth`. Giving either also says
  /// that a scene beyond it is cut off on purpose.
  std::optional<float> max_depth = std::nullopt;
  /// If false, the recording's colour is not read: the mesh has none, places are known by their
  /// shape alone, and only the final pass closes loops.
  bool color = true;
  /// Set it to false if the colour does not line up with depth, so that it does not move the
  /// tracker. If true, the recording's layout decides.
  bool color_is_registered = true;
  /// Frames are fused with these poses and are not tracked. It names a trajectory file, a bag's
  /// topic, or a recording's folder for its ground truth. Frames with no pose within 0.02 s are
  /// skipped.
  std::optional<std::filesystem::path> poses = std::nullopt;
  /// The trajectory is scored against these poses, not the recording's own. It is given as `poses`.
  std::optional<std::filesystem::path> truth = std::nullopt;
  /// The scan goes on from this saved map, at the map's voxel size. It excludes `poses`.
  std::optional<std::filesystem::path> load_map = std::nullopt;
  /// The map is saved to this file at the end, which may be the one loaded. It excludes `poses`.
  std::optional<std::filesystem::path> save_map = std::nullopt;
  /// A robot's or a phone's poses of the camera, given as `poses`. Their steps guide the tracker,
  /// and place the frames that it cannot. It replaces the recording's own odometry.
  std::optional<std::filesystem::path> odometry = std::nullopt;
  /// If false, the recording's own odometry is ignored.
  bool use_odometry = true;
  /// Whether a final pass adjusts all poses together, and fuses every frame again. There is none
  /// for a loaded map, a scan that was stopped, or without `slam.close_loops`. A pipe's frames are
  /// kept for it, compressed, within the memory budget.
  bool refine = true;

  /// It is told each of ScanResult::warnings as it arises.
  std::function<void(const std::string&)> on_warning = nullptr;
  /// It is asked before each frame of each pass, and ten times a second while a pipe is silent.
  /// True ends the frames, and the work so far is kept.
  std::function<bool()> should_stop = nullptr;
  /// It is asked once a frame has been read. True skips that frame, as a live system that has
  /// fallen behind would.
  std::function<bool(const SequenceFrame&)> should_skip = nullptr;

  /// On CUDA, a stereo recording's depth stays in the GPU's memory. Set this to have each
  /// ScanStep's in the host's.
  bool depth_on_host = false;

  /// This NumPy file gets the DistanceField of ScanResult::occupancy, indexed by z, y and x.
  std::optional<std::filesystem::path> distance_field = std::nullopt;
  /// This YAML file, and a PGM beside it, get a level 2D map as Nav2's map server reads it.
  std::optional<std::filesystem::path> occupancy = std::nullopt;
  /// What is within this band above the floor is an obstacle on that map. It is in metres, with the
  /// lesser first, and should reach the robot's height.
  std::array<float, 2> obstacle_heights{0.1F, 1.5F};
  /// This GLB file gets a simplified mesh with a texture, the right way up. It needs colour.
  std::optional<std::filesystem::path> textured = std::nullopt;
  /// That mesh has at most this many triangles, from 100 to 2,000,000. It has fewer if they stay
  /// within a third of a voxel of the surface.
  int max_triangles = 200'000;
};

/// One frame of a scan, and the scan's progress.
struct ScanStep {
  SequenceFrame frame;
  /// Its pose is the one known so far. Later corrections reach only ScanResult::trajectory, which
  /// also gains the lost frames whose segment is joined.
  SlamResult result;
  std::size_t frames_done = 0;   ///< This frame is counted.
  std::size_t frames_total = 0;  ///< It is 0 for a pipe, which does not tell.
};

/// Each is in seconds, by the wall clock.
struct ScanSeconds {
  double start = 0;   ///< It covers opening the recording and setting the job up.
  double frames = 0;  ///< It runs from the first frame's reading to the last one's corrected pose.
  double save = 0;    ///< It covers meshing, drawing and writing.
  double refine = 0;  ///< It covers the final pass.
};

/// What was mapped after the camera was lost, and could not be joined to the rest. It has a world
/// of its own.
struct ScanSegment {
  Trajectory trajectory;
  Mesh mesh;
};

/// If no frame was tracked, the trajectory and the mesh are empty, the warnings say why, and
/// nothing is written, so that earlier results stay.
struct ScanResult {
  /// It has the tracked frames' poses, corrected by all the loops that were closed.
  Trajectory trajectory;
  /// It has a pose for every frame, stamped with the frame's index, as write_trajectory_log()
  /// takes them. The pose is NaN if the frame was not tracked.
  Trajectory frame_poses;
  Mesh mesh;
  /// Each is a sentence for the user about something doubtful or left out.
  std::vector<std::string> warnings;
  Trajectory truth;  ///< It is empty if there is no ground truth.
  /// It is the trajectory's error against the truth, if at least two poses pair up.
  std::optional<TrajectoryError> ate;

  std::string layout;     ///< It is Sequence::layout().
  Camera camera;          ///< The frames were taken to come from this camera.
  float depth_scale = 0;  ///< The frames were taken to have this many units in a metre.
  std::optional<SequenceColor> color;  ///< It is empty if no colour was used.

  std::size_t frames = 0;   ///< It is the sum of the next four.
  std::size_t tracked = 0;  ///< With ScanOptions::poses, it counts the frames that were fused.
  std::size_t under_constrained = 0;
  std::size_t lost = 0;
  /// It counts frames with no known pose, and those that the tracking rate or the caller skipped.
  std::size_t skipped = 0;
  std::size_t relocalized = 0;  ///< It counts the frames at which a lost camera was found again.
  std::size_t loops_closed = 0;

  std::size_t map_bytes = 0;  ///< It is TsdfVolume::memory_used() at the end.
  bool map_full = false;      ///< Whether surface was left out because the budget was spent.
  bool stopped = false;       ///< Whether the scan ended before the recording did.
  bool written = false;       ///< Whether the output folder got its files.

  double milliseconds = 0;  ///< It is the median frame's time, without reading.
  StageTimes stage_times;   ///< They are the medians, with SlamOptions::time_stages.
  ScanSeconds seconds;

  /// These stay apart from `trajectory` and `mesh`, and their frames are counted as lost. The
  /// output folder has them in segment-1, segment-2 and so on.
  std::vector<ScanSegment> segments;
  bool refined = false;  ///< Whether the final pass ran to its end.
  /// Whether that pass found a smooth error in the sensor's depth, and took it out.
  bool removed_depth_bias = false;
  std::string loop_closure;  ///< It is "on", or a phrase that says why no loop could be closed.
  /// The unit vector against gravity, in the trajectory's world, if the recording knows it.
  std::optional<Vec3> up;
  /// The camera that the final pass used in place of `camera`, if the frames showed its focal
  /// length to be wrong.
  std::optional<Camera> refined_camera;
  /// Add this to a vertex to get its place in the trajectory's world, in metres. It is 0 unless
  /// ScanOptions::poses are so far from their origin, as a map's are, that floats would be coarse.
  std::array<double, 3> mesh_offset{};
  /// These were in force. A stereo recording's range, voxels and noise follow from its rig.
  SlamOptions slam{};
  /// The grid whose distances went into ScanOptions::distance_field, in the mesh's frame.
  std::optional<OccupancyGrid> occupancy;
  /// It takes points from the trajectory's world to the frame of ScanOptions::occupancy, whose z is
  /// the height above the floor, and is given with that option or ScanOptions::textured.
  std::optional<Pose> floor_from_world;
};

/// A scan that the caller drives frame by frame, to watch the map grow. Call next() until it gives
/// nothing, or for as long as you like, and then finish(). One thread at a time may use it.
class Scanner {
 public:
  /// Opens the recording, as open_sequence() does, and proves that the outputs can be written.
  Scanner(const Device& device, const std::filesystem::path& path, const ScanOptions& options = {});
  Scanner(Scanner&& other) noexcept;
  Scanner& operator=(Scanner&& other) noexcept;
  ~Scanner();

  /// Reads, tracks and fuses one frame. It throws BadFile for a frame that cannot be read, and
  /// InvalidArgument if the depth's units look wrong. After any exception it gives no more frames,
  /// and finish() still saves the work so far.
  std::optional<ScanStep> next();

  /// Runs the final pass, scores the poses, makes the mesh and writes the files. If one output
  /// fails, the map is still saved before it throws. A second call only returns the result.
  const ScanResult& finish();

  /// Before finish(), it has how the recording is read, and the counts and warnings so far.
  [[nodiscard]] const ScanResult& result() const&;
  /// Hands the result over without copying its mesh.
  [[nodiscard]] ScanResult result() &&;
  /// The map so far.
  [[nodiscard]] TsdfVolume& volume();
  /// What tracks the frames, for its renders; do not give it frames or reset it. It throws
  /// InvalidArgument with ScanOptions::poses, which leaves nothing to track.
  [[nodiscard]] Slam& slam();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

/// Runs a Scanner to the end, and calls `on_frame` after each frame. If a frame or a callback
/// throws, the work so far is written before the exception is passed on.
ScanResult scan(const Device& device, const std::filesystem::path& path,
                const ScanOptions& options = {},
                const std::function<void(const ScanStep&)>& on_frame = nullptr);

}  // namespace saccade
