// The memory behind Features.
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
  std::span<std::int8_t> signs;      ///< Empty but for Metric::l2.
  std::span<int> counts_or_indices;  ///< Each image's count, or the indices of the undescribed.
};

class FeaturePool {
 public:
  /// `length` counts bytes or floats, as in a DescriptorView.
  FeaturePool(Device device, int length, Metric metric);

  /// Reuses a block once nobody holds it or any Features in it.
  FeatureBlock acquire(std::size_t rows, std::size_t counts_or_indices);

  static Features publish(const FeatureBlock& block, std::size_t first_row, int count,
                          std::span<const int> undescribed = {});

 private:
  PinnedPool memory_;
  DescriptorView shape_;
};

}  // namespace saccade::detail
