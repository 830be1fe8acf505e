// saccade/geometry.hpp, surface_map.hpp, volume.hpp, tracking.hpp and slam.hpp.
#include "bind.hpp"

namespace saccade::python {
namespace {

using Scale = std::optional<float>;

/// A depth array, or the contents of a SequenceFrame.
struct DepthInput {
  ImageOf<std::uint16_t, float> pixels;
  Scale scale;
  std::optional<Pose> prior;
  std::optional<ColorView> color;

  [[nodiscard]] DepthView view(Scale given_scale) const {
    const Scale units = given_scale ? given_scale : scale;
    if (const auto* metres = std::get_if<ImageView<float>>(&pixels)) {
      if (units.value_or(1) == 1) return DepthView(*metres);
      throw InvalidArgument("depth is float32, which is metres; give no depth_scale with it");
    }
    if (units) return {std::get<ImageView<std::uint16_t>>(pixels), *units};
    throw InvalidArgument(
        "depth is uint16; give depth_scale, its units in a metre, such as 1000 for millimetres");
  }
};

/// A ColorView, or just its pixels.
struct ColorInput {
  ColorView view;
};
using Color = std::optional<ColorInput>;

ColorView color_of(const DepthInput& depth, const Color& given) {
  return given ? given->view : depth.color.value_or(ColorView{});
}

}  // namespace

template <>
struct Convert<ColorInput> {
  static std::string type(Role /*role*/) { return "ColorView | Array"; }
  static ColorInput load(const Given& given, Call& call) {
    if (record_of<ColorView>->is_instance(given.object))
      return {Convert<ColorView>::load(given, call)};
    return {{Convert<ImageView<Rgb>>::load(given, call)}};
  }
};

template <>
struct Convert<DepthInput> {
  static std::string type(Role /*role*/) { return "SequenceFrame | Array"; }
  static DepthInput load(const Given& given, Call& call) {
    DepthInput input;
    if (record_of<SequenceFrame>->is_instance(given.object)) {
      load_attribute(input.pixels, given, "depth", call);
      load_attribute(input.scale, given, "depth_scale", call);
      load_attribute(input.prior, given, "prior", call);
      load_attribute(input.color, given, "color", call);
    } else {
      input.pixels = Convert<decltype(input.pixels)>::load(given, call);
    }
    return input;
  }
};

namespace {

void define_geometry(nb::module_& module) {
  define_record<Distortion>(
      module, "Distortion",
      "Lens distortion, with OpenCV's coefficients in its order. All 0 is a pinhole.",
      {{"k1", &Distortion::k1, "The radial coefficient of r^2."},
       {"k2", &Distortion::k2, "The radial coefficient of r^4."},
       {"p1", &Distortion::p1, "The first tangential coefficient."},
       {"p2", &Distortion::p2, "The second tangential coefficient."},
       {"k3", &Distortion::k3, "The radial coefficient of r^6."},
       {"k4", &Distortion::k4, "The coefficient of r^2 in the rational model's denominator."},
       {"k5", &Distortion::k5, "The same of r^4."},
       {"k6", &Distortion::k6, "The same of r^6."},
       {"fisheye", &Distortion::fisheye, "Whether k1 to k4 are the equidistant model's."}});
  define_record<Camera>(
      module, "Camera",
      "A pinhole camera that looks along +z, and sees (x, y, z) at (fx x / z + cx, fy y / z + cy). "
      "Pixel centres are at integers, with x right and y down.",
      {{"fx", &Camera::fx, "The focal length along x, in pixels, not 0. A negative one mirrors x."},
       {"fy", &Camera::fy, "The focal length along y, in pixels, not 0. A negative one mirrors y."},
       {"cx", &Camera::cx, "The principal point's column, in pixels."},
       {"cy", &Camera::cy, "The principal point's row, in pixels."},
       {"width", &Camera::width, "The frames' width, 1 to 4,096 pixels."},
       {"height", &Camera::height, "The frames' height, 1 to 4,096 pixels."},
       {"distortion", &Camera::distortion,
        "Unless it is all 0, each depth frame is undistorted first."}});
  define_record<Box>(module, "Box", "An axis-aligned box.",
                     {{"low", &Box::low, "The corner with the least x, y and z, in metres."},
                      {"high", &Box::high, "The corner with the greatest x, y and z, in metres."}});
  define_record<ColorView>(
      module, "ColorView", "The colour that goes with a depth frame.",
      {{"pixels", &ColorView::pixels,
        "The image is uint8, of shape (height, width, 3), and at least 2x2."},
       {"is_bgr", &ColorView::is_bgr, "Whether blue comes first, as in OpenCV."},
       {"camera", &ColorView::camera,
        "The colour camera's intrinsics. By default the depth camera is scaled to the image."},
       {"color_from_depth", &ColorView::color_from_depth,
        "The 4x4 motion from the depth camera's frame to the colour camera's, in metres."},
       {"registered", &ColorView::registered,
        "Whether the calibration is right to about a pixel. If not, the tracker leaves out its "
        "photometric term."},
       {"delay", &ColorView::delay,
        "How long after the depth it was taken, as a fraction of the time since the last frame, -1 "
        "to 1."}});
  define_record<Mesh>(
      module, "Mesh", "An indexed triangle mesh, in metres.",
      {{"vertices", &Mesh::vertices, "The positions in metres, of shape (count, 3)."},
       {"normals", &Mesh::normals, "Each vertex has a unit normal, which points into free space."},
       {"triangles", &Mesh::triangles,
        "Each row has 3 indices, counter-clockwise as seen from free space."},
       {"colors", &Mesh::colors, "Each vertex has a red, green and blue, or there are no rows."}});
  define_record<PointCloud>(
      module, "PointCloud", "Points on a surface, in metres.",
      {{"points", &PointCloud::points, "The positions in metres, of shape (count, 3)."},
       {"normals", &PointCloud::normals,
        "Each point has a unit normal, which points into free space."},
       {"colors", &PointCloud::colors,
        "Each point has a red, green and blue, or there are no rows."}});
  define_record<SurfaceMap>(
      module, "SurfaceMap", "A surface as one camera sees it, held on a device.",
      {{"camera", &SurfaceMap::camera, "The camera that sees it."},
       {"world_from_camera", &SurfaceMap::world_from_camera, "That camera's pose, 4x4."},
       {"depth", &SurfaceMap::depth, "The depth in metres, which is 0 where no surface is seen.",
        Fetch::on_first_use},
       {"normals", &SurfaceMap::normals,
        "The unit normals in the camera's frame, which face it, or 0 where there is no surface.",
        Fetch::on_first_use}});
}

template <class Record>
using Fields = std::vector<Field<Record>>;

template <class Record>
Fields<Record> operator+(Fields<Record> fields, const Fields<Record>& more) {
  fields.insert(fields.end(), more.begin(), more.end());
  return fields;
}

template <class Options>
Fields<Options> volume_fields() {
  return {{"voxel_size", &Options::voxel_size,
           "A voxel's side, 0.001 to 1 m. Halving it gives finer detail, for about four times the "
           "memory and time."},
          {"min_depth", &Options::min_depth,
           "Nearer readings are ignored. It is in metres, from 0 to below max_depth."},
          {"max_depth", &Options::max_depth,
           "Farther readings are ignored, and rays end there. It is in metres; raising it maps "
           "more, from noisier readings, and takes more time and memory."},
          {"memory_budget", &Options::memory_budget,
           "The most bytes that voxels may take, 2 KiB to 8 GiB; colour takes as many again. A "
           "full map takes no new surface."},
          {"truncation", &Options::truncation,
           "The TSDF's truncation distance (mu) in metres, 1 to 128 voxels; 0 follows the sensor's "
           "noise. A wider one absorbs more noise, but costs memory and rounds corners."},
          {"bounds", &Options::bounds,
           "If given, only the voxels in this Box of the world are fused."}};
}

template <class Options>
Fields<Options> free_space_field() {
  return {{"free_space", &Options::free_space,
           "Whether to keep a coarse grid of what is free, for TsdfVolume.occupancy."}};
}

template <class Options>
Fields<Options> search_fields() {
  return {{"compute_size_ratio", &Options::compute_size_ratio,
           "Frames are tracked at their size divided by 1, 2, 4 or 8; 0 chooses. Raising it is "
           "faster, and less accurate."},
          {"pyramid_iterations", &Options::pyramid_iterations,
           "The most ICP iterations on each level, finest first: 0 to 100, and not all 0. More "
           "follow faster motion, and take longer."},
          {"icp_threshold", &Options::icp_threshold,
           "An ICP step this small, in metres and radians, ends a level. Raising it saves "
           "iterations and costs precision. None means 2e-4 to 1e-3, by level."},
          {"bilateral_filter", &Options::bilateral_filter,
           "Smooths the tracked depth with KFusion's bilateral filter, which seldom gains much."},
          {"reduction_shape", &Options::reduction_shape,
           "A GPU sums ICP's equations in 1 to 1,024 groups, of 32 to 256 work-items in steps of "
           "32; a 0 is chosen for the device. It changes only the speed and a pose's last bits."}};
}

template <class Result>
Fields<Result> tracking_fields() {
  return {{"status", &Result::status, "Whether the frame was tracked."},
          {"reason", &Result::reason, "Why the frame is lost or under-constrained."},
          {"world_from_camera", &Result::world_from_camera,
           "The 4x4 pose in metres, which is the last known one if the frame is lost."},
          {"residual", &Result::residual, "The RMS point-to-plane distance, in metres."},
          {"paired_share", &Result::paired_share,
           "The fraction of the usable readings that have a correspondence on the model, 0 to 1."},
          {"information", &Result::information,
           "The 6x6 inverse covariance of (tx, ty, tz, rx, ry, rz) in the camera's frame, in "
           "metres and radians."},
          {"iterations", &Result::iterations, "The number of ICP iterations, over all levels."}};
}

struct Samples {
  std::vector<FieldSample> rows;
};

template <auto kField>
auto sample_column(const Samples& samples) {
  return column(std::span<const FieldSample>(samples.rows), kField);
}

void define_volume(nb::module_& module) {
  define_record<VolumeOptions>(module, "VolumeOptions", "A map's resolution, range and size.",
                               volume_fields<VolumeOptions>() + free_space_field<VolumeOptions>());
  define_record<MeshTile>(
      module, "MeshTile", "The part of the surface in one cube of 32 voxels a side.",
      {{"key", &MeshTile::key, "It names the cube, by its place along x, y and z."},
       {"mesh", &MeshTile::mesh, "It is empty if the surface has left the cube."}});
  define_record<Samples>(
      module, "FieldSamples", "The TSDF at some points. All is 0 where it has not been seen.",
      {{"distance", sample_column<&FieldSample::distance>,
        "The truncated signed distance in metres, positive in free space."},
       {"gradient", sample_column<&FieldSample::gradient>,
        "The distance's gradient, which points into free space."},
       {"weight", sample_column<&FieldSample::weight>,
        "The fusion weight: a reading adds 1 at a depth of 3.9 m, and 400 at 0.4 m."}},
      "Counted");
  const auto sample = [](TsdfVolume& volume, std::span<const Vec3> points) {
    return Samples{volume.sample(points)};
  };
  const auto integrate = [](TsdfVolume& volume, const DepthInput& depth, const Camera& camera,
                            const Pose& pose, Scale scale, const Color& color) {
    return volume.integrate(depth.view(scale), camera, pose, color_of(depth, color));
  };
  Class<TsdfVolume>(module, "TsdfVolume",
                    "A sparse TSDF with no bounding box. Call integrate with each frame and its "
                    "known pose; the other calls see all that was fused so far.")
      .init<Device, VolumeOptions>({"device", "options"})
      .method("integrate", {"depth", "camera", "world_from_camera", "depth_scale", "color"},
              integrate,
              "Fuses one frame, given as for Slam.process. Returns False if its new surface did "
              "not fit in the memory budget.")
      .method("raycast", {"camera", "world_from_camera"}, &TsdfVolume::raycast,
              "The nearest surface along each of the camera's rays.")
      .method("mesh", {}, &TsdfVolume::mesh, "The surface in world coordinates.")
      .method("changed_tiles", {}, &TsdfVolume::changed_tiles,
              "The tiles that may have changed since the last call. Each replaces the one with its "
              "key, and together they make up mesh.")
      .method("occupancy", {"box"}, &TsdfVolume::occupancy,
              "What is free, occupied and unseen in the Box, or in all that has been seen. It "
              "needs free_space.")
      .method("point_cloud", {}, &TsdfVolume::point_cloud, "The mesh's vertices and normals.")
      .method("render", {"camera", "world_from_camera", "light"}, &TsdfVolume::render,
              "The surface in grey. light is a place in the world; by default the camera's.")
      .method("sample", {"points"}, sample,
              "Interpolates the TSDF at points of shape (count, 3), in metres.")
      .method("dense_grid", {"box", "resolution"}, &TsdfVolume::dense_grid,
              "KFusion's dump: distance / truncation * 32766 for each cell of the box, x fastest. "
              "reshape(resolution[::-1]) indexes it by z, y and x.")
      .method("render_color", {"camera", "world_from_camera"}, &TsdfVolume::render_color,
              "What raycast sees, in the colours that were fused.")
      .method("reset", {}, &TsdfVolume::reset, "Forgets everything that was fused.")
      .property("memory_used", &TsdfVolume::memory_used, "The bytes of voxels in use.");
}

void define_tracker(nb::module_& module) {
  define_enum<TrackingStatus>(module, "TrackingStatus",
                              "Whether a frame was tracked. Under-constrained means that it fits, "
                              "but could slide along the scene, as along a bare wall.",
                              {{"tracked", TrackingStatus::tracked},
                               {"under_constrained", TrackingStatus::under_constrained},
                               {"lost", TrackingStatus::lost},
                               {"skipped", TrackingStatus::skipped}});
  define_enum<TrackingReason>(module, "TrackingReason",
                              "Why a frame was not tracked. str() gives a phrase.",
                              {{"none", TrackingReason::none},
                               {"too_few_readings", TrackingReason::too_few_readings},
                               {"too_few_pairs", TrackingReason::too_few_pairs},
                               {"large_residual", TrackingReason::large_residual},
                               {"sliding_geometry", TrackingReason::sliding_geometry}});
  define_record<TrackingResult>(module, "TrackingResult", "A frame's pose, and how sure it is.",
                                tracking_fields<TrackingResult>());
  define_record<TrackerOptions>(
      module, "TrackerOptions", "Which readings ICP uses, and how it iterates.",
      Fields<TrackerOptions>{
          {"min_depth", &TrackerOptions::min_depth,
           "Nearer readings are ignored. It is in metres, from 0 to below max_depth."},
          {"max_depth", &TrackerOptions::max_depth,
           "Farther readings are ignored. It is in metres; raising it gives ICP more to align, but "
           "from noisier readings."}} +
          search_fields<TrackerOptions>());
  const auto track = [](Tracker& tracker, const DepthInput& depth, const SurfaceMap& model,
                        const std::optional<Pose>& prior, Scale scale) {
    return tracker.track(depth.view(scale), model, prior ? prior : depth.prior);
  };
  const auto surface = [](Tracker& tracker, const DepthInput& depth, const Pose& pose,
                          Scale scale) { return tracker.surface(depth.view(scale), pose); };
  Class<Tracker>(module, "Tracker",
                 "Finds a depth camera's pose against a surface, by point-to-plane ICP. Get a "
                 "model from TsdfVolume.raycast or from surface, then call track.")
      .init<Device, Camera, TrackerOptions>({"device", "camera", "options"})
      .method("track", {"depth", "model", "prior", "depth_scale"}, track,
              "Aligns a frame, given as for Slam.process, to a model from the same Device. The "
              "search starts at prior, or else at the model's pose.")
      .method("surface", {"depth", "world_from_camera", "depth_scale"}, surface,
              "Turns a frame with a known pose into a model for track: odometry with no volume.");
}

void define_pipeline(nb::module_& module) {
  define_record<SlamOptions>(
      module, "SlamOptions", "The volume's options, the tracker's, and SLAM's own.",
      volume_fields<SlamOptions>() + search_fields<SlamOptions>() +
          Fields<SlamOptions>{
              {"time_stages", &SlamOptions::time_stages,
               "Fills stage_times. A GPU then waits after each stage, which is slower."},
              {"initial_pose", &SlamOptions::initial_pose,
               "The first frame's 4x4 world_from_camera, unless it has a prior."},
              {"tracking_rate", &SlamOptions::tracking_rate,
               "Track every Nth frame, and skip the rest; N >= 1. Raising it saves time, but "
               "leaves more motion to find."},
              {"integration_rate", &SlamOptions::integration_rate,
               "Fuse the first tracked frame of every N; N >= 1. Raising it saves time, but the "
               "map averages fewer readings."},
              {"rendering_rate", &SlamOptions::rendering_rate,
               "Let render_model draw every Nth frame; N >= 1."},
              {"close_loops", &SlamOptions::close_loops,
               "Whether drift is corrected when the camera returns to a place. It needs colour, "
               "and costs the map some detail."},
              {"depth_noise", &SlamOptions::depth_noise,
               "The least standard deviation of a depth of 1 m. It grows with the depth's square."},
          } +
          free_space_field<SlamOptions>() +
          Fields<SlamOptions>{
              {"moving_objects", &SlamOptions::moving_objects,
               "Whether things that move, such as people, are kept out of tracking and of the "
               "map."},
              {"localize", &SlamOptions::localize,
               "Whether frames are only tracked, against a loaded map that they never change."}});
  define_record<StageTimes>(
      module, "StageTimes", "The time that each stage of a frame took.",
      {{"preprocess", &StageTimes::preprocess,
        "The milliseconds spent on the upload and the pyramid."},
       {"track", &StageTimes::track, "The milliseconds spent in ICP."},
       {"integrate", &StageTimes::integrate, "The milliseconds spent fusing the frame."},
       {"raycast", &StageTimes::raycast, "The milliseconds spent raycasting the next model."}});
  define_record<SlamResult>(
      module, "SlamResult", "A TrackingResult's fields, and what became of the frame.",
      tracking_fields<SlamResult>() +
          Fields<SlamResult>{
              {"fused", &SlamResult::fused, "Whether the frame went into the map."},
              {"map_full", &SlamResult::map_full, "Whether the memory budget left surface out."},
              {"stage_times", &SlamResult::stage_times,
               "The stages' times, which are 0 without time_stages."},
              {"relocalized", &SlamResult::relocalized,
               "Whether place recognition recovered a lost pose."},
              {"closed_loop", &SlamResult::closed_loop,
               "Whether a loop closure corrected the map just before this frame, which outdates "
               "all earlier poses."},
              {"keyframe", &SlamResult::keyframe,
               "The index of the keyframe that Slam.corrected_pose moves this frame with, or -1."},
              {"keyframe_from_camera", &SlamResult::keyframe_from_camera,
               "The frame's 4x4 pose relative to that keyframe, in metres."},
              {"confidence", &SlamResult::confidence,
               "How well a tracked frame fits the map, from 0 to 1. It is not a probability."},
          });
  const auto process = [](Slam& slam, const DepthInput& depth, const std::optional<Pose>& prior,
                          Scale scale, const Color& color) {
    return slam.process({depth.view(scale), prior ? prior : depth.prior, color_of(depth, color)});
  };
  const auto volume = [](Slam& slam) -> Part<TsdfVolume> { return &slam.volume(); };
  Class<Slam> slams(module, "Slam",
                    "Dense SLAM: tracks each frame against the map, then fuses "
                    "it. Call process with each frame, then finish, then corrected_pose and mesh.");
  slams.init<Device, Camera, SlamOptions>({"device", "camera", "options"})
      .method("process", {"depth", "prior", "depth_scale", "color"}, process,
              "Tracks and fuses a SequenceFrame, an array of float32 metres, or one of uint16 with "
              "depth_scale units in a metre. prior is a guess of world_from_camera, 4x4; the first "
              "frame's places the map in the world. color is RGB pixels or a ColorView. A lost "
              "frame changes nothing.")
      .method("corrected_pose", {"result"}, &Slam::corrected_pose,
              "Where an earlier frame is in the map as it stands, after the loops closed since.")
      .method("finish", {}, &Slam::finish,
              "Completes a loop closure that is under way. Returns whether there was one.")
      .property("loop_closure", &Slam::loop_closure, "'on', or why no loop is being closed.")
      .method("mesh", {}, &Slam::mesh, "The same as volume.mesh().")
      .method("render_model", {"viewpoint", "light"}, &Slam::render_model,
              "Calls volume.render() with the frames' camera, by default from its latest pose. It "
              "gives None if rendering_rate skips the last frame.")
      .method("render_tracking", {}, &Slam::render_tracking,
              "Shows ICP's data association for the last frame, in KFusion's colours.")
      .method(
          "moving_mask", {}, &Slam::moving_mask,
          "It is 255 where the last frame showed something that moves. It needs moving_objects.")
      .method("reset", {}, &Slam::reset, "Forgets the map and the pose.")
      .property("volume", volume, "The map so far.");

  using Path = std::filesystem::path;
  const auto save = [](Slam& slam, const Path& path) { save_map(path, slam); };
  slams.method("save_map", {"path"}, save, "Calls finish(), then writes the map for load_map.");
  const auto load = [](const Path& path, const Device& device, const Camera& camera,
                       const SlamOptions& options) {
    return std::make_shared<Slam>(load_map(path, device, camera, options));
  };
  define_function(
      module, "load_map", {"path", "device", "camera", "options"}, +load,
      "A Slam that goes on from a saved map, with that map's voxel size and truncation.");
}

void define_kfusion(nb::module_& module) {
  define_record<KFusionBox>(
      module, "KFusionBox", "KFusion's volume: a box with one corner at the world's origin.",
      {{"size", &KFusionBox::size,
        "The box's sides along x, y and z, in metres, above 0. Nothing outside it is fused."},
       {"resolution", &KFusionBox::resolution,
        "The voxels along each side, 1 to 65,536. More give finer detail, and take more memory."},
       {"initial_position", &KFusionBox::initial_position,
        "The first camera's position, as fractions of size: 0 to 1 is inside the box."}});
  const auto options = [](const std::optional<KFusionBox>& box) {
    return kfusion_options(box.value_or(KFusionBox()));
  };
  define_function(module, "kfusion_options", {"box"}, +options,
                  "The settings of SLAMBench's KFusion, at their defaults.");
  const auto render = [](const DepthInput& depth, Scale least, Scale most, Scale scale) {
    constexpr float kNear = 0.4F;
    constexpr float kFar = 4.0F;
    return render_depth(depth.view(scale), least.value_or(kNear), most.value_or(kFar));
  };
  define_function(module, "render_depth", {"depth", "min_depth", "max_depth", "depth_scale"},
                  +render,
                  "KFusion's picture of a frame: red at min_depth, or 0.4 m, to violet at "
                  "max_depth, or 4 m.");
}

}  // namespace

void define_slam(nb::module_& module) {
  define_geometry(module);
  if constexpr (SACCADE_FUSION != 0) {
    define_volume(module);
    define_tracker(module);
    define_pipeline(module);
    define_kfusion(module);
  }
}

}  // namespace saccade::python
