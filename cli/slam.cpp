// `saccade slam`: its flags and its report. The run itself is in scan.cpp.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <numeric>

#include "command.hpp"
#include "console.hpp"
#include "core/limits.hpp"
#include "flags.hpp"
#include "io/camera_file.hpp"
#include "io/file.hpp"
#include "io/text_table.hpp"
#include "kfusion_flags.hpp"
#include "scan.hpp"

namespace saccade::cli {
namespace {

constexpr std::size_t kMegabyte = std::size_t{1} << 20U;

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

/// 517.3F would otherwise print as 517.2999877929688.
double tidy(float value) { return detail::parse_number(fmt::format("{}", value)).value_or(0); }

std::array<double, 5> coefficients(const Distortion& lens) {
  return {tidy(lens.k1), tidy(lens.k2), tidy(lens.p1), tidy(lens.p2), tidy(lens.k3)};
}

Json to_json(const Camera& camera) {
  Json json{{"fx", tidy(camera.fx)}, {"fy", tidy(camera.fy)}, {"cx", tidy(camera.cx)},
            {"cy", tidy(camera.cy)}, {"width", camera.width}, {"height", camera.height}};
  if (camera.distortion != Distortion{}) {
    json["distortion"] = coefficients(camera.distortion);
  }
  return json;
}

Json to_json(const ScanResult& result, const ScanRequest& request) {
  Json json{{"layout", result.layout},
            {"camera", to_json(result.camera)},
            {"depth_scale", tidy(result.depth_scale)},
            {"frames", result.frames},
            {"tracked", result.tracked},
            {"under_constrained", result.under_constrained},
            {"lost", result.lost},
            {"skipped", result.skipped},
            {"relocalized", result.relocalized},
            {"loops_closed", result.loops_closed},
            {"map_bytes", result.map_bytes},
            {"map_full", result.map_full},
            {"written", result.written},
            {"vertices", result.vertices},
            {"triangles", result.triangles},
            {"frames_per_second", result.frames_per_second()},
            {"seconds",
             {{"start", result.seconds.start},
              {"frames", result.seconds.frames},
              {"save", result.seconds.save}}}};
  if (result.color) {
    json["color"] = {{"camera", to_json(result.color->camera)},
                     {"registered", result.color->registered},
                     {"frames_without", result.color->frames_without}};
  }
  if (result.error_against_truth) {
    json["ate_rmse"] = result.error_against_truth->rmse;
    json["ate_pairs"] = result.error_against_truth->pairs;
    json["true_poses_skipped"] = result.true_poses_skipped;
  }
  if (request.slam.time_stages) {
    const StageTimes& times = result.stage_times;
    json["stage_milliseconds"] = {{"preprocess", times.preprocess},
                                  {"track", times.track},
                                  {"integrate", times.integrate},
                                  {"raycast", times.raycast}};
  }
  json["warnings"] = result.warnings;
  return json;
}

std::string count_if_any(std::size_t count, std::string_view what) {
  return count > 0 ? fmt::format(", {} {}", count, what) : "";
}

std::string to_text(const ScanResult& result, const ScanRequest& request, const Device& device) {
  std::string text;
  const auto add = [&](std::string_view label, const std::string& value) {
    // Among printed poses it is a comment, so that the whole is a trajectory file.
    text += (request.print_poses ? "# " : "") + summary_line(label, value);
  };
  const Camera& camera = result.camera;
  add("recording", fmt::format("{} layout, {}x{}, camera {},{},{},{}, {} units a metre",
                               result.layout, camera.width, camera.height, camera.fx, camera.fy,
                               camera.cx, camera.cy, result.depth_scale));
  if (camera.distortion != Distortion{}) {
    add("lens", fmt::format("distortion {}", fmt::join(coefficients(camera.distortion), ",")));
  }
  if (const std::optional<SequenceColor>& color = result.color) {
    add("colour", fmt::format("{}x{}, {}registered to depth", color->camera.width,
                              color->camera.height, color->registered ? "" : "not ") +
                      count_if_any(color->frames_without, "of the frames without"));
  }
  add("device", fmt::format("{}: {}", to_string(device.backend()), device.name()));
  add("frames", fmt::format("{} of {} {}", result.tracked, result.frames,
                            request.poses ? "fused" : "tracked") +
                    count_if_any(result.under_constrained, "under-constrained") +
                    count_if_any(result.lost, "lost") + count_if_any(result.skipped, "skipped") +
                    count_if_any(result.relocalized, "relocalised"));
  if (result.loops_closed > 0) {
    add("loops", fmt::format("{} closed", result.loops_closed));
  }
  add("time", fmt::format("{:.2f} ms a frame (median); {:.0f} frames a second, reading included",
                          result.milliseconds, result.frames_per_second()));
  if (request.slam.time_stages) {
    const StageTimes& times = result.stage_times;
    add("stages",
        fmt::format("preprocess {:.3f}, track {:.3f}, integrate {:.3f}, raycast {:.3f} ms",
                    times.preprocess, times.track, times.integrate, times.raycast));
  }
  if (const auto& error = result.error_against_truth) {
    add("ATE", fmt::format("{:.4f} m RMS over {} poses", error->rmse, error->pairs) +
                   count_if_any(result.true_poses_skipped, "of the truth's skipped as not finite"));
  }
  if (result.written) {
    add("map", fmt::format("{:.1f} MB{}; a mesh of {} vertices and {} triangles",
                           static_cast<double>(result.map_bytes) / kMegabyte,
                           result.map_full ? " (full)" : "", result.vertices, result.triangles));
    add("wrote", "trajectory.txt, mesh.ply and preview.png in " + request.output.string());
    for (const std::filesystem::path& path : request.exports.wanted()) {
      add("", path.string());
    }
    if (!request.saved_map.empty()) {
      add("", request.saved_map.string());
    }
    for (const std::filesystem::path& path : request.extras.files()) {
      add("", path.string());
    }
  }
  return text;
}

void add_flags(CLI::App& command, ScanRequest& request) {
  const SlamOptions defaults;
  const auto add_text = [&](const std::string& name, const std::string& help,
                            const std::function<void(const std::string&)>& store) {
    return command.add_option_function(name, store, help)->check([](const std::string& text) {
      return text.empty() ? "the value is empty" : "";
    });
  };
  const auto add_number = [&](const std::string& name, const std::string& help, auto& target) {
    return add_text(name, help, [name, &target](const std::string& text) {
      const std::optional<double> number = detail::parse_number(text);
      if (!number) {
        throw CLI::ValidationError(fmt::format("{} is '{}', which is not a number", name, text));
      }
      target = static_cast<float>(*number);
    });
  };

  add_text("SEQUENCE,--input-file",
           "A recording's folder, a SLAMBench .raw, a FIFO, or - for standard input",
           [&](const std::string& text) { request.recording = text; })
      ->type_name("")
      ->required();
  add_text("-o,--output", "The folder for trajectory.txt, mesh.ply and preview.png",
           [&](const std::string& text) { request.output = text; })
      ->type_name("DIR")
      ->required();
  // CLI11 stores flags in the order of their declaration, so the next three build on --camera.
  add_text("--camera", "In pixels, or a camera's file; by default what the layout implies",
           [&](const std::string& text) {
             const detail::CameraFile given = parse_camera(text);
             request.sequence.camera = given.camera;
             request.sequence.depth_scale = given.depth_scale;
           })
      ->type_name("fx,fy,cx,cy");
  add_text("--distortion",
           "The lens, as OpenCV describes it; by default the camera file's, or none",
           [&](const std::string& text) { request.sequence.distortion = parse_distortion(text); })
      ->type_name("k1,k2,p1,p2,k3");
  add_text("--frame-size", "For a pipe of bare 16-bit pixels", [&](const std::string& text) {
    set_frame_size(text, request.sequence.camera);
  })->type_name("WxH");
  add_number("--depth-scale", "Units in a metre; by default what the layout implies",
             request.sequence.depth_scale)
      ->type_name("N");
  add_number("--min-depth", fmt::format("Ignore nearer readings ({} m)", defaults.min_depth),
             request.min_depth)
      ->type_name("M");
  add_number("--max-depth", fmt::format("Ignore farther readings ({} m)", defaults.max_depth),
             request.max_depth)
      ->type_name("M");
  add_text("--frames", "Counted from 0, without END; any part may be left empty",
           [&](const std::string& text) { request.sequence.frames = parse_frames(text); })
      ->type_name("FIRST:END:STEP");
  add_number("--voxel-size", fmt::format("A voxel's side ({} m)", defaults.voxel_size),
             request.slam.voxel_size)
      ->type_name("M");
  command
      .add_option_function<int>(
          "--memory-budget",
          [&](int megabytes) { request.slam.memory_budget = kMegabyte * megabytes; },
          fmt::format("The most that the map may take ({} MB)", defaults.memory_budget / kMegabyte))
      ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""))
      ->type_name("MB");
  add_text("--poses", "Fuse with these poses, and do not track: TUM rows, a .log or a recording",
           [&](const std::string& text) { request.poses = text; })
      ->type_name("FILE");
  add_text("--truth", "Score against these poses, not the recording's own",
           [&](const std::string& text) { request.truth = text; })
      ->type_name("FILE");
  const Flags flags(command);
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
  command.add_flag("!--no-loop-closure", request.slam.close_loops,
                   "Never correct the map and the poses");
  flags.path("--load-map", "FILE", "Go on from a saved map, at its voxel size", request.loaded_map);
  flags.path("--save-map", "FILE", "Also write the map, to go on from later", request.saved_map);
  command.add_flag("--stage-times", request.slam.time_stages,
                   "Report each stage's time, which slows a GPU");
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
    const ScanResult result = scan(device, *request);
    return Report{.milliseconds = result.milliseconds,
                  .json = to_json(result, *request),
                  .text = result.frames > 0 ? to_text(result, *request, device) : "",
                  .failure = result.failure};
  };
}

}  // namespace saccade::cli
