// Dense RGB-D SLAM (KinectFusion): tracks each frame against the map, then fuses it.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>

#include "saccade/color.hpp"
#include "saccade/device.hpp"
#include "saccade/frame.hpp"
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

  // See VolumeOptions.
  float truncation = VolumeOptions{}.truncation;
  std::optional<Box> bounds = std::nullopt;

  // See TrackerOptions. Whatever the ratio, every pixel is fused.
  int compute_size_ratio = TrackerOptions{}.compute_size_ratio;
  std::array<int, 5> pyramid_iterations = TrackerOptions{}.pyramid_iterations;
  std::optional<float> icp_threshold = std::nullopt;
  bool bilateral_filter = TrackerOptions{}.bilateral_filter;
  std::array<int, 2> reduction_shape = TrackerOptions{}.reduction_shape;

  /// The first frame's world_from_camera, unless it has a prior.
  Pose initial_pose{};
  /// Of each so many frames, the first is tracked and the rest are skipped.
  int tracking_rate = 1;
  /// Of each so many frames, the first that is tracked is fused.
  int integration_rate = 1;
  /// Of each so many frames, render_model() draws the first.
  int rendering_rate = 1;

  /// Whether the map and the poses are corrected when the camera returns to a place. It takes
  /// colour.
  bool close_loops = true;
};

/// KFusion's world is a box that starts at the origin.
struct KFusionBox {
  Vec3 size{2, 2, 2};  ///< In metres.
  /// Voxels along each side. They are cubes, as fine as the finest of the three asks for.
  std::array<int, 3> resolution{256, 256, 256};
  Vec3 initial_position{0.5F, 0.5F, 0};  ///< Of the first camera, in shares of the size.
};

/// The settings of SLAMBench's KFusion, at their defaults.
SlamOptions kfusion_options(const KFusionBox& box = {});

/// KFusion's picture of a frame in host memory: hues from red at `min_depth` to violet at
/// `max_depth`, white for nearer readings and holes, and black for farther ones.
Image<Rgb> render_depth(const DepthView& depth, float min_depth = 0.4F, float max_depth = 4.0F);

/// In milliseconds.
struct StageTimes {
  double preprocess = 0;
  double track = 0;
  double integrate = 0;
  double raycast = 0;
};

struct SlamResult : TrackingResult {
  /// Whether the frame went into the map. Tracked frames do, at the integration rate. An
  /// under-constrained one does only if it came with a prior, which then settles the open motion.
  bool fused = false;
  /// Whether new surface was left out because the memory budget is spent.
  bool map_full = false;
  StageTimes stage_times;
  /// Whether the tracker had lost the camera, and the frame's colour found it again.
  bool relocalized = false;
  /// Whether the map was corrected just before this frame, which outdates all earlier poses.
  bool closed_loop = false;
  // What Slam::corrected_pose() goes by. The keyframe is -1 if the map had none.
  int keyframe = -1;
  Pose keyframe_from_camera;
};

namespace detail {
struct SavedMap;
}

/// One thread at a time may use it.
class Slam {
 public:
  Slam(const Device& device, const Camera& camera, const SlamOptions& options = {});
  Slam(Slam&& other) noexcept;
  Slam& operator=(Slam&& other) noexcept;
  ~Slam();

  /// Tracks and fuses one frame, which must have the camera's size. A lost frame changes nothing.
  SlamResult process(const Frame& frame);

  /// Where an earlier frame is in the map as it stands, after the loops that were closed since.
  [[nodiscard]] Pose corrected_pose(const SlamResult& result) const;

  /// Closing a loop is spread over the frames that follow. After the last frame, this completes it.
  /// Returns whether there was one to complete.
  bool finish();

  /// The map so far, for raycasts and its size.
  [[nodiscard]] TsdfVolume& volume();

  /// The same as volume().mesh().
  [[nodiscard]] Mesh mesh();

  /// volume().render() with the frames' camera, by default from its present pose. Empty if the
  /// rendering rate passes over the last frame.
  [[nodiscard]] std::optional<Image<Rgb>> render_model(
      const std::optional<Pose>& viewpoint = std::nullopt,
      const std::optional<Vec3>& light = std::nullopt);

  /// What became of each pixel of the last frame that was not skipped, at the size it was tracked
  /// at: grey if it was paired, black with no input, red outside the model's image, green with no
  /// model, blue if too far from the model, and yellow with the wrong normal.
  [[nodiscard]] Image<Rgb> render_tracking();

  /// Forgets the map and the pose: the next frame is a first frame again.
  void reset();

 private:
  friend struct detail::SavedMap;
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace saccade
