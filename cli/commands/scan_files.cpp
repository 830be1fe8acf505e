#include "commands/scan_files.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <future>
#include <system_error>
#include <utility>
#include <vector>

#include "draw/preview.hpp"
#include "draw/trajectory_plot.hpp"
#include "io/text/text_table.hpp"
#include "platform/file.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {
namespace {

constexpr const char* kTrajectoryName = "trajectory.txt";
constexpr const char* kMeshName = "mesh.ply";
constexpr const char* kPreviewName = "preview.png";

bool has_extension(const std::filesystem::path& path, std::string_view extension) {
  return detail::ends_with_in_any_case(path.string(), extension);
}

}  // namespace

void make_output_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) {
    detail::throw_write_error(folder, "the output folder cannot be made", error.value());
  }
}

std::filesystem::path make_temporary_folder(const std::string& name) {
  std::string path = std::filesystem::temp_directory_path() / (name + "-XXXXXX");
  if (mkdtemp(path.data()) == nullptr) {
    throw DeviceFailure(fmt::format("{} cannot be made: {}; name another folder in TMPDIR", path,
                                    std::generic_category().message(errno)));
  }
  return path;
}

std::filesystem::path resolved(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
}

void check_outputs(const std::vector<std::filesystem::path>& outputs,
                   const std::vector<std::filesystem::path>& others) {
  std::vector<std::filesystem::path> taken(others.size());
  std::ranges::transform(others, taken.begin(), resolved);
  for (const std::filesystem::path& output : outputs) {
    const detail::OutputFile never_committed(output);
    if (std::ranges::count(taken, resolved(output)) > 0) {
      throw detail::file_error(output,
                               "this is also an input or another output; choose a new name");
    }
    taken.push_back(resolved(output));
  }
}

void prepare_scan_folder(const std::filesystem::path& folder) {
  make_output_folder(folder);
  for (const char* name : {kTrajectoryName, kMeshName, kPreviewName}) {
    const detail::OutputFile never_committed(folder / name);
  }
}

Mesh write_scan(const std::filesystem::path& folder, const Trajectory& trajectory,
                TsdfVolume& volume, const Camera& camera, int threads) {
  write_trajectory(folder / kTrajectoryName, trajectory);
  Mesh mesh = volume.mesh();
  std::future<void> written =
      std::async(std::launch::async, [&] { write_ply(folder / kMeshName, mesh); });
  std::vector<Pose> poses(trajectory.size());
  std::ranges::transform(trajectory, poses.begin(), &StampedPose::world_from_camera);
  const Image<Rgb> preview = detail::draw_preview(mesh, poses, camera, threads);
  written.get();
  write_png(folder / kPreviewName, preview.view());
  return mesh;
}

std::vector<std::filesystem::path> ScanExports::wanted() const {
  std::vector<std::filesystem::path> paths{trajectory, point_cloud, plot};
  std::erase(paths, "");
  return paths;
}

void ScanExports::check(const std::filesystem::path& scan_folder,
                        std::vector<std::filesystem::path> other_outputs,
                        std::vector<std::filesystem::path> inputs) const {
  if (!point_cloud.empty() && !has_extension(point_cloud, ".ply")) {
    throw detail::file_error(point_cloud, "a point cloud is written as PLY; end the name in .ply");
  }
  if (!plot.empty() && !has_extension(plot, ".png") && !has_extension(plot, ".svg")) {
    throw detail::file_error(plot, "a plot is written as PNG or SVG; end the name in .png or .svg");
  }
  for (const char* name : {kTrajectoryName, kMeshName, kPreviewName}) {
    inputs.push_back(scan_folder / name);
  }
  std::ranges::copy(wanted(), std::back_inserter(other_outputs));
  check_outputs(other_outputs, inputs);
}

void ScanExports::write_point_cloud(Mesh mesh) const {
  if (!point_cloud.empty()) {
    write_ply(point_cloud, PointCloud{std::move(mesh.vertices), std::move(mesh.normals),
                                      std::move(mesh.colors)});
  }
}

void ScanExports::write_trajectory(const Trajectory& tracked, const Trajectory& every_frame) const {
  if (has_extension(trajectory, ".log")) {
    write_trajectory_log(trajectory, every_frame);
  } else if (!trajectory.empty()) {
    saccade::write_trajectory(trajectory, tracked);
  }
}

void ScanExports::write_plot(const Trajectory& tracked, const Trajectory& truth) const {
  if (!plot.empty()) {
    detail::write_figure(plot, detail::plot_trajectory(tracked, truth));
  }
}

}  // namespace saccade::cli
