// The files that a scan leaves in its output folder.
#pragma once

#include <filesystem>

#include "saccade/geometry.hpp"
#include "saccade/trajectory.hpp"
#include "saccade/volume.hpp"

namespace saccade::cli {

/// Makes the folder and its parents, or throws BadFile.
void make_output_folder(const std::filesystem::path& folder);

/// Makes the folder and proves that the files can be written, without touching earlier results.
/// Call it before a long run.
void prepare_scan_folder(const std::filesystem::path& folder);

/// Writes trajectory.txt, mesh.ply and preview.png, and returns the mesh. The trajectory goes
/// first, so that it is saved even if the device has failed. The camera matters only to the
/// preview, and only if a focal length is negative.
Mesh write_scan(const std::filesystem::path& folder, const Trajectory& trajectory,
                TsdfVolume& volume, const Camera& camera = {});

}  // namespace saccade::cli
