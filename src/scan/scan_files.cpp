#include "scan/scan_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "platform/file.hpp"
#include "platform/outputs.hpp"
#include "saccade/draw.hpp"
#include "saccade/io.hpp"

namespace saccade::detail {

std::array<std::filesystem::path, 4> scan_files(const std::filesystem::path& folder) {
  return {folder / "trajectory.txt", folder / "mesh.ply", folder / "preview.png",
          folder / "frames.csv"};
}

void prepare_scan_folder(const std::filesystem::path& folder) {
  make_output_folder(folder);
  for (const std::filesystem::path& path : scan_files(folder)) {
    const OutputFile never_committed(path);
  }
}

Mesh write_scan(const std::filesystem::path& folder, const Trajectory& trajectory,
                TsdfVolume& volume, const Camera& camera, int threads) {
  const auto [trajectory_path, mesh_path, preview_path, table_path] = scan_files(folder);
  write_trajectory(trajectory_path, trajectory);
  Mesh mesh = volume.mesh();
  std::future<void> written =
      std::async(std::launch::async, [&mesh, path = mesh_path] { write_ply(path, mesh); });
  const Image<Rgb> preview = draw_mesh(mesh, trajectory, camera, threads);
  written.get();
  write_png(preview_path, preview.view());
  return mesh;
}

void write_frame_table(const std::filesystem::path& folder, std::span<const FrameRecord> records,
                       std::span<const int> segments) {
  OutputFile file(scan_files(folder).back());
  file.write("timestamp,status,reason,confidence,segment\n");
  for (const FrameRecord& record : records) {
    const int segment = record.anchor.segment;
    std::string_view reason = record.by_odometry ? "the pose rests on odometry" : record.reason;
    if (segment > 0) reason = "its segment is not joined to the first";
    file.write(fmt::format(
        "{:.6f},{},{},{:.3f},{}\n", record.timestamp, to_string(record.status), reason,
        segment < 0 ? 0 : record.confidence,
        segment < 0 ? ""
                    : std::to_string(std::ranges::find(segments, segment) - segments.begin())));
  }
  file.commit();
}

std::filesystem::path segment_folder(const std::filesystem::path& folder, std::size_t number) {
  return folder / fmt::format("segment-{}", number);
}

void remove_segments_from(const std::filesystem::path& folder, std::size_t number) {
  std::error_code ignored;
  for (; is_folder(segment_folder(folder, number)); ++number) {
    const std::filesystem::path stale = segment_folder(folder, number);
    const auto [trajectory, mesh, preview, table] = scan_files(stale);
    // A folder with a table of its own is another scan's output, and no segment.
    if (is_file(table)) continue;
    for (const auto& path : {trajectory, mesh, preview, stale})
      std::filesystem::remove(path, ignored);
  }
}

}  // namespace saccade::detail
