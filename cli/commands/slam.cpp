// The flags of `saccade slam`. The run itself is in scan.cpp.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <numeric>

#include "commands/kfusion_flags.hpp"
#include "commands/scan.hpp"
#include "commands/scan_report.hpp"
#include "common/command.hpp"
#include "common/flags.hpp"
#include "core/limits.hpp"
#include "io/text/camera_file.hpp"
#include "io/text/text_table.hpp"
#include "platform/file.hpp"

namespace saccade::cli {
namespace {

/// A field that is not a number gives NaN.
std::vector<float> parse_numbers(const std::string& text) {
  std::vector<float> numbers;
  for (const std::string_view field : detail::split_fields(text)) {
    numbers.push_back(static_cast<float>(detail::parse_number(field).value_or(NAN)));
  }
  return numbers;
}

detail::CameraFile parse_camera(const std::string& text) {
  if (detail::is_file(text)) {
    try {
      return detail::read_camera_file(text);
    } catch (const Error& error) {
      throw CLI::ValidationError(error.what());
    }
  }
  const std::vector<float> numbers = parse_numbers(text);
  if (numbers.size() != 4 || !std::isnormal(numbers[0]) || !std::isnormal(numbers[1]) ||
      !std::isfinite(numbers[2] + numbers[3])) {
    throw CLI::ValidationError(
        fmt::format("--camera is '{}'; give fx,fy,cx,cy in pixels, such as 525,525,319.5,239.5, "
                    "or a camera's file",
                    text));
  }
  return {{numbers[0], numbers[1], numbers[2], numbers[3]}};
}

Distortion parse_distortion(const std::string& text) {
  std::vector<float> k = parse_numbers(text);
  if (k.empty() || k.size() == 3 || k.size() > 5 ||
      !std::isfinite(std::reduce(k.begin(), k.end()))) {
    throw CLI::ValidationError(fmt::format(
        "--distortion is '{}'; give k1,k2,p1,p2,k3 as OpenCV does, or 0 for none", text));
  }
  k.resize(5);
  return {k[0], k[1], k[2], k[3], k[4]};
}

void set_frame_size(const std::string& text, std::optional<Camera>& camera) {
  std::string sides = detail::lower_case(text);
  std::ranges::replace(sides, 'x', ' ');
  const std::vector<float> size = parse_numbers(sides);
  const auto fits = [](float side) {
    return side >= 1 && side <= detail::kMaxDepthSide && side == std::floor(side);
  };
  if (size.size() != 2 || !std::ranges::all_of(size, fits)) {
    throw CLI::ValidationError(
        fmt::format("--frame-size is '{}'; give WIDTHxHEIGHT, such as 640x480, up to {} a side",
                    text, detail::kMaxDepthSide));
  }
  if (!camera) {
    throw CLI::ValidationError("--frame-size needs --camera");
  }
  camera->width = static_cast<int>(size[0]);
  camera->height = static_cast<int>(size[1]);
}

/// As a Python slice, without negative numbers.
FrameRange parse_frames(const std::string& text) {
  FrameRange range;
  const char* next = text.data();
  const char* const end = next + text.size();
  int colons = 0;
  for (std::size_t* const part : {&range.first, &range.end, &range.step}) {
    next = std::from_chars(next, end, *part).ptr;  // An empty part keeps its default.
    if (next == end || *next != ':' || part == &range.step) {
      break;
    }
    ++next;
    ++colons;
  }
  if (next != end || colons == 0) {
    throw CLI::ValidationError(fmt::format(
        "--frames is '{}'; give FIRST:END or FIRST:END:STEP, such as 0:100 or ::2", text));
  }
  return range;
}

void add_flags(CLI::App& command, ScanRequest& request) {
  const SlamOptions defaults;
  const Flags flags(command);
  const auto add_optional = [&](const std::string& name, const std::string& kind,
                                const std::string& help, std::optional<float>& target) {
    flags.add_number(name, kind, help, [&target](float number) { target = number; });
  };

  flags.path("SEQUENCE,--input-file", "",
             "A recording's folder, a SLAMBench .raw, a FIFO, or - for standard input",
             request.recording);
  // The help lists it under both names, and would call each required.
  command.get_option("--input-file")->option_text("PATH");
  flags.path("-o,--output", "DIR", "The folder for trajectory.txt, mesh.ply and preview.png",
             request.output);
  command.get_option("--output")->required();
  // CLI11 stores flags in the order of their declaration, so the next three build on --camera.
  flags.add("--camera", "fx,fy,cx,cy",
            "In pixels, or a camera's file; by default what the layout implies",
            [&](const std::string& text) {
              const detail::CameraFile given = parse_camera(text);
              request.sequence.camera = given.camera;
              request.sequence.depth_scale = given.depth_scale;
            });
  flags.add("--distortion", "k1,k2,p1,p2,k3",
            "The lens, as OpenCV describes it; by default the camera file's, or none",
            [&](const std::string& text) { request.sequence.distortion = parse_distortion(text); });
  flags.add("--frame-size", "WxH", "For a pipe of bare 16-bit pixels",
            [&](const std::string& text) { set_frame_size(text, request.sequence.camera); });
  add_optional("--depth-scale", "N", "Units in a metre; by default what the layout implies",
               request.sequence.depth_scale);
  add_optional("--min-depth", "M", fmt::format("Ignore nearer readings ({} m)", defaults.min_depth),
               request.min_depth);
  add_optional("--max-depth", "M",
               fmt::format("Ignore farther readings ({} m)", defaults.max_depth),
               request.max_depth);
  flags.add("--frames", "FIRST:END:STEP", "Counted from 0, without END; any part may be left empty",
            [&](const std::string& text) { request.sequence.frames = parse_frames(text); });
  flags.number("--voxel-size", "M", "A voxel's side, in metres", request.slam.voxel_size);
  command
      .add_option_function<int>(
          "--memory-budget",
          [&](int megabytes) { request.slam.memory_budget = kMegabyte * megabytes; },
          fmt::format("The most that the map may take ({} MB)", defaults.memory_budget / kMegabyte))
      ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""))
      ->type_name("MB");
  flags.add("--poses", "FILE",
            "Fuse with these poses, and do not track: TUM rows, a .log or a recording",
            [&](const std::string& text) { request.poses = text; });
  flags.add("--truth", "FILE", "Score against these poses, not the recording's own",
            [&](const std::string& text) { request.truth = text; });
  flags.path("--trajectory", "FILE", "Also write the poses here: Redwood's .log, or else TUM rows",
             request.exports.trajectory);
  flags.path("--point-cloud", "PLY", "Also write the surface as points with normals",
             request.exports.point_cloud);
  flags.path("--plot", "PNG|SVG", "Also plot the trajectory, against the truth if there is one",
             request.exports.plot);
  flags.toggle("--print-poses", "Print each frame's pose as soon as it is known",
               request.print_poses);
  flags.toggle("--no-color", "Use depth alone: no colour, relocalisation or loop closure",
               request.ignore_color);
  flags.toggle("--unregistered-color", "The colour does not line up with depth: do not track by it",
               request.color_is_unregistered);
  command.add_flag_callback(
      "--no-loop-closure", [&] { request.slam.close_loops = false; },
      "Never correct the map and the poses");
  flags.path("--load-map", "FILE", "Go on from a saved map, at its voxel size", request.loaded_map);
  flags.path("--save-map", "FILE", "Also write the map, to go on from later", request.saved_map);
  flags.toggle("--stage-times", "Report each stage's time, which slows a GPU",
               request.slam.time_stages);
}

}  // namespace

Run define_slam(CLI::App& command) {
  const auto request = std::make_shared<ScanRequest>();
  add_flags(command, *request);
  // A scan uses one stream. Without CUDA's seven other queues, it starts and ends 0.1 s sooner.
  command.callback([] { setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", /*replace=*/0); });
  const auto settle_kfusion_flags = add_kfusion_flags(Flags(command), *request);
  return [request, settle_kfusion_flags](const Device& device) {
    settle_kfusion_flags();
    if (request->poses && !(request->loaded_map.empty() && request->saved_map.empty())) {
      throw InvalidArgument("--poses does not track, so it has no map to load or save; drop one");
    }
    return report_scan(scan(device, *request), *request, device);
  };
}

}  // namespace saccade::cli
