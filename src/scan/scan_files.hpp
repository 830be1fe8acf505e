// The files that a scan leaves in its output folder.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <span>

#include "platform/output_file.hpp"
#include "saccade/scan.hpp"
#include "scan/frame_record.hpp"

namespace saccade::detail {

/// The paths of trajectory.txt, mesh.ply, preview.png and frames.csv, in that order.
std::array<std::filesystem::path, 4> scan_files(const std::filesystem::path& folder);

/// Makes the folder and proves that the files can be written, without touching earlier results.
/// Call it before a long run.
void prepare_scan_folder(const std::filesystem::path& folder);

/// Call write_tables(), write_meshes() and finish(), on one thread. An earlier scan's results stay
/// whole until finish(). Where there are none, each file is kept as soon as it is written, so that
/// the poses outlast a device or a memory that fails on the mesh.
class ScanWriter {
 public:
  /// `segments` are Segments::apart(), whose positions number them.
  ScanWriter(std::filesystem::path folder, std::vector<int> segments);

  /// Writes each segment's trajectory, and frames.csv.
  void write_tables(std::span<const FrameRecord> records) const;
  /// Writes each segment's mesh and preview. The threads are draw_mesh()'s.
  void write_meshes(const ScanResult& result, int threads) const;
  void finish();

 private:
  [[nodiscard]] std::filesystem::path folder_of(std::size_t number) const;
  void remove_stale_segments() const;

  std::filesystem::path folder_;
  std::vector<int> segments_;
  std::optional<OutputBatch> batch_;
};

}  // namespace saccade::detail
