#include "commands/scan_report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "common/console.hpp"
#include "common/values.hpp"

namespace saccade::cli {
namespace {

/// 517.3F would otherwise print as 517.2999877929688.
double tidy(float value) { return parse_numbers(fmt::format("{}", value)).front(); }

std::vector<double> coefficients(const Distortion& lens) {
  std::vector<double> all{lens.k1, lens.k2, lens.p1, lens.p2, lens.k3, lens.k4, lens.k5, lens.k6};
  if (lens.k4 == 0 && lens.k5 == 0 && lens.k6 == 0) all.resize(5);
  if (lens.fisheye) all = {lens.k1, lens.k2, lens.k3, lens.k4};
  for (double& value : all) value = tidy(static_cast<float>(value));
  return all;
}

/// The poses that are not finite, which is how a ground truth marks the frames that it lost.
std::size_t count_lost(const Trajectory& truth) {
  return std::ranges::count_if(truth, [](const StampedPose& pose) {
    const auto& [rotation, translation] = pose.world_from_camera;
    const auto is_finite = [](double value) { return std::isfinite(value); };
    return !std::ranges::all_of(rotation, is_finite) ||
           !std::ranges::all_of(translation, is_finite);
  });
}

Json to_json(const Camera& camera) {
  Json json{{"fx", tidy(camera.fx)}, {"fy", tidy(camera.fy)}, {"cx", tidy(camera.cx)},
            {"cy", tidy(camera.cy)}, {"width", camera.width}, {"height", camera.height}};
  if (camera.distortion != Distortion{}) {
    json["distortion"] = Json::array(coefficients(camera.distortion));
    if (camera.distortion.fisheye) json["fisheye"] = true;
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
            {"loop_closure", result.loop_closure},
            {"segments", result.segments.size()},
            {"refined", result.refined},
            {"removed_depth_bias", result.removed_depth_bias},
            {"refined_camera", result.refined_camera ? to_json(*result.refined_camera) : Json()},
            {"map_bytes", result.map_bytes},
            {"map_full", result.map_full},
            {"written", result.written},
            {"vertices", result.mesh.vertices.size()},
            {"triangles", result.mesh.triangles.size()},
            {"frames_per_second", frames_per_second(result)},
            {"seconds",
             {{"start", result.seconds.start},
              {"frames", result.seconds.frames},
              {"refine", result.seconds.refine},
              {"save", result.seconds.save}}}};
  if (result.color) {
    json["color"] = {{"camera", to_json(result.color->camera)},
                     {"registered", result.color->registered},
                     {"frames_without", result.color->frames_without}};
  }
  if (const auto& up = result.up)
    json["up"] = Json::array(std::array{tidy(up->x), tidy(up->y), tidy(up->z)});
  if (result.mesh_offset != std::array<double, 3>{})
    json["mesh_offset"] = Json::array(result.mesh_offset);
  if (const auto& grid = result.occupancy) {
    const auto [x, y, z] = grid->origin;
    const auto [east, north, above] = result.mesh_offset;
    json["distance_field"] = {
        {"origin", Json::array(std::array{tidy(x) + east, tidy(y) + north, tidy(z) + above})},
        {"voxel_size", tidy(grid->cell_size)}};
  }
  if (const auto& floor = result.floor_from_world) {
    for (std::size_t row = 0; row < 3; ++row) {
      const double* turn = &floor->rotation[3 * row];
      json["floor_from_world"].push_back(
          Json::array(std::array{turn[0], turn[1], turn[2], floor->translation[row]}));
    }
    json["floor_from_world"].push_back(Json::array(std::array{0, 0, 0, 1}));
  }
  if (result.ate) {
    json["ate_rmse"] = result.ate->rmse;
    json["ate_pairs"] = result.ate->pairs;
    json["true_poses_skipped"] = count_lost(result.truth);
  }
  if (request.options.slam.time_stages) {
    const StageTimes& times = result.stage_times;
    json["stage_milliseconds"] = {{"preprocess", times.preprocess},
                                  {"track", times.track},
                                  {"integrate", times.integrate},
                                  {"raycast", times.raycast}};
  }
  json["warnings"] = Json::array(result.warnings);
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
    add("lens", fmt::format("{} {}", camera.distortion.fisheye ? "fisheye" : "distortion",
                            fmt::join(coefficients(camera.distortion), ",")));
  }
  if (const std::optional<SequenceColor>& color = result.color) {
    add("colour", fmt::format("{}x{}, {}registered to depth", color->camera.width,
                              color->camera.height, color->registered ? "" : "not ") +
                      count_if_any(color->frames_without, "of the frames without"));
  }
  add("device", fmt::format("{}: {}", to_string(device.backend()), device.name()));
  add("frames", fmt::format("{} of {} {}", result.tracked, result.frames,
                            request.options.poses ? "fused" : "tracked") +
                    count_if_any(result.under_constrained, "under-constrained") +
                    count_if_any(result.lost, "lost") + count_if_any(result.skipped, "skipped") +
                    count_if_any(result.relocalized, "relocalised"));
  if (result.loops_closed > 0) {
    add("loops", fmt::format("{} closed", result.loops_closed));
  }
  if (result.refined) {
    add("refined",
        fmt::format("in {:.2f} s{}", result.seconds.refine,
                    result.removed_depth_bias ? ", with the sensor's depth bias removed" : ""));
  }
  if (const auto& up = result.up)
    add("up", fmt::format("{:.3f},{:.3f},{:.3f}", up->x, up->y, up->z));
  if (const auto& grid = result.occupancy) {
    add("field", fmt::format("{} cells of {} m, the first at {:.3f},{:.3f},{:.3f}",
                             fmt::join(grid->size, "x"), grid->cell_size, grid->origin.x,
                             grid->origin.y, grid->origin.z));
  }
  add("time", fmt::format("{:.2f} ms a frame (median); {:.0f} frames a second, reading included",
                          result.milliseconds, frames_per_second(result)));
  if (request.options.slam.time_stages) {
    const StageTimes& times = result.stage_times;
    add("stages",
        fmt::format("preprocess {:.3f}, track {:.3f}, integrate {:.3f}, raycast {:.3f} ms",
                    times.preprocess, times.track, times.integrate, times.raycast));
  }
  if (const auto& error = result.ate) {
    add("ATE", fmt::format("{:.4f} m RMS over {} poses", error->rmse, error->pairs) +
                   count_if_any(count_lost(result.truth), "of the truth's skipped as not finite"));
  }
  if (result.written) {
    add("map", fmt::format("{:.1f} MB{}; a mesh of {} vertices and {} triangles",
                           static_cast<double>(result.map_bytes) / kMegabyte,
                           result.map_full ? " (full)" : "", result.mesh.vertices.size(),
                           result.mesh.triangles.size()));
    add("wrote", "trajectory.txt, mesh.ply, preview.png and frames.csv in " +
                     request.options.output->string());
    for (const std::filesystem::path& path : request.other_outputs()) {
      add("", path.string());
    }
  }
  return text;
}

}  // namespace

Report report_scan(const ScanResult& result, const ScanRequest& request, const Device& device) {
  return {.milliseconds = result.milliseconds,
          .json = to_json(result, request),
          .text = result.frames > 0 ? to_text(result, request, device) : ""};
}

}  // namespace saccade::cli
