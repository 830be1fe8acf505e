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
  define_record<Distortion>(module, "Distortion", "A lens: OpenCV's coefficients, in its order.",
                            {{"k1", &Distortion::k1, "Radial, of r^2."},
                             {"k2", &Distortion::k2, "Radial, of r^4."},
                             {"p1", &Distortion::p1, "Tangential."},
                             {"p2", &Distortion::p2, "Tangential."},
                             {"k3", &Distortion::k3, "Radial, of r^6."}});
  define_record<Camera>(
      module, "Camera", "It looks along +z, and sees (x, y, z) at (fx x / z + cx, fy y / z + cy).",
      {{"fx", &Camera::fx, "In pixels. A negative one mirrors its axis."},
       {"fy", &Camera::fy, "Likewise."},
       {"cx", &Camera::cx, "Pixel centres are at integers, x right."},
       {"cy", &Camera::cy, "Likewise, y down."},
       {"width", &Camera::width, "Of its frames, in pixels."},
       {"height", &Camera::height, "Likewise."},
       {"distortion", &Camera::distortion, "Depth frames are resampled to be without it."}});
  define_record<Box>(
      module, "Box", "The points between two corners, along the axes.",
      {{"low", &Box::low, "x, y and z, in metres."}, {"high", &Box::high, "Likewise."}});
  define_record<ColorView>(
      module, "ColorView", "The colour that goes with a depth frame.",
      {{"pixels", &ColorView::pixels, "uint8, of shape (height, width, 3)."},
       {"is_bgr", &ColorView::is_bgr, "Whether blue comes first, as in OpenCV."},
       {"camera", &ColorView::camera, "By default the depth's, scaled to the pixels' size."},
       {"color_from_depth", &ColorView::color_from_depth, "Between the two cameras, 4x4."},
       {"registered", &ColorView::registered, "If not, the colour does not move the tracker."},
       {"delay", &ColorView::delay,
        "After the depth, in shares of the time since the last frame."}});
  define_record<Mesh>(
      module, "Mesh", "An indexed triangle mesh, in metres.",
      {{"vertices", &Mesh::vertices, "Of shape (count, 3)."},
       {"normals", &Mesh::normals, "One for each vertex: of unit length, towards free space."},
       {"triangles", &Mesh::triangles, "Rows of 3 indices, counter-clockwise from free space."},
       {"colors", &Mesh::colors, "Red, green and blue for each vertex, or no rows."}});
  define_record<PointCloud>(
      module, "PointCloud", "Points on a surface, in metres.",
      {{"points", &PointCloud::points, "Of shape (count, 3)."},
       {"normals", &PointCloud::normals, "One for each: of unit length, towards free space."},
       {"colors", &PointCloud::colors, "Red, green and blue for each, or no rows."}});
  define_record<SurfaceMap>(
      module, "SurfaceMap", "A surface as one camera sees it, held on a device.",
      {{"camera", &SurfaceMap::camera, "The camera that sees it."},
       {"world_from_camera", &SurfaceMap::world_from_camera, "That camera's pose, 4x4."},
       {"depth", &SurfaceMap::depth, "In metres; 0 where no surface is seen.", Fetch::on_first_use},
       {"normals", &SurfaceMap::normals, "Unit vectors in the camera's frame, facing it, or 0.",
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
  return {{"voxel_size", &Options::voxel_size, "A voxel's side in metres, 0.001 to 1."},
          {"min_depth", &Options::min_depth, "Nearer readings are ignored, in metres."},
          {"max_depth", &Options::max_depth, "Farther readings are ignored, and rays end there."},
          {"memory_budget", &Options::memory_budget, "The most bytes that voxels may take."},
          {"truncation", &Options::truncation, "KinectFusion's mu in metres; 0 follows the noise."},
          {"bounds", &Options::bounds, "If given, only the voxels in it are fused."}};
}

template <class Options>
Fields<Options> search_fields() {
  return {{"compute_size_ratio", &Options::compute_size_ratio,
           "Frames are tracked at their size divided by 1, 2, 4 or 8; 0 chooses."},
          {"pyramid_iterations", &Options::pyramid_iterations, "The most a level, finest first."},
          {"icp_threshold", &Options::icp_threshold, "A step under this ends a level."},
          {"bilateral_filter", &Options::bilateral_filter, "Smooths what is tracked, as KFusion."},
          {"reduction_shape", &Options::reduction_shape, "A GPU's groups and work-items, or 0."}};
}

template <class Result>
Fields<Result> tracking_fields() {
  return {{"status", &Result::status, "Whether the frame was tracked."},
          {"reason", &Result::reason, "Why it was not."},
          {"world_from_camera", &Result::world_from_camera, "4x4; the last known one if lost."},
          {"residual", &Result::residual, "The RMS point-to-plane distance, in metres."},
          {"paired_share", &Result::paired_share, "Of the usable readings, 0 to 1."},
          {"information", &Result::information,
           "The 6x6 inverse covariance of (tx, ty, tz, rx, ry, rz) in the camera's frame."},
          {"iterations", &Result::iterations, "ICP's, over all levels."}};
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
                               volume_fields<VolumeOptions>());
  define_record<Samples>(
      module, "FieldSamples", "The field at some points; all 0 where it has not been seen.",
      {{"distance", sample_column<&FieldSample::distance>, "In metres, positive in free space."},
       {"gradient", sample_column<&FieldSample::gradient>, "Away from the surface."},
       {"weight", sample_column<&FieldSample::weight>, "How well the point has been seen."}},
      "Counted");
  const auto sample = [](TsdfVolume& volume, std::span<const Vec3> points) {
    return Samples{volume.sample(points)};
  };
  const auto integrate = [](TsdfVolume& volume, const DepthInput& depth, const Camera& camera,
                            const Pose& pose, Scale scale, const Color& color) {
    return volume.integrate(depth.view(scale), camera, pose, color_of(depth, color));
  };
  Class<TsdfVolume>(module, "TsdfVolume",
                    "A sparse map with no bounding box, fused from depth frames with known poses.")
      .init<Device, VolumeOptions>({"device", "options"})
      .method("integrate", {"depth", "camera", "world_from_camera", "depth_scale", "color"},
              integrate,
              "Fuses one frame, given as for Slam.process. Returns False if its new surface did "
              "not fit in the memory budget.")
      .method("raycast", {"camera", "world_from_camera"}, &TsdfVolume::raycast,
              "The nearest surface along each of the camera's rays.")
      .method("mesh", {}, &TsdfVolume::mesh, "The surface in world coordinates.")
      .method("point_cloud", {}, &TsdfVolume::point_cloud, "The mesh's vertices and normals.")
      .method("render", {"camera", "world_from_camera", "light"}, &TsdfVolume::render,
              "The surface in grey. light is a place in the world; by default the camera's.")
      .method("sample", {"points"}, sample, "The trilinear field at points of shape (count, 3).")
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
                              "Under-constrained means that the scene leaves some motion open.",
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
      module, "TrackerOptions", "Which readings are used, and how they are searched.",
      Fields<TrackerOptions>{
          {"min_depth", &TrackerOptions::min_depth, "Nearer ones are ignored, in metres."},
          {"max_depth", &TrackerOptions::max_depth, "Farther ones are ignored, in metres."}} +
          search_fields<TrackerOptions>());
  const auto track = [](Tracker& tracker, const DepthInput& depth, const SurfaceMap& model,
                        const std::optional<Pose>& prior, Scale scale) {
    return tracker.track(depth.view(scale), model, prior ? prior : depth.prior);
  };
  const auto surface = [](Tracker& tracker, const DepthInput& depth, const Pose& pose,
                          Scale scale) { return tracker.surface(depth.view(scale), pose); };
  Class<Tracker>(module, "Tracker", "Finds a depth camera's pose against a surface, by ICP.")
      .init<Device, Camera, TrackerOptions>({"device", "camera", "options"})
      .method("track", {"depth", "model", "prior", "depth_scale"}, track,
              "Aligns a frame, given as for Slam.process, to a model from the same Device. The "
              "search starts at prior, or else at the model's pose.")
      .method("surface", {"depth", "world_from_camera", "depth_scale"}, surface,
              "One frame as a model for the next: odometry that needs no volume.");
}

