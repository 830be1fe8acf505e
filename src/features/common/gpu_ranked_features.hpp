// Float features on a GPU whose number is not known beforehand, as SURF's and SIFT's are.
#pragma once

#include <functional>

#include "features/common/feature_pool.hpp"
#include "features/common/kernels/keypoint.h"
#include "runtime/plan.hpp"

namespace saccade::detail {

/// A plan that detects has a kernel that calls clear_ranking, one that calls add_keypoint, then
/// record_ranking(), kernels that describe, and record_downloads(). A plan that describes has
/// record_given() in place of the first three. Call prepare() before detect() or describe().
class GpuRankedFeatures {
 public:
  /// Grows the detector's own buffers, for that many found keypoints and rows of results.
  using Reserve = std::function<void(std::size_t found, std::size_t rows)>;

  /// `program` includes kernels/ranking.h, and `length` counts a descriptor's floats.
  GpuRankedFeatures(const Stream& stream, const Program& program, int length, int max_features,
                    Reserve reserve);

  void record_ranking(Plan& plan);
  void record_given(Plan& plan);
  /// Has the plan fill `on_host`, for a kernel that writes descriptors there too. Then they need no
  /// download, where the device can do that.
  void record_host_rows(Plan& plan);
  void record_downloads(Plan& plan);

  /// Sets up the next runs for a batch of that many images, with that many pixels in all.
  void prepare(int images, std::int64_t pixels);
  /// Runs the plan, again if the keypoints did not fit, and fills in each image's features.
  void detect(Plan& plan, FeaturePool& pool, std::span<Features> features);
  /// Runs the plan on the block's keypoints that `to_describe` lists. It overwrites all of the
  /// block's rows, and the descriptors of the others are undefined.
  void describe(Plan& plan, const FeatureBlock& block, std::span<const KeypointRef> to_describe);

  Buffer<RankingParams> params;
  Buffer<KeypointCounts> counts;
  Buffer<int> bins;
  Buffer<BatchKeypoint> found;
  /// The keypoints to describe are the first `*keypoint_count` that `refs` lists.
  Buffer<int> keypoint_count;
  Buffer<KeypointRef> refs;
  Buffer<KernelKeypoint> keypoints;
  Buffer<float> descriptors;
  Buffer<HostRows> on_host;

 private:
  void reserve_rows(std::size_t rows, std::size_t capacity);
  void reserve(int images, int capacity);
  [[nodiscard]] int count(int image) const;
  FeatureBlock download_into(FeatureBlock block, bool runs_kernels = true);

  std::shared_ptr<Gpu> gpu_;
  const Program& program_;
  int length_;
  int max_features_;
  Reserve reserve_;
  Buffer<BatchKeypoint> binned_;
  Buffer<int> first_rows_;
  Buffer<std::int8_t> signs_;
  bool writes_to_host_ = false;
  HostRows host_rows_{};
  RankingParams host_params_{};
  KeypointCounts host_counts_{};
  double pixels_ = 0;
  double density_ = 0;  ///< Keypoints per pixel: the recent peak, which decays with each run.
  std::span<std::byte> keypoints_to_;
  std::span<std::byte> descriptors_to_;
  std::span<std::byte> signs_to_;
  int given_count_ = 0;
  Rows given_rows_;
  Rows ref_rows_;
  Plan fetch_plan_;
};

}  // namespace saccade::detail
