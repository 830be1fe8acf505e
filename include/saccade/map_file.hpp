// SLAM's map in a file. Errors are as in io.hpp.
#pragma once

#include <filesystem>

#include "saccade/device.hpp"
#include "saccade/geometry.hpp"
#include "saccade/slam.hpp"

namespace saccade {

/// Calls Slam::finish(), then writes the voxels, their colour, the keyframes and the last pose.
void save_map(const std::filesystem::path& path, Slam& slam);

/// Makes a Slam that continues a saved map, on any device and with any camera. The map's own voxel
/// size and truncation replace the options', and its voxels must fit in their memory budget.
Slam load_map(const std::filesystem::path& path, const Device& device, const Camera& camera,
              const SlamOptions& options = {});

}  // namespace saccade
