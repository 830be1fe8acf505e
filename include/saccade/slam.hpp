// Dense RGB-D SLAM (KinectFusion): tracks each frame against the map, then fuses it.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "saccade/device.hpp"
#include "saccade/geometry.hpp"
#include "saccade/image.hpp"
#include "saccade/tracking.hpp"
#include "saccade/volume.hpp"

namespace saccade {

/// The first four are the volume's; see VolumeOptions.
struct SlamOptions {
  float voxel_size = VolumeOptions{}.voxel_size;
  float min_depth = VolumeOptions{}.min_depth;
  float max_depth = VolumeOptions{}.max_depth;
  std::size_t memory_budget = VolumeOptions{}.memory_budget;
  /// Fills SlamResult::stage_times. A GPU then waits after each stage, which slows the frame.
  bool time_stages = false;
};

struct Frame {
  DepthView depth;
  /// A guess of world_from_camera, from odometry or an IMU, where the search starts. The first
  /// frame's prior places the map in the world; without one, the first camera is the world.
  std::optional<Pose> prior = std::nullopt;
};

/// In milliseconds.
struct StageTimes {
  double preprocess = 0;
  double track = 0;
  double integrate = 0;
  double raycast = 0;
};

struct SlamResult : TrackingResult {
  /// Whether the frame went into the map. Tracked frames do. An under-constrained one does only
  /// if it came with a prior, which then settles the open motion.
  bool fused = false;
  /// Whether new surface was left out because the memory budget is spent.
  bool map_full = false;
  StageTimes stage_times;
};

/// One thread at a time may use it.
class Slam {
 public:
  Slam(const Device& device, const Camera& camera, const SlamOptions& options = {});
  Slam(Slam&& other) noexcept;
  Slam& operator=(Slam&& other) noexcept;
  ~Slam();

  /// Tracks and fuses one frame, which must have the camera's size. A lost frame changes nothing.
  SlamResult process(const Frame& frame);

  /// The map so far, for raycasts and its size.
  [[nodiscard]] TsdfVolume& volume();

  /// The same as volume().mesh().
  [[nodiscard]] Mesh mesh();

  /// Forgets the map and the pose: the next frame is a first frame again.
  void reset();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace saccade
