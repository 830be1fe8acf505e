// ORB's workspace and launches on a GPU.
#pragma once

#include <optional>

#include "features/orb/kernels/selection.h"
#include "features/orb/layout.hpp"
#include "runtime/plan.hpp"

namespace saccade::detail {

/// Records launches, but no transfers, in the caller's plan. Call record_pyramid() and then
/// record_detect() or record_describe() once for each plan, and prepare() before each run. One plan
/// serves every image size and batch.
class GpuOrb {
 public:
  /// Kernels loop over their work, so any number of groups is right; the default fills the GPU.
  GpuOrb(const Stream& stream, const OrbOptions& options, std::optional<int> groups = {});

  /// Builds the levels of the images that lie in `input`.
  void record_pyramid(Plan& plan, const Buffer<uchar>& input);
  /// Fills keypoints(), descriptors() and counts().
  void record_detect(Plan& plan);
  /// Describes the first image at the first `count[0]` of `poses`.
  void record_describe(Plan& plan, const Buffer<OrbPatchPose>& poses, const Buffer<int>& count,
                       const Buffer<uint>& descriptors);

  /// Sets up the next runs for one image or more. It does nothing if their layout is unchanged.
  void prepare(std::span<const OrbImage> images);

  [[nodiscard]] const OrbLayout& layout() const { return layout_; }
  /// Image n's features start at row n * max_features, and there are counts()[n] of them.
  [[nodiscard]] const Buffer<OrbKeypoint>& keypoints() const { return keypoints_; }
  [[nodiscard]] const Buffer<uint>& descriptors() const { return descriptors_; }
  [[nodiscard]] const Buffer<int>& counts() const { return counts_; }

 private:
  /// Returns where each stage's tiles start.
  OrbBatchParams make_tiles();
  void add_tiles(int level, int left, int top, int right, int bottom, int width, int height);

  OrbLayout layout_;
  Shape shape_;
  std::vector<OrbTile> host_tiles_;
  Buffer<OrbPattern> pattern_;
  Buffer<OrbBatchParams> batch_;
  Buffer<OrbLevel> levels_;
  Buffer<OrbTile> tiles_;
  Buffer<ResizeTap> taps_;
  Buffer<uchar> pyramid_;
  Buffer<int> counters_;
  Buffer<int> quadrants_;
  Buffer<OrbCorner> found_;
  Buffer<OrbCorner> ranked_;
  Buffer<OrbSlot> slots_;
  Buffer<OrbKeypoint> keypoints_;
  Buffer<uint> descriptors_;
  Buffer<int> counts_;
};

}  // namespace saccade::detail
