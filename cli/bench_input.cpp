#include "bench_input.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "console.hpp"
#include "io/file.hpp"
#include "runtime/device_context.hpp"
#include "saccade/io.hpp"
#include "saccade/sequence.hpp"
#include "scan_files.hpp"
#include "scene/render.hpp"

namespace saccade::cli {
namespace {

template <class Task>
void for_each_frame(const Device& device, const SlamInput& input, const Task& task) {
  detail::DeviceContext::of(device)->pool().for_each(static_cast<int>(input.frames.size()), task);
}

}  // namespace

SlamInput generate_room(const Device& device, std::size_t frames) {
  SlamInput input{.name = "generated room",
                  .camera = scene::default_camera(),
                  .depth_scale = scene::kDepthUnitsPerMetre,
                  .surface = scene::furnished_room()};
  input.frames.resize(frames);
  input.truth.resize(frames);
  for_each_frame(device, input, [&](int frame) {
    const Pose pose = scene::hand_held_pose(frame);
    input.truth[frame] = {static_cast<double>(frame), pose};
    input.frames[frame] = scene::render_kinect_depth(input.surface, input.camera, pose, frame);
  });
  return input;
}

SlamInput load_recording(const Device& device, const std::filesystem::path& folder,
                         std::size_t frames) {
  const Sequence sequence =
      open_sequence(folder, {.frames = {.end = frames}, .threads = device.threads()});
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
    auto& copy = input.frames.emplace_back(frame.depth.width(), frame.depth.height());
    std::copy_n(static_cast<const std::uint16_t*>(frame.depth.data()), copy.size(), copy.data());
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
  detail::OutputFile matrix(folder / "camera-intrinsics.txt");
  matrix.write(
      fmt::format("{} 0 {}\n0 {} {}\n0 0 1\n", camera.fx, camera.cx, camera.fy, camera.cy));
  matrix.commit();
}

}  // namespace saccade::cli
