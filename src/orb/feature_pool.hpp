// The memory behind Features.
#pragma once

#include <vector>

#include "saccade/features.hpp"

namespace saccade::detail {

/// Room for some images' features, in pinned memory that a plan's last step can fill.
struct FeatureBlock {
  std::shared_ptr<void> owner;
  DescriptorView shape;  ///< The descriptors' length and metric.
  std::span<Keypoint> keypoints;
  std::span<std::uint8_t> descriptors;
  std::span<int> numbers;  ///< Each image's count, or the indices of the undescribed.
};

class FeaturePool {
 public:
  FeaturePool(Device device, int descriptor_bytes, Metric metric)
      : device_(std::move(device)), shape_{.length = descriptor_bytes, .metric = metric} {}

  /// Reuses a block once nobody holds it or any Features in it.
  FeatureBlock acquire(std::size_t rows, std::size_t numbers);

  static Features publish(const FeatureBlock& block, std::size_t first_row, int count,
                          std::span<const int> undescribed = {});

 private:
  struct Allocation {
    std::shared_ptr<void> memory;
    std::size_t bytes;
  };

  std::shared_ptr<void> find_room(std::size_t bytes);

  Device device_;
  DescriptorView shape_;
  std::vector<Allocation> allocations_;
};

}  // namespace saccade::detail
