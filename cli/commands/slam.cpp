// The flags of `saccade slam`. The run itself is in scan_request.cpp.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "commands/camera_flags.hpp"
#include "commands/kfusion_flags.hpp"
#include "commands/scan_request.hpp"
#include "common/command.hpp"
#include "common/console.hpp"
#include "common/files.hpp"
#include "common/flags.hpp"
#include "common/process.hpp"
#include "common/values.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {
namespace {

void set_frame_size(const std::string& text, std::optional<Camera>& camera) {
  const auto [width, height] = parse_frame_size("--frame-size", text);
  if (!camera) {
    throw InvalidArgument("--frame-size needs --camera");
  }
  camera->width = width;
  camera->height = height;
}

void set_obstacle_heights(const std::string& text, ScanOptions& options) {
  const std::vector<double> heights = parse_numbers(text);
  if (heights.size() != 2)
    throw InvalidArgument("--obstacle-heights takes LOW,HIGH in metres, such as 0.1,1.5");
  options.obstacle_heights = {static_cast<float>(heights[0]), static_cast<float>(heights[1])};
}

void add_flags(const Flags& flags, ScanRequest& request) {
  ScanOptions& options = request.options;
  const SlamOptions defaults;
  const auto add_optional = [&](const std::string& name, const std::string& kind,
                                const std::string& help, std::optional<float>& target) {
    flags.add_number(name, kind, help, [&target](float number) { target = number; });
  };
  const auto add_path = [&](const std::string& name, const std::string& kind,
                            const std::string& help, std::optional<std::filesystem::path>& target) {
    flags.add(name, kind, help, [&target](const std::string& text) { target = text; });
  };

  flags.path("SEQUENCE,--input-file", "",
             "A recording's folder, a ROS bag, a SLAMBench .raw, a FIFO, or - for standard input",
             request.recording);
  // The help lists it under both names, and would call each required.
  flags.show_as("--input-file", "PATH");
  add_path("-o,--output", "DIR",
           "The folder for trajectory.txt, mesh.ply, preview.png and frames.csv", options.output);
  flags.require("--output");
  // --frame-size builds on --camera, so it is declared later.
  flags.add("--camera", "fx,fy,cx,cy",
            "In pixels, or a camera's file; by default what the layout implies",
            [&](const std::string& text) {
              const CameraFile given = parse_camera(text);
              options.sequence.camera = given.camera;
              options.sequence.depth_scale = given.depth_scale;
            });
  flags.add("--distortion", "k1,k2,p1,p2,k3",
            "The lens, as OpenCV describes it; by default the camera file's, or none",
            [&](const std::string& text) { options.sequence.distortion = parse_distortion(text); });
  flags.add("--frame-size", "WxH", "For a pipe of bare 16-bit pixels",
            [&](const std::string& text) { set_frame_size(text, options.sequence.camera); });
  add_optional("--depth-scale", "N", "Units in a metre; by default what the layout implies",
               options.sequence.depth_scale);
  add_optional("--min-depth", "M", fmt::format("Ignore nearer readings ({} m)", defaults.min_depth),
               options.min_depth);
  add_optional("--max-depth", "M",
               fmt::format("Ignore farther readings ({} m)", defaults.max_depth),
               options.max_depth);
  add_frames_flag(flags, options.sequence.frames);
  flags.add("--depth-topic", "TOPIC", "A bag's depth, where it has several",
            [&](const std::string& text) { options.sequence.depth_topic = text; });
  flags.add("--color-topic", "TOPIC", "A bag's colour, where it has several",
            [&](const std::string& text) { options.sequence.color_topic = text; });
  add_path("--mask", "PNG|FOLDER", "Neither track nor fuse where this is black",
           options.sequence.mask);
  flags.integer("--min-confidence", "Drop readings under this level of ARKit's confidence, 0 to 2",
                options.sequence.min_confidence);
  flags.number("--voxel-size", "M", "A voxel's side, in metres", options.slam.voxel_size);
  flags.add_c_integer(
      "--memory-budget", "MB",
      fmt::format("The most that the maps, their colour and their keyframes may take ({} MB)",
                  defaults.memory_budget / kMegabyte),
      [&](int megabytes) { options.slam.memory_budget = kMegabyte * megabytes; }, 1);
  add_path("--poses", "FILE",
           "Fuse with these poses, and do not track: a table, matrices, a recording or a topic",
           options.poses);
  add_path("--truth", "FILE", "Score against these poses, not the recording's own", options.truth);
  flags.path("--trajectory", "FILE", "Also write the poses here: Redwood's .log, or else TUM rows",
             request.trajectory);
  flags.path("--point-cloud", "PLY", "Also write the surface as points with normals",
             request.point_cloud);
  flags.path("--plot", "PNG|SVG", "Also plot the trajectory, against the truth if there is one",
             request.plot);
  flags.toggle("--print-poses", "Print each frame's pose as soon as it is known",
               request.print_poses);
  flags.turn_off("--no-color", "Use depth alone", options.color);
  flags.turn_off("--unregistered-color",
                 "The colour does not line up with depth: do not track by it",
                 options.color_is_registered);
  flags.turn_off("--no-loop-closure", "Never correct the map and the poses",
                 options.slam.close_loops);
  flags.turn_off("--no-refine", "Leave out the final adjustment and the second fusion",
                 options.refine);
  add_path("--odometry", "FILE", "A robot's or a phone's poses of the camera, to guide tracking",
           options.odometry);
  flags.turn_off("--no-odometry", "Ignore the recording's own odometry", options.use_odometry);
  add_path("--load-map", "FILE", "Go on from a saved map, at its voxel size", options.load_map);
  add_path("--save-map", "FILE", "Also write the map, to go on from later", options.save_map);
  flags.toggle("--localize", "With --load-map: find and track the camera, and change nothing",
               options.slam.localize);
  flags.toggle("--moving-objects",
               "Keep people and other things that move out of tracking and of the map",
               options.slam.moving_objects);
  add_path("--distance-field", "NPY",
           "Also write the metres to the nearest surface, indexed z, y, x", options.distance_field);
  add_path("--occupancy", "YAML", "Also write a level 2D map and its PGM, for Nav2",
           options.occupancy);
  flags.add("--obstacle-heights", "LOW,HIGH",
            fmt::format("The metres above the floor that count on that map ({},{})",
                        options.obstacle_heights[0], options.obstacle_heights[1]),
            [&](const std::string& text) { set_obstacle_heights(text, options); });
  add_path("--textured", "GLB", "Also write a simplified mesh with a texture", options.textured);
  flags.integer("--max-triangles", "The most that it may have", options.max_triangles);
  flags.toggle("--stage-times", "Report each stage's time, which slows a GPU",
               options.slam.time_stages);
  flags.number("--depth-noise", "M", "The least standard deviation of a depth of 1 m",
               options.slam.depth_noise);
  const Flags stereo = flags.group("For a stereo recording");
  add_stereo_recording_flags(stereo, options.sequence);
  stereo.integer("--max-disparity", "Search up to this many pixels, at most 512",
                 options.sequence.max_disparity);
}

}  // namespace

Run define_slam(const Flags& flags) {
  const auto request = std::make_shared<ScanRequest>();
  add_flags(flags, *request);
  flags.when_chosen(ask_for_one_cuda_queue);
  const auto settle_kfusion_flags = add_kfusion_flags(flags, *request);
  return [request, settle_kfusion_flags](const Device& device) {
    settle_kfusion_flags();
    if (request->options.poses && (request->options.load_map || request->options.save_map)) {
      throw InvalidArgument("--poses does not track, so it has no map to load or save; drop one");
    }
    return run_scan(device, *request);
  };
}

}  // namespace saccade::cli
