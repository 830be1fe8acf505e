// Depth frames decoded into memory, with their truth: what the benchmark and the demo run on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "saccade/device.hpp"
#include "saccade/image.hpp"
#include "saccade/sequence.hpp"
#include "saccade/trajectory.hpp"
#include "scene/scene.hpp"

namespace saccade::cli {

struct SlamInput {
  std::string name;
  Camera camera;
  float depth_scale = 0;
  std::vector<Image<std::uint16_t>> frames;
  Trajectory truth;      ///< Stamped with frame numbers. It may have gaps, or be empty.
  scene::Scene surface;  ///< In the truth's world; empty if it is not known.
  std::vector<SequenceFrame> colors{};  ///< None, or one for each frame, with its colour alone.

  [[nodiscard]] Frame frame(std::size_t number) const {
    return {.depth = {frames[number].view(), depth_scale},
            .color = colors.empty() ? ColorView{} : colors[number].color};
  }
};

/// The furnished room at 640x480 with a Kinect's noise, rendered on the device's host threads.
SlamInput generate_room(const Device& device, std::size_t frames, bool with_color = false);

/// A little over a lap of the hall, small and in colour, with bent depth.
SlamInput generate_lap(const Device& device);

/// At most the first `frames` of a recording.
SlamInput load_recording(const Device& device, const std::filesystem::path& folder,
                         std::size_t frames, bool with_color = false);

/// Writes depth/N.png, camera-intrinsics.txt and groundtruth.txt: a recording of its own, which
/// other programs can read without knowing the original's layout.
void save_input(const Device& device, const SlamInput& input, const std::filesystem::path& folder);

}  // namespace saccade::cli
