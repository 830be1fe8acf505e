// SURF's workspace and launches on a GPU.
#pragma once

#include <cstdint>

#include "features/surf/layout.hpp"
#include "runtime/plan.hpp"

namespace saccade::detail {

/// Call record_detect() or record_describe() once for each plan, and prepare() before each run. One
/// plan serves every image size and batch. The number of blobs is not known beforehand, so a plan
/// that detects runs as `do plan.run(); while (surf.grow_if_overflowed());`. One that describes
/// needs reserve_rows() first.
class GpuSurf {
 public:
  GpuSurf(const Stream& stream, const SurfOptions& options);

  /// Finds and describes the keypoints of the images that lie in `input`. It fills keypoints(),
  /// descriptors(), signs(), first_rows() and counts(), and adds one small download.
  void record_detect(Plan& plan, const Buffer<uchar>& input);
  /// Uploads keypoints of the first image, and describes the `*keypoint_count` that `refs` lists.
  void record_describe(Plan& plan, const Buffer<uchar>& input, const Rows* keypoints,
                       const Rows* refs, const int* keypoint_count);

  /// Sets up the next runs for one image or more. It does nothing if their layout is unchanged.
  void prepare(std::span<const BatchImage> images);
  /// Makes room for that many rows of results.
  void reserve_rows(std::size_t rows);
  /// If the last run found more blobs than fit, and so gave none, grows and returns true.
  bool grow_if_overflowed();

  [[nodiscard]] const SurfLayout& layout() const { return layout_; }
  /// How many keypoints the last run gave for an image.
  [[nodiscard]] int count(int image) const {
    return layout_.kept_count(host_counters_.blobs_of[image]);
  }
  /// Image n's features start at row first_rows()[n], and there are counts()[n] of them.
  [[nodiscard]] const Buffer<KernelKeypoint>& keypoints() const { return keypoints_; }
  [[nodiscard]] const Buffer<float>& descriptors() const { return descriptors_; }
  [[nodiscard]] const Buffer<std::int8_t>& signs() const { return signs_; }
  [[nodiscard]] const Buffer<int>& first_rows() const { return first_rows_; }
  [[nodiscard]] const Buffer<int>& counts() const { return counts_; }

 private:
  void record_planes(Plan& plan, const Buffer<uchar>& input);
  void record_description(Plan& plan);
  void make_tiles();
  void reserve_blobs(int capacity);

  SurfLayout layout_;
  int compute_units_;
  SurfBatchParams host_batch_{};
  SurfCounters host_counters_{};
  std::vector<SurfTile> host_tiles_;
  Buffer<SurfTables> tables_;
  Buffer<SurfBatchParams> batch_;
  Buffer<SurfImage> images_;
  Buffer<SurfTile> tiles_;
  Buffer<uint> integral_;
  Buffer<uint> quads_;
  Buffer<SurfCounters> counters_;
  Buffer<int> bins_;
  Buffer<SurfBlob> blobs_;
  Buffer<SurfBlob> binned_;
  Buffer<int> first_rows_;
  Buffer<int> keypoint_count_;
  Buffer<SurfKeypointRef> refs_;
  Buffer<int> bands_;
  Buffer<uchar> patches_;
  Buffer<KernelKeypoint> keypoints_;
  Buffer<float> descriptors_;
  Buffer<std::int8_t> signs_;
  Buffer<int> counts_;
};

}  // namespace saccade::detail
