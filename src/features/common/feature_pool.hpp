// A pool of the pinned memory that Features point into.
#pragma once

#include "runtime/pinned_pool.hpp"
#include "saccade/features.hpp"

namespace saccade::detail {

/// Room for some images' features, in pinned memory that a plan's last step can fill.
struct FeatureBlock {
  std::shared_ptr<void> owner;
  DescriptorView shape;  ///< The descriptors' length and metric.
  std::span<Keypoint> keypoints;
  std::span<std::uint8_t> descriptors;
  std::span<std::int8_t> signs;  ///< It is empty unless the pool keeps signs.
  /// After detection it holds each image's count. After description it holds the indices of the
  /// keypoints that could not be described.
  std::span<int> counts_or_indices;

  /// The descriptors, if the metric is Metric::l2.
  [[nodiscard]] std::span<float> floats() const {
    return {reinterpret_cast<float*>(descriptors.data()), descriptors.size() / sizeof(float)};
  }
};

enum class Signs { none, kept };

/// Call acquire(), fill the block, and then call publish() for each image in it.
class FeaturePool {
 public:
  /// `length` counts bytes or floats, as in a DescriptorView.
  FeaturePool(Device device, int length, Metric metric, Signs signs = Signs::none);

  /// Reuses a block once nobody holds it or any Features in it.
  FeatureBlock acquire(std::size_t rows, std::size_t counts_or_indices);

  /// Returns a view of `count` rows of the block, which keeps the block alive.
  static Features publish(const FeatureBlock& block, std::size_t first_row, int count,
                          std::span<const int> undescribed = {});

 private:
  PinnedPool memory_;
  DescriptorView shape_;
  Signs signs_;
};

}  // namespace saccade::detail
