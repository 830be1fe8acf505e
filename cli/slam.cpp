// `saccade slam`: its flags and its report. The run itself is in scan.cpp.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <memory>

#include "command.hpp"
#include "console.hpp"
#include "io/text_table.hpp"
#include "scan.hpp"

namespace saccade::cli {
namespace {

constexpr std::size_t kMegabyte = std::size_t{1} << 20U;

Camera parse_camera(const std::string& text) {
  std::vector<float> numbers;
  for (const std::string_view field : detail::split_fields(text)) {
    numbers.push_back(static_cast<float>(detail::parse_number(field).value_or(NAN)));
  }
  if (numbers.size() != 4 || !std::isnormal(numbers[0]) || !std::isnormal(numbers[1]) ||
      !std::isfinite(numbers[2] + numbers[3])) {
    throw CLI::ValidationError(fmt::format(
        "--camera is '{}'; give fx,fy,cx,cy in pixels, such as 525,525,319.5,239.5", text));
  }
  return {numbers[0], numbers[1], numbers[2], numbers[3]};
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

Json to_json(const ScanResult& result, const ScanRequest& request) {
  const Camera& camera = result.camera;
  // 517.3F would otherwise print as 517.2999877929688.
  const auto tidy = [](float value) {
    return detail::parse_number(fmt::format("{}", value)).value_or(0);
  };
  Json json{{"layout", result.layout},
            {"camera",
             {{"fx", tidy(camera.fx)},
              {"fy", tidy(camera.fy)},
              {"cx", tidy(camera.cx)},
              {"cy", tidy(camera.cy)},
              {"width", camera.width},
              {"height", camera.height}}},
            {"depth_scale", tidy(result.depth_scale)},
            {"frames", result.frames},
            {"tracked", result.tracked},
            {"under_constrained", result.under_constrained},
            {"lost", result.lost},
            {"skipped", result.skipped},
            {"map_bytes", result.map_bytes},
            {"map_full", result.map_full},
            {"written", result.written},
            {"vertices", result.vertices},
            {"triangles", result.triangles}};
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
    text += summary_line(label, value);
  };
  const Camera& camera = result.camera;
  add("recording", fmt::format("{} layout, {}x{}, camera {},{},{},{}, {} units a metre",
                               result.layout, camera.width, camera.height, camera.fx, camera.fy,
                               camera.cx, camera.cy, result.depth_scale));
  add("device", fmt::format("{}: {}", to_string(device.backend()), device.name()));
  add("frames", fmt::format("{} of {} {}", result.tracked, result.frames,
                            request.poses ? "fused" : "tracked") +
                    count_if_any(result.under_constrained, "under-constrained") +
                    count_if_any(result.lost, "lost") + count_if_any(result.skipped, "skipped"));
  add("time", fmt::format("{:.2f} ms a frame (median)", result.milliseconds));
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

  add_text("SEQUENCE", "A TUM or 7-Scenes recording, or a folder of 16-bit depth PNGs",
           [&](const std::string& text) { request.recording = text; })
      ->type_name("")
      ->required();
  add_text("-o,--output", "The folder for trajectory.txt, mesh.ply and preview.png",
           [&](const std::string& text) { request.output = text; })
      ->type_name("DIR")
      ->required();
  add_text("--camera", "In pixels; by default what the layout implies",
           [&](const std::string& text) { request.sequence.camera = parse_camera(text); })
      ->type_name("fx,fy,cx,cy");
  add_number("--depth-scale", "Units in a metre; by default 5000 for TUM, and otherwise 1000",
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
  add_text("--poses", "Fuse with these poses, and do not track: a TUM trajectory, or a recording",
           [&](const std::string& text) { request.poses = text; })
      ->type_name("FILE");
  command.add_flag("--no-color")->description("Use depth alone, as every run does in this version");
  command.add_flag("--stage-times", request.slam.time_stages,
                   "Report each stage's time, which slows a GPU");
}

}  // namespace

Run define_slam(CLI::App& command) {
  const auto request = std::make_shared<ScanRequest>();
  add_flags(command, *request);
  return [request](const Device& device) {
    const ScanResult result = scan(device, *request);
    return Report{.milliseconds = result.milliseconds,
                  .json = to_json(result, *request),
                  .text = result.frames > 0 ? to_text(result, *request, device) : "",
                  .failure = result.failure};
  };
}

}  // namespace saccade::cli
