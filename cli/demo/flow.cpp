// The demo's flow: the camera moves through the room, so near things slide over far ones.
#include <fmt/core.h>

#include "commands/flow_job.hpp"
#include "demo/stills.hpp"
#include "saccade/io.hpp"
#include "scene/render.hpp"

namespace saccade::cli {
namespace {

/// Unknown where a point leaves the view. Points that become hidden keep theirs, as in Sintel.
Image<FlowVector> true_flow(const scene::Scene& room, const Camera& camera,
                            const Pose& world_from_a, const Pose& world_from_b) {
  const Image<std::uint16_t> depth = scene::render_depth(room, camera, world_from_a);
  const Pose b_from_a = inverse(world_from_b) * world_from_a;
  Image<FlowVector> flow(camera.width, camera.height, kUnknownFlow);
  for (int y = 0; y < camera.height; ++y) {
    for (int x = 0; x < camera.width; ++x) {
      const float z = depth(x, y) / scene::kDepthUnitsPerMetre;
      const Vec3 point =
          b_from_a * Vec3{(x - camera.cx) / camera.fx * z, (y - camera.cy) / camera.fy * z, z};
      const float to_x = camera.fx * point.x / point.z + camera.cx;
      const float to_y = camera.fy * point.y / point.z + camera.cy;
      if (z > 0 && to_x >= 0 && to_y >= 0 && to_x <= camera.width - 1 &&
          to_y <= camera.height - 1) {
        flow(x, y) = {to_x - x, to_y - y};
      }
    }
  }
  return flow;
}

}  // namespace

Report show_flow(const Demo& demo) {
  const FlowRequest request{.a = demo.folder / "flow_a.png",
                            .b = demo.folder / "flow_b.png",
                            .output = demo.folder / "flow.flo",
                            .needles = demo.folder / "needles.png",
                            .color = demo.folder / "flow.png",
                            .truth = demo.folder / "flow_truth.flo",
                            .repeat = kRepeat};
  const scene::Scene room = scene::furnished_room();
  const Camera camera = scene::default_camera();
  const Pose world_from_a = scene::hand_held_pose(0);
  const Pose world_from_b = world_from_a * Pose{.translation = {0.005, 0, 0.08}};
  write_png(request.a, scene::render_color(room, camera, world_from_a).view());
  write_png(request.b, scene::render_color(room, camera, world_from_b).view());
  write_flow(request.truth, true_flow(room, camera, world_from_a, world_from_b).view());

  const Report report = flow_of_pair(demo.device, request);
  return summarise(
      report, "flow",
      fmt::format(
          "{:.3f} px mean end-point error, in {:.1f} px of motion as the camera steps forward",
          report.json.at("endpoint_error").number(), report.json.at("mean_magnitude").number()),
      "needles.png, flow.png, flow.flo, flow_truth.flo, flow_a.png, flow_b.png");
}

}  // namespace saccade::cli
