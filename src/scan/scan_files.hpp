// The files that a scan leaves in its output folder.
#pragma once

#include <array>
#include <filesystem>

#include "saccade/geometry.hpp"
#include "saccade/trajectory.hpp"
#include "saccade/volume.hpp"

namespace saccade::detail {

/// The paths of trajectory.txt, mesh.ply and preview.png, in that order.
std::array<std::filesystem::path, 3> scan_files(const std::filesystem::path& folder);

/// Makes the folder and proves that the files can be written, without touching earlier results.
/// Call it before a long run.
void prepare_scan_folder(const std::filesystem::path& folder);

/// Writes the three files, and returns the mesh. The trajectory goes first, so that it is saved
/// even if the device has failed. The camera and the threads are draw_mesh()'s.
Mesh write_scan(const std::filesystem::path& folder, const Trajectory& trajectory,
                TsdfVolume& volume, const Camera& camera, int threads);

}  // namespace saccade::detail
