#include "bench/slam_input.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/console.hpp"
#include "common/files.hpp"
#include "runtime/device_context.hpp"
#include "saccade/io.hpp"
#include "saccade/sequence.hpp"
#include "scene/render.hpp"

namespace saccade::cli {
namespace {

template <class Task>
void for_each_frame(const Device& device, const SlamInput& input, const Task& task) {
  detail::DeviceContext::of(device)->pool().for_each(static_cast<int>(input.frames.size()), task);
}

/// Colour is rendered only if `color_camera` is given.
template <class Path>
SlamInput render(const Device& device, SlamInput input, std::size_t frames, const Path& path,
                 const std::optional<Camera>& color_camera) {
  input.depth_scale = scene::kDepthUnitsPerMetre;
  input.frames.resize(frames);
  input.truth.resize(frames);
  input.colors.resize(color_camera ? frames : 0);
  for_each_frame(device, input, [&](int frame) {
    const Pose pose = path(frame);
    input.truth[frame] = {static_cast<double>(frame), pose};
    input.frames[frame] = scene::render_kinect_depth(input.surface, input.camera, pose, frame);
    if (color_camera) {
      SequenceFrame& color = input.colors[frame];
      color.color_image =
          std::make_shared<Image<Rgb>>(scene::render_color(input.surface, *color_camera, pose));
      color.color.pixels = color.color_image->view();
    }
  });
  return input;
}

}  // namespace

SlamInput generate_room(const Device& device, std::size_t frames, bool with_color) {
  // Colour is slow to render, and Slam uses it at this size.
  const Camera color_camera = scene::default_camera(320, 240);
  return render(device,
                {.name = "generated room",
                 .camera = scene::default_camera(),
                 .surface = scene::furnished_room()},
                frames, scene::hand_held_pose,
                with_color ? std::optional(color_camera) : std::nullopt);
}

SlamInput generate_lap(const Device& device) {
  constexpr int kFramesInALap = 240;
  const Camera camera = scene::default_camera(200, 150);
  SlamInput input = render(
      device, {.name = "generated lap", .camera = camera, .surface = scene::ring_hall()},
      kFramesInALap + 20,
      [](int frame) { return scene::lap_pose(static_cast<double>(frame) / kFramesInALap); },
      camera);
  for (Image<std::uint16_t>& depth : input.frames) {
    scene::bend_depth(depth, camera);
  }
  return input;
}

SlamInput load_recording(const Device& device, const std::filesystem::path& folder,
                         std::size_t frames, bool with_color) {
  const Sequence sequence = open_sequence(
      folder, {.frames = {.end = frames}, .threads = device.threads(), .color = with_color});
  for (const std::string& warning : sequence.warnings()) {
    print_warning(warning);
  }
  const std::filesystem::path whole = std::filesystem::absolute(folder / "").lexically_normal();
  SlamInput input{.name = whole.parent_path().filename().string(),
                  .camera = sequence.camera(),
                  .depth_scale = sequence.depth_scale()};
  const auto poses = poses_at(sequence.ground_truth(), sequence.timestamps());
  for (const SequenceFrame& frame : sequence) {
    if (const std::optional<Pose>& pose = poses[input.frames.size()]) {
      input.truth.push_back({static_cast<double>(input.frames.size()), *pose});
    }
    if (frame.depth.is_float()) throw bad_file(frame.path, "the benchmark takes 16-bit depth");
    auto& copy = input.frames.emplace_back(frame.depth.width(), frame.depth.height());
    std::copy_n(static_cast<const std::uint16_t*>(frame.depth.data()), copy.size(), copy.data());
    if (with_color) {
      SequenceFrame& color = input.colors.emplace_back();
      color.color = frame.color;
      if (frame.color.pixels.data == nullptr) continue;
      // The sequence's own pixels may be pinned.
      color.color_image = std::make_shared<Image<Rgb>>(*frame.color_image);
      color.color.pixels = color.color_image->view();
    }
  }
  return input;
}

void save_input(const Device& device, const SlamInput& input, const std::filesystem::path& folder) {
  make_output_folder(folder / "depth");
  for_each_frame(device, input, [&](int frame) {
    write_png(folder / "depth" / fmt::format("{:06}.png", frame), input.frames[frame].view());
  });
  write_trajectory(folder / "groundtruth.txt", input.truth);
  const Camera& camera = input.camera;
  write_file(folder / "camera-intrinsics.txt",
             fmt::format("{} 0 {}\n0 {} {}\n0 0 1\n", camera.fx, camera.cx, camera.fy, camera.cy));
}

}  // namespace saccade::cli