void define_pipeline(nb::module_& module) {
  define_record<SlamOptions>(
      module, "SlamOptions", "The volume's options, the tracker's, and SLAM's own.",
      volume_fields<SlamOptions>() + search_fields<SlamOptions>() +
          Fields<SlamOptions>{
              {"time_stages", &SlamOptions::time_stages, "Fills stage_times, and slows a GPU."},
              {"initial_pose", &SlamOptions::initial_pose,
               "The first frame's, if it has no prior."},
              {"tracking_rate", &SlamOptions::tracking_rate, "One in so many frames is tracked."},
              {"integration_rate", &SlamOptions::integration_rate, "One in so many is fused."},
              {"rendering_rate", &SlamOptions::rendering_rate, "One in so many is rendered."},
              {"close_loops", &SlamOptions::close_loops,
               "Whether loops are closed. It takes colour."},
          });
  define_record<StageTimes>(module, "StageTimes", "In milliseconds.",
                            {{"preprocess", &StageTimes::preprocess, "The upload and the pyramid."},
                             {"track", &StageTimes::track, "The search for the pose."},
                             {"integrate", &StageTimes::integrate, "Fusing the frame."},
                             {"raycast", &StageTimes::raycast, "The model for the next frame."}});
  define_record<SlamResult>(
      module, "SlamResult", "A TrackingResult's fields, and what became of the frame.",
      tracking_fields<SlamResult>() +
          Fields<SlamResult>{
              {"fused", &SlamResult::fused, "Whether the frame went into the map."},
              {"map_full", &SlamResult::map_full, "Whether the memory budget left surface out."},
              {"stage_times", &SlamResult::stage_times, "Zero without time_stages."},
              {"relocalized", &SlamResult::relocalized, "Whether its colour found a lost camera."},
              {"closed_loop", &SlamResult::closed_loop,
               "Whether the map was corrected just before it."},
              {"keyframe", &SlamResult::keyframe, "What Slam.corrected_pose goes by, or -1."},
              {"keyframe_from_camera", &SlamResult::keyframe_from_camera, "Likewise, 4x4."},
          });
  const auto process = [](Slam& slam, const DepthInput& depth, const std::optional<Pose>& prior,
                          Scale scale, const Color& color) {
    return slam.process({depth.view(scale), prior ? prior : depth.prior, color_of(depth, color)});
  };
  const auto volume = [](Slam& slam) -> Part<TsdfVolume> { return &slam.volume(); };
  Class<Slam> slams(module, "Slam",
                    "Dense SLAM: tracks each frame against the map, then fuses it.");
  slams.init<Device, Camera, SlamOptions>({"device", "camera", "options"})
      .method("process", {"depth", "prior", "depth_scale", "color"}, process,
              "Tracks and fuses a SequenceFrame, an array of float32 metres, or one of uint16 with "
              "depth_scale units in a metre. prior is a guess of world_from_camera, 4x4; the first "
              "frame's places the map in the world. color is RGB pixels or a ColorView. A lost "
              "frame changes nothing.")
      .method("corrected_pose", {"result"}, &Slam::corrected_pose,
              "Where an earlier frame is in the map as it stands, after the loops closed since.")
      .method(
          "finish", {}, &Slam::finish,
          "Completes a loop that the last frames began to close. Returns whether there was one.")
      .method("mesh", {}, &Slam::mesh, "The same as volume.mesh().")
      .method("render_model", {"viewpoint", "light"}, &Slam::render_model,
              "volume.render() with the frames' camera, by default from its present pose. None if "
              "the rendering rate passes over the last frame.")
      .method("render_tracking", {}, &Slam::render_tracking,
              "What became of each pixel of the last frame, in KFusion's colours.")
      .method("reset", {}, &Slam::reset, "Forgets the map and the pose.")
      .property("volume", volume, "The map so far.");

  using Path = std::filesystem::path;
  const auto save = [](Slam& slam, const Path& path) { save_map(path, slam); };
  slams.method("save_map", {"path"}, save, "Writes the map, after finish(), for load_map.");
  const auto load = [](const Path& path, const Device& device, const Camera& camera,
                       const SlamOptions& options) {
    return std::make_shared<Slam>(load_map(path, device, camera, options));
  };
  define_function(
      module, "load_map", {"path", "device", "camera", "options"}, +load,
      "A Slam that goes on from a saved map, with that map's voxel size and truncation.");
}

void define_kfusion(nb::module_& module) {
  define_record<KFusionBox>(module, "KFusionBox",
                            "KFusion's world: a box that starts at the origin.",
                            {{"size", &KFusionBox::size, "In metres."},
                             {"resolution", &KFusionBox::resolution, "Voxels along each side."},
                             {"initial_position", &KFusionBox::initial_position,
                              "The camera's, in shares of the size."}});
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
