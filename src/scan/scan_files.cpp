#include "scan/scan_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "io/maps/ply.hpp"
#include "io/text/trajectory_file.hpp"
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

ScanWriter::ScanWriter(std::filesystem::path folder, std::vector<int> segments)
    : folder_(std::move(folder)), segments_(std::move(segments)) {
  if (std::ranges::any_of(scan_files(folder_), is_file)) batch_.emplace();
}

void ScanWriter::write_tables(std::span<const FrameRecord> records) const {
  for (std::size_t number = 0; number < segments_.size(); ++number) {
    make_output_folder(folder_of(number));
    OutputFile file(scan_files(folder_of(number)).front());
    for (const FrameRecord& record : records) {
      if (number == 0 ? record.status == TrackingStatus::tracked
                      : record.anchor.segment == segments_[number])
        file.write(
            trajectory_row({record.timestamp, record.world_from_camera}, record.timestamp_text));
    }
    file.commit();
  }
  OutputFile file(scan_files(folder_).back());
  file.write("timestamp,status,reason,confidence,segment\n");
  for (const FrameRecord& record : records) {
    const int segment = record.anchor.segment;
    std::string_view reason = record.by_odometry ? "the pose rests on odometry" : record.reason;
    if (segment > 0) reason = "its segment is not joined to the first";
    file.write(fmt::format(
        "{},{},{},{:.3f},{}\n",
        record.timestamp_text.empty() ? fmt::format("{:.6f}", record.timestamp)
                                      : record.timestamp_text,
        to_string(record.status), reason, segment < 0 ? 0 : record.confidence,
        segment < 0 ? ""
                    : std::to_string(std::ranges::find(segments_, segment) - segments_.begin())));
  }
  file.commit();
}

void ScanWriter::write_meshes(const ScanResult& result, int threads) const {
  const auto write = [&](std::size_t number, const Mesh& mesh, Trajectory path) {
    const auto [trajectory_path, mesh_path, preview_path, table_path] =
        scan_files(folder_of(number));
    const Pose mesh_from_world = inverse(Pose{.translation = result.mesh_offset});
    for (StampedPose& pose : path)
      pose.world_from_camera = mesh_from_world * pose.world_from_camera;
    std::future<Image<Rgb>> preview =
        std::async([&] { return draw_mesh(mesh, path, result.camera, threads); });
    write_ply_with_offset(mesh_path, mesh, result.mesh_offset);
    write_png(preview_path, preview.get().view());
  };
  write(0, result.mesh, result.trajectory);
  for (std::size_t index = 0; index < result.segments.size(); ++index)
    write(index + 1, result.segments[index].mesh, result.segments[index].trajectory);
}

void ScanWriter::finish() {
  if (batch_) batch_->commit();
  remove_stale_segments();
}

std::filesystem::path ScanWriter::folder_of(std::size_t number) const {
  return number == 0 ? folder_ : folder_ / fmt::format("segment-{}", number);
}

// What an earlier scan wrote for further segments would pass for this one's. Other files stay.
void ScanWriter::remove_stale_segments() const {
  std::error_code ignored;
  for (std::size_t number = segments_.size(); is_folder(folder_of(number)); ++number) {
    const std::filesystem::path stale = folder_of(number);
    const auto [trajectory, mesh, preview, table] = scan_files(stale);
    // A folder with a table of its own is another scan's output, and no segment.
    if (is_file(table)) continue;
    for (const auto& path : {trajectory, mesh, preview, stale})
      std::filesystem::remove(path, ignored);
  }
}

}  // namespace saccade::detail
