// Dense RGB-D SLAM (KinectFusion): tracks each frame against the map, then fuses it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "saccade/color.hpp"
#include "saccade/device.hpp"
#include "saccade/frame.hpp"
#include "saccade/geometry.hpp"
#include "saccade/image.hpp"
#include "saccade/tracking.hpp"
#include "saccade/volume.hpp"

namespace saccade {

/// The options of the TSDF volume, of the tracker, and of the loop that joins them.
struct SlamOptions {
  /// A voxel's side in metres, from 0.001 to 1. Halving it resolves finer detail, and takes about
  /// four times the memory and time.
  float voxel_size = VolumeOptions{}.voxel_size;
  /// Readings nearer than this are neither tracked nor fused. It is in metres, from 0 to below
  /// `max_depth`. Raise it to leave out what moves with the camera, such as a robot's arm.
  float min_depth = VolumeOptions{}.min_depth;
  /// Readings farther than this are neither tracked nor fused, and rays end there. It is in metres,
  /// above `min_depth`. Raising it maps more of a large room, from noisier readings, and takes more
  /// time and memory. The view at this depth may be up to 4,064 voxels across.
  float max_depth = VolumeOptions{}.max_depth;
  /// The most bytes that the voxels may take, from 2 KiB to 8 GiB. Only what the surface needs is
  /// allocated. Their colour may take as many again, and so may the keyframes. A full map takes no
  /// new surface, but is still tracked against and refined. In a scan, all of these share it.
  std::size_t memory_budget = VolumeOptions{}.memory_budget;
  /// Fills SlamResult::stage_times. A GPU then waits after each stage, which slows the frame.
  bool time_stages = false;

  /// The TSDF's truncation distance (KinectFusion's mu) in metres, which must come to 1 to 128
  /// voxels. Under 2 voxels it leaves holes; a wider band absorbs more noise, but costs memory and
  /// rounds corners. 0 gives each reading 3 voxels plus its noise, and at most 8.
  float truncation = VolumeOptions{}.truncation;
  /// If given, only the voxels whose centres are in this box are fused. It is in the world's
  /// metres. It saves memory, but the tracker then has no model outside it.
  std::optional<Box> bounds = std::nullopt;

  /// Frames are tracked at their width and height divided by this: 1, 2, 4 or 8. 0 takes the least
  /// power of two that leaves at most 131,072 pixels. Doubling it quarters the work of tracking and
  /// raycasting, and costs some accuracy. Every pixel is fused, whatever the ratio.
  int compute_size_ratio = TrackerOptions{}.compute_size_ratio;
  /// The most ICP iterations on each level of the pyramid, finest first: each from 0 to 100, and
  /// not all 0. A 0 skips its level. More on coarse levels follow faster motion, and more on fine
  /// ones converge further; both take longer.
  std::array<int, 5> pyramid_iterations = TrackerOptions{}.pyramid_iterations;
  /// ICP leaves a level once the norm of its step, in metres and radians, is at most this: any
  /// finite number from 0. Raising it saves iterations and costs precision. By default it is 2e-4
  /// on the finest level, 5e-4 on the next and 1e-3 on the rest.
  std::optional<float> icp_threshold = std::nullopt;
  /// Smooths the depth that is tracked, but not what is fused, with KFusion's bilateral filter: a
  /// radius of 2 pixels, and sigmas of 4 pixels and 0.1 m. It takes time, and gains little on real
  /// recordings.
  bool bilateral_filter = TrackerOptions{}.bilateral_filter;
  /// The launch shape with which a GPU sums ICP's normal equations: 1 to 1,024 groups, of 32 to 256
  /// work-items in steps of 32. A 0 is chosen for the device. It changes only the speed and the
  /// last bits of a pose, and the CPU ignores it.
  std::array<int, 2> reduction_shape = TrackerOptions{}.reduction_shape;

  /// The first frame's world_from_camera, in metres, unless that frame has a prior. It fixes the
  /// world in which poses, `bounds` and the mesh are given.
  Pose initial_pose{};
  /// Track every Nth frame; N >= 1. The others are skipped and not fused, which saves their time
  /// but leaves ICP more motion to find.
  int tracking_rate = 1;
  /// Fuse the first tracked frame of every N frames; N >= 1. Raising it saves time, but the map
  /// averages fewer readings and takes in new surface later.
  int integration_rate = 1;
  /// Let render_model() draw every Nth frame; N >= 1. For the others it returns nothing, at once.
  /// Tracking and fusion do not depend on it.
  int rendering_rate = 1;

  /// Whether the map and the poses are corrected by pose-graph optimisation when the camera returns
  /// to a place. It needs colour. It removes drift, but the map is then fused again from the
  /// keyframes alone, into a second volume, and loses some detail.
  bool close_loops = true;

  /// The least noise that the depth is taken to have: its standard deviation at 1 m, from 0 to 1 m,
  /// which grows with the square of the depth. A stereo rig has about 0.15 / (fx * baseline). It
  /// loosens ICP's pairing and widens the truncation band. With 0, the noise is learnt from the
  /// depth's roughness alone, which misses errors that are smooth. Only then may a scan refine the
  /// focal length.
  float depth_noise = 0;

