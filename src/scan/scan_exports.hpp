// What a scan writes for other programs: a distance field, a 2D map and a textured model.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "model/photos.hpp"
#include "scan/scan_log.hpp"

namespace saccade::detail {

/// Call add() for each frame, and at the end run each of steps().
class ScanExports {
 public:
  /// Throws for a file that has the wrong name, or that the recording cannot give.
  ScanExports(Device device, const Sequence& sequence, const ScanOptions& options,
              ScanResult& result, ScanLog& log);

  /// The files that will be written.
  [[nodiscard]] std::vector<std::filesystem::path> paths() const;
  /// The frame is the log's last.
  void add(const SequenceFrame& frame);
  [[nodiscard]] std::size_t memory_held() const { return photos_ ? photos_->memory_held() : 0; }
  /// There is one for each file, so that one's failure loses no other. The result must have its
  /// mesh.
  std::vector<std::function<void()>> steps(TsdfVolume& volume);

 private:
  void write_distance_field(TsdfVolume& volume);
  void write_occupancy(TsdfVolume& volume);
  void write_model();
  [[nodiscard]] Pose mesh_from_world() const {
    return inverse(Pose{.translation = result_.mesh_offset});
  }
  /// Throws if the mesh is empty, as `output` then cannot be made.
  Pose floor_from_mesh(const std::filesystem::path& output);

  Device device_;
  const ScanOptions& options_;
  ScanResult& result_;
  ScanLog& log_;
  std::optional<PhotoSelector> photos_;
};

}  // namespace saccade::detail
