// Projective TSDF integration: allocates the blocks around a frame's surface, and fuses its depth
// and colour into every visible block. Calls that return a bool return false if the map is full.
#pragma once

#include <vector>

#include "rgbd/color_frame.hpp"
#include "rgbd/cpu_depth.hpp"
#include "volume/view_index.hpp"

namespace saccade::detail {

class CpuIntegrator {
 public:
  CpuIntegrator(CpuVoxelPool& pool, CpuViewIndex& index) : pool_(pool), index_(index) {}

  /// Opens a view at a known pose, and fuses the frame.
  bool integrate(const DepthView& depth, const ColorView& color, const Camera& camera,
                 const Pose& world_from_camera, const Twist& readout);

  /// Fuses the frame of the view that is open. `color` is null if the frame has none.
  bool integrate_open_view(const CpuColor* color);

 private:
  bool allocate();

  CpuVoxelPool& pool_;
  CpuViewIndex& index_;
  CpuDepth depth_;
  CpuColor color_;
  std::vector<std::vector<int>> missing_by_task_;
  std::vector<int> missing_;  // The indices of the grid cells that need a block.
  std::vector<Block> new_cells_;
};

/// integrate() is a whole job. For a plan that also tracks, call record() once, and then for each
/// frame the index's prepare(), this class's prepare(), the plan's run() and commit().
class GpuIntegrator {
 public:
  GpuIntegrator(GpuVoxelPool& pool, GpuViewIndex& index);

  bool integrate(const DepthView& depth, const ColorView& color, const Camera& camera,
                 const Pose& world_from_camera, const Twist& readout);

  /// The index's depth, and color() if it is used, must have been uploaded by the time this runs.
  void record(Plan& plan, bool with_color);
  /// `color` is empty if the frame has none. It is resampled at the depth's size over `ratio`.
  /// Before a run that fuses colour, the pool must have it enabled.
  void prepare(const ColorView& color, const Camera& camera, int ratio);
  /// Counts the run's new blocks as used. If the pool overflowed, the run changed nothing; this
  /// then grows the pool and runs `retry`, which must open the view and integrate again.
  bool commit(Plan& retry);

  [[nodiscard]] const GpuColor& color() const { return color_; }

 private:
  [[nodiscard]] std::vector<Block> claimed_cells() const;

  GpuVoxelPool& pool_;
  GpuViewIndex& index_;
  GpuColor color_{pool_.stream()};
  Buffer<int> claims_{pool_.stream()};  // A bit for each grid cell. All are 0 between frames.
  BlockCounts counts_{};
  Motion motion_ = kIdentityMotion;  // It is for integrate().
  // By whether the camera is distorted, and then by whether the frame has colour.
  Plan plans_[2][2]{{Plan(pool_.stream()), Plan(pool_.stream())},
                    {Plan(pool_.stream()), Plan(pool_.stream())}};
};

}  // namespace saccade::detail
