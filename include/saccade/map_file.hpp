// SLAM's map in a file. Errors are as in io.hpp.
#pragma once

#include <filesystem>

#include "saccade/device.hpp"
#include "saccade/geometry.hpp"
#include "saccade/slam.hpp"

namespace saccade {

/// Writes the voxels, their colour, the keyframes and the last pose, after Slam::finish().
void save_map(const std::filesystem::path& path, Slam& slam);

/// A Slam that goes on from a saved map, on any device and with any camera. The map's own voxel
/// size and truncation replace the options'.
Slam load_map(const std::filesystem::path& path, const Device& device, const Camera& camera,
              const SlamOptions& options = {});

}  // namespace saccade
