#include "scan/scan_files.hpp"

#include <future>

#include "platform/file.hpp"
#include "platform/outputs.hpp"
#include "saccade/draw.hpp"
#include "saccade/io.hpp"

namespace saccade::detail {

std::array<std::filesystem::path, 3> scan_files(const std::filesystem::path& folder) {
  return {folder / "trajectory.txt", folder / "mesh.ply", folder / "preview.png"};
}

void prepare_scan_folder(const std::filesystem::path& folder) {
  make_output_folder(folder);
  for (const std::filesystem::path& path : scan_files(folder)) {
    const OutputFile never_committed(path);
  }
}

Mesh write_scan(const std::filesystem::path& folder, const Trajectory& trajectory,
                TsdfVolume& volume, const Camera& camera, int threads) {
  const auto [trajectory_path, mesh_path, preview_path] = scan_files(folder);
  write_trajectory(trajectory_path, trajectory);
  Mesh mesh = volume.mesh();
  std::future<void> written =
      std::async(std::launch::async, [&mesh, path = mesh_path] { write_ply(path, mesh); });
  const Image<Rgb> preview = draw_mesh(mesh, trajectory, camera, threads);
  written.get();
  write_png(preview_path, preview.view());
  return mesh;
}

}  // namespace saccade::detail
