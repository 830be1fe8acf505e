// The files that a scan leaves in its output folder.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "saccade/geometry.hpp"
#include "saccade/trajectory.hpp"
#include "saccade/volume.hpp"

namespace saccade::cli {

/// Makes the folder and its parents, or throws BadFile.
void make_output_folder(const std::filesystem::path& folder);

/// Makes a new folder, whose name starts with `name`, where the system keeps temporary files.
std::filesystem::path make_temporary_folder(const std::string& name);

/// One spelling for each file, whether or not it exists yet.
std::filesystem::path resolved(const std::filesystem::path& path);

/// Throws BadFile for an output that cannot be written, or that would replace one of `others` or
/// another output.
void check_outputs(const std::vector<std::filesystem::path>& outputs,
                   const std::vector<std::filesystem::path>& others);

/// Makes the folder and proves that the files can be written, without touching earlier results.
/// Call it before a long run.
void prepare_scan_folder(const std::filesystem::path& folder);

/// Writes trajectory.txt, mesh.ply and preview.png, and returns the mesh. The trajectory goes
/// first, so that it is saved even if the device has failed. The camera matters only to the
/// preview, and only if a focal length is negative.
Mesh write_scan(const std::filesystem::path& folder, const Trajectory& trajectory,
                TsdfVolume& volume, const Camera& camera = {}, int threads = 0);

/// The files that a scan writes on request. Empty paths are those that were not asked for.
struct ScanExports {
  std::filesystem::path point_cloud;
  std::filesystem::path trajectory;
  std::filesystem::path plot;

  [[nodiscard]] std::vector<std::filesystem::path> wanted() const;
  /// Throws BadFile, before the run, for a name that misleads or that is taken.
  void check(const std::filesystem::path& scan_folder,
             std::vector<std::filesystem::path> other_outputs,
             std::vector<std::filesystem::path> inputs) const;

  void write_point_cloud(Mesh mesh) const;
  /// A .log gets `every_frame`, stamped with indices, and any other name TUM's rows of `tracked`.
  void write_trajectory(const Trajectory& tracked, const Trajectory& every_frame) const;
  void write_plot(const Trajectory& tracked, const Trajectory& truth) const;
};

}  // namespace saccade::cli
