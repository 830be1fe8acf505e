#include "scan_files.hpp"

#include <algorithm>
#include <system_error>
#include <vector>

#include "draw/preview.hpp"
#include "io/file.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {
namespace {

constexpr const char* kTrajectoryName = "trajectory.txt";
constexpr const char* kMeshName = "mesh.ply";
constexpr const char* kPreviewName = "preview.png";

}  // namespace

void make_output_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) {
    throw detail::file_error(folder, "the output folder cannot be made: {}", error.message());
  }
}

void prepare_scan_folder(const std::filesystem::path& folder) {
  make_output_folder(folder);
  for (const char* name : {kTrajectoryName, kMeshName, kPreviewName}) {
    const detail::OutputFile never_committed(folder / name);
  }
}

Mesh write_scan(const std::filesystem::path& folder, const Trajectory& trajectory,
                TsdfVolume& volume, const Camera& camera) {
  write_trajectory(folder / kTrajectoryName, trajectory);
  Mesh mesh = volume.mesh();
  write_ply(folder / kMeshName, mesh);
  std::vector<Pose> poses(trajectory.size());
  std::ranges::transform(trajectory, poses.begin(), &StampedPose::world_from_camera);
  write_png(folder / kPreviewName, detail::draw_preview(mesh, poses, camera).view());
  return mesh;
}

}  // namespace saccade::cli
