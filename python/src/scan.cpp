// saccade/scan.hpp.
#include "bind.hpp"

namespace saccade::python {
namespace {

using Path = std::filesystem::path;

/// A Python function, which the call's arguments keep alive.
struct FrameCallback {
  nb::handle function;

  void operator()(const ScanStep& step) const {
    const nb::gil_scoped_acquire acquire;
    function(give(step));
  }
};

void issue_warning(const std::string& message) {
  const nb::gil_scoped_acquire acquire;
  nb::module_::import_("warnings").attr("warn")(to_str(message));
}

ScanOptions with_callbacks(ScanOptions options) {
  options.on_warning = issue_warning;
  options.should_stop = should_stop;
  return options;
}

struct PythonScanner : Scanner {
  PythonScanner(const Device& device, const Path& path, const ScanOptions& options)
      : Scanner(device, path, with_callbacks(options)) {}
};

}  // namespace

template <>
struct Convert<FrameCallback> {
  static std::string type(Role /*role*/) { return "Callable[[ScanStep], object]"; }
  static FrameCallback load(const Given& given, Call& /*call*/) {
    if (PyCallable_Check(given.object.ptr()) == 0) given.refuse("a function that takes a ScanStep");
    return {given.object};
  }
};

namespace {

void define_scan_records(nb::module_& module) {
  using Options = ScanOptions;
  define_record<Options>(
      module, "ScanOptions",
      "What a scan reads, does and writes. As keywords, the fields of slam and sequence can be "
      "given directly.",
      {{"output", &Options::output,
        "This folder gets trajectory.txt, mesh.ply, preview.png and frames.csv."},
       {"slam", &Options::slam,
        "These set the map's resolution and size, and how frames are tracked."},
       {"sequence", &Options::sequence,
        "These say how frames are read; the scan sets color and device."},
       {"min_depth", &Options::min_depth,
        "Nearer readings are ignored, in metres. It replaces slam's."},
       {"max_depth", &Options::max_depth,
        "Farther readings are ignored, in metres. It replaces slam's."},
       {"color", &Options::color, "If false, depth alone is used."},
       {"color_is_registered", &Options::color_is_registered,
        "If false, the colour does not move the tracker."},
       {"poses", &Options::poses,
        "Frames are fused with this file's or recording's poses, and not tracked."},
       {"truth", &Options::truth,
        "The trajectory is scored against these poses, not the recording's own."},
       {"load_map", &Options::load_map, "The scan goes on from this saved map, at its voxel size."},
       {"save_map", &Options::save_map, "The map is saved to this file at the end."},
       {"odometry", &Options::odometry,
        "This file has a robot's or a phone's poses of the camera, to guide tracking."},
       {"use_odometry", &Options::use_odometry, "If false, the recording's own is ignored."},
       {"refine", &Options::refine,
        "Whether a final pass adjusts all poses, and fuses every frame again."},
       {"depth_on_host", &Options::depth_on_host,
        "If false, a stereo recording's depth stays a CudaArray on the cuda back end."},
       {"distance_field", &Options::distance_field,
        "This .npy file gets the metres to the nearest surface, indexed by z, y and x."},
       {"occupancy", &Options::occupancy,
        "This .yaml file, and a PGM beside it, get a level 2D map for Nav2."},
       {"obstacle_heights", &Options::obstacle_heights,
        "What is between these two heights above the floor is an obstacle on that map."},
       {"textured", &Options::textured, "This .glb file gets a simplified mesh with a texture."},
       {"max_triangles", &Options::max_triangles, "That mesh has at most this many."}});
  define_record<ScanStep>(
      module, "ScanStep", "One frame of a scan, and the scan's progress.",
      {{"frame", &ScanStep::frame, "It is the frame as it was read."},
       {"result", &ScanStep::result,
        "Its pose is the one known so far, which a later loop may correct."},
       {"frames_done", &ScanStep::frames_done, "This frame is counted."},
       {"frames_total", &ScanStep::frames_total, "It is 0 for a pipe, which does not tell."}});
  define_record<ScanSeconds>(
      module, "ScanSeconds", "Each is in seconds, by the wall clock.",
      {{"start", &ScanSeconds::start, "It covers opening the recording and setting the job up."},
       {"frames", &ScanSeconds::frames, "It covers reading, tracking and fusing all the frames."},
       {"save", &ScanSeconds::save, "It covers meshing, drawing and writing."},
       {"refine", &ScanSeconds::refine, "It covers the final pass."}});
  define_record<ScanSegment>(
      module, "ScanSegment", "What was mapped after a loss, and could not be joined to the rest.",
      {{"trajectory", &ScanSegment::trajectory, "It is in a world of its own."},
       {"mesh", &ScanSegment::mesh, "It is the surface, in that world."}});
  using Result = ScanResult;
  define_record<Result>(
      module, "ScanResult", "What a scan found. If no frame was tracked, the warnings say why.",
      {{"trajectory", &Result::trajectory,
        "It has the tracked frames' poses, corrected by all loops."},
       {"frame_poses", &Result::frame_poses, "It has every frame's pose by its index, or NaN."},
       {"mesh", &Result::mesh, "It is the surface, in the trajectory's world."},
       {"warnings", &Result::warnings, "Each is a sentence about something doubtful or left out."},
       {"truth", &Result::truth, "It is empty if there is no ground truth."},
       {"ate", &Result::ate, "It is the error against the truth, if two poses pair up."},
       {"layout", &Result::layout, "It names the recording's layout, such as 'tum'."},
       {"camera", &Result::camera, "The frames were taken to come from this camera."},
       {"depth_scale", &Result::depth_scale,
        "The frames were taken to have this many units in a metre."},
       {"color", &Result::color, "It is None if no colour was used."},
       {"frames", &Result::frames, "It is the sum of the next four."},
       {"tracked", &Result::tracked, "It counts the frames in the trajectory."},
       {"under_constrained", &Result::under_constrained, "It counts the frames that could slide."},
       {"lost", &Result::lost, "It counts the frames that did not fit the map."},
       {"skipped", &Result::skipped,
        "It counts those with no known pose, or that the tracking rate skipped."},
       {"relocalized", &Result::relocalized,
        "It counts the frames at which a lost camera was found."},
       {"loops_closed", &Result::loops_closed,
        "It counts the corrections of the map and the poses."},
       {"map_bytes", &Result::map_bytes, "It is the size of the map's voxels."},
       {"map_full", &Result::map_full,
        "Whether surface was left out because the budget was spent."},
       {"stopped", &Result::stopped, "Whether the scan ended before the recording did."},
       {"written", &Result::written, "Whether the output folder got its files."},
       {"milliseconds", &Result::milliseconds, "It is the median frame's time, without reading."},
       {"stage_times", &Result::stage_times, "They are the medians, with time_stages."},
       {"seconds", &Result::seconds, "They are the times of the scan's parts."},
       {"segments", &Result::segments, "These stay apart, and their frames count as lost."},
       {"refined", &Result::refined, "Whether the final pass ran to its end."},
       {"removed_depth_bias", &Result::removed_depth_bias,
        "Whether that pass found a smooth error in the sensor's depth, and took it out."},
       {"loop_closure", &Result::loop_closure, "It is 'on', or why no loop could be closed."},
       {"up", &Result::up, "It is the unit vector against gravity, or None if that is unknown."},
       {"refined_camera", &Result::refined_camera,
        "The final pass used it, if `camera` had a wrong focal length. Otherwise it is None."},
       {"mesh_offset", &Result::mesh_offset,
        "It is 0, unless the given poses are far from their origin. Add it to each vertex."},
       {"slam", &Result::slam, "These were in force. A stereo rig changes their defaults."},
       {"occupancy", &Result::occupancy,
        "The grid whose distances went into distance_field, or None."},
       {"floor_from_world", &Result::floor_from_world,
        "The 4x4 motion into the 2D map's frame, whose z is the height above the floor, or "
        "None."}});
}

}  // namespace

void define_scan(nb::module_& module) {
  define_scan_records(module);
  const auto next = [](PythonScanner& scanner) {
    std::optional<ScanStep> step = scanner.next();
    if (!step) throw nb::stop_iteration();
    return *std::move(step);
  };
  const auto result = [](PythonScanner& scanner) { return scanner.result(); };
  const auto volume = [](PythonScanner& scanner) -> Part<TsdfVolume> { return &scanner.volume(); };
  const auto slam = [](PythonScanner& scanner) -> Part<Slam> { return &scanner.slam(); };
  Class<PythonScanner>(module, "Scanner",
                       "A scan to watch or to stop: iterate over it for as long as you like, and "
                       "then call finish. After an exception, finish still saves the work so far.")
      .init<Device, Path, ScanOptions>({"device", "path", "options"})
      .method("__next__", {}, next, "Reads, tracks and fuses one frame.")
      .method("finish", {}, &Scanner::finish,
              "Runs the final pass, makes the mesh and writes the files.")
      .property("result", result, "A copy, with the camera, the counts and the warnings so far.")
      .property("volume", volume, "The map so far.")
      .property("slam", slam, "What tracks the frames, for its renders. With poses there is none.");
  define(class_of<PythonScanner>, Kind::method, "__iter__", "",
         {{}, "Scanner", [](Call& call, auto) { return nb::borrow(call.target); }});

  const auto run = [](const Path& path, const std::optional<Path>& output,
                      const std::optional<Device>& device, std::optional<FrameCallback> on_frame,
                      ScanOptions options) {
    if (output) options.output = output;
    std::function<void(const ScanStep&)> callback;
    if (on_frame) callback = *on_frame;
    std::optional<OpenDevice> best;
    const Device& chosen =
        device ? *device : static_cast<const Device&>(best.emplace(DeviceOptions{}));
    return scan(chosen, path, with_callbacks(std::move(options)), callback);
  };
  define_function(
      module, "scan", {"path", "output", "device", "on_frame", "options"}, +run,
      "Does what `saccade slam` does, by default on the best device. on_frame is called "
      "after each frame. After Ctrl-C or a bad frame, the work so far is written to output "
      "before the exception is raised. Each warning also goes to warnings.warn.");
}

}  // namespace saccade::python