  /// Whether the map keeps VolumeOptions::free_space, for TsdfVolume::occupancy(). A map that was
  /// saved with it always does.
  bool free_space = false;
  /// Whether things that move, such as people, are found and kept out of tracking and of the map.
  /// One that stands still for about 70 frames joins the map. It implies `free_space`.
  bool moving_objects = false;
  /// Whether frames are only tracked, against a loaded map that they never change. The first may be
  /// anywhere that the map covers.
  bool localize = false;
};

/// KFusion's volume: a box with one corner at the world's origin.
struct KFusionBox {
  /// The box's sides along x, y and z, in metres, each above 0. Nothing outside it is fused, and at
  /// one resolution a larger box has coarser voxels.
  Vec3 size{2, 2, 2};
  /// The number of voxels along each side, from 1 to 65,536. Voxels are cubes, as small as the
  /// finest of the three axes asks for, which must be 0.001 to 0.1 m with KFusion's truncation.
  /// Doubling it resolves finer detail, and takes four to eight times the memory.
  std::array<int, 3> resolution{256, 256, 256};
  /// The first camera's position, as fractions of `size`: 0 to 1 is inside the box. The camera
  /// looks along +z, so the default is the middle of one face, looking in.
  Vec3 initial_position{0.5F, 0.5F, 0};
};

/// Gives the default settings of SLAMBench's KFusion, for the given box.
SlamOptions kfusion_options(const KFusionBox& box = {});

/// KFusion's picture of a frame in host memory: hues from red at `min_depth` to violet at
/// `max_depth`, white for nearer readings and holes, and black for farther ones.
Image<Rgb> render_depth(const DepthView& depth, float min_depth = 0.4F, float max_depth = 4.0F);

/// The wall-clock time that each stage of a frame took.
struct StageTimes {
  /// The milliseconds spent uploading the frame and building its pyramid.
  double preprocess = 0;
  /// The milliseconds spent in ICP and the checks of its result.
  double track = 0;
  /// The milliseconds spent allocating blocks and fusing the frame into them.
  double integrate = 0;
  /// The milliseconds spent raycasting the model for the next frame.
  double raycast = 0;
};

/// The tracker's result for a frame, and what the frame did to the map.
struct SlamResult : TrackingResult {
  /// Whether the frame went into the map. Tracked frames do, at the integration rate. An
  /// under-constrained one does only if it came with a prior, which then supplies the unconstrained
  /// part of its pose.
  bool fused = false;
  /// Whether new surface was left out because the memory budget is spent.
  bool map_full = false;
  /// The stages' times, which are all 0 without SlamOptions::time_stages.
  StageTimes stage_times;
  /// Whether tracking had failed, and the camera was found again elsewhere, by colour or by shape.
  bool relocalized = false;
  /// Whether a loop closure corrected the map just before this frame. The poses of all earlier
  /// results are then out of date, and Slam::corrected_pose() gives the new ones.
  bool closed_loop = false;
  /// The index of the keyframe that Slam::corrected_pose() moves this frame with, or -1 if the map
  /// had none.
  int keyframe = -1;
  /// The frame's pose relative to that keyframe, in metres.
  Pose keyframe_from_camera;
  /// How well a tracked frame fits the map, from 0 to 1; any other frame has 0. It falls as less of
  /// the frame overlaps the map, and as more of that overlap disagrees. It is not a probability.
  float confidence = 0;
};

namespace detail {
class SlamSystem;
}

/// Tracks one camera and builds a map of what it sees. Without SlamOptions::moving_objects, the
/// scene has to be still: a person who walks through the view corrupts the poses and the mesh.
///
/// Call it in this order:
/// 1. process() each frame, in the order of time, and keep the results whose poses you want.
/// 2. finish() after the last frame, to complete any loop closure that is under way.
/// 3. corrected_pose() for each result, and mesh().
///
/// Step 3's calls, the renders and volume() also work between frames, and give the map as it
/// stands. More frames may follow finish(), and reset() starts a new map. With depth alone no loop
/// is closed, so a result's own pose is final. One thread at a time may use it.
class Slam {
 public:
  Slam(const Device& device, const Camera& camera, const SlamOptions& options = {});
  Slam(Slam&& other) noexcept;
  Slam& operator=(Slam&& other) noexcept;
  ~Slam();

  /// Tracks and fuses one frame, which must have the camera's size. A lost frame changes nothing.
  SlamResult process(const Frame& frame);

  /// Gives an earlier frame's world_from_camera in the map as it stands, after the loops that were
  /// closed since. `result` must come from this map, since the last reset().
  [[nodiscard]] Pose corrected_pose(const SlamResult& result) const;

  /// Completes a loop closure that is under way, whose work process() spreads over the frames that
  /// follow it. Returns whether there was one.
  bool finish();

  /// "on" while loops are being closed, or else a phrase that says why they are not.
  [[nodiscard]] std::string_view loop_closure() const;

  /// The map so far, for raycasts, queries and its size.
  [[nodiscard]] TsdfVolume& volume();

  /// The same as volume().mesh().
  [[nodiscard]] Mesh mesh();

  /// Calls volume().render() with the frames' camera, by default from its latest pose. It gives
  /// nothing if SlamOptions::rendering_rate skips the last frame.
  [[nodiscard]] std::optional<Image<Rgb>> render_model(
      const std::optional<Pose>& viewpoint = std::nullopt,
      const std::optional<Vec3>& light = std::nullopt);

  /// Shows ICP's data association for the last frame that was not skipped, at the size it was
  /// tracked at. A pixel is grey if it has a correspondence, black with no input, red outside the
  /// model's image, green with no model, blue if too far from the model, and yellow with the wrong
  /// normal.
  [[nodiscard]] Image<Rgb> render_tracking();

  /// It has the frames' size, and is 255 where the last one that was not skipped showed something
  /// that moves. Elsewhere, and without SlamOptions::moving_objects, it is 0.
  [[nodiscard]] Image<std::uint8_t> moving_mask() const;

  /// Forgets the map and the pose: the next frame is a first frame again.
  void reset();

 private:
  friend class detail::SlamSystem;
  std::unique_ptr<detail::SlamSystem> system_;
};

}  // namespace saccade
