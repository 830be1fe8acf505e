// SURF's workspace and launches on a GPU.
#pragma once

#include "features/common/gpu_images.hpp"
#include "features/common/gpu_ranked_features.hpp"
#include "features/surf/layout.hpp"

namespace saccade::detail {

/// Call load(), and then detect() or describe() on its images, whose views must last until then.
/// One plan of each kind serves every image size and batch.
class GpuSurf {
 public:
  GpuSurf(const Stream& stream, const SurfOptions& options);

  void load(std::span<const GreyView> images, std::span<const GreyView> masks);
  void detect(FeaturePool& pool, std::span<Features> features) {
    ranked_.detect(detect_plan_, pool, features);
  }
  /// Describes the block's keypoints that `refs` lists.
  void describe(const FeatureBlock& block, std::span<const KeypointRef> refs) {
    ranked_.describe(describe_plan_, block, refs);
  }

  [[nodiscard]] const SurfLayout& layout() const { return layout_; }

 private:
  void record_planes(Plan& plan);
  void record_description(Plan& plan);
  SurfBatchParams make_tiles();

  Stream stream_;
  SurfLayout layout_;
  std::vector<SurfTile> host_tiles_;
  GpuImages input_{stream_};
  Buffer<SurfTables> tables_{stream_};
  Buffer<SurfBatchParams> batch_{stream_};
  Buffer<SurfImage> images_{stream_};
  Buffer<SurfTile> tiles_{stream_};
  Buffer<uint> integral_{stream_};
  Buffer<uint> quads_{stream_};
  Buffer<SurfCounters> counters_{stream_};
  Buffer<int> bands_{stream_};
  Buffer<uchar> patches_{stream_};
  GpuRankedFeatures ranked_;
  Plan detect_plan_{stream_};
  Plan describe_plan_{stream_};
};

}  // namespace saccade::detail
