// A pool of the memory that Features point into.
#pragma once

#include <optional>

#include "features/common/device_descriptors.hpp"
#include "runtime/pinned_pool.hpp"
#include "runtime/slot_pool.hpp"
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
  /// If it is set, the descriptors go there instead.
  std::shared_ptr<DeviceDescriptors> on_device;

  /// Where a plan is to put the descriptors.
  [[nodiscard]] std::span<std::byte> descriptor_target() const {
    return std::as_writable_bytes(on_device ? on_device->rows() : descriptors);
  }
  /// The descriptors, if the metric is Metric::l2.
  [[nodiscard]] std::span<float> floats() const {
    return {reinterpret_cast<float*>(descriptors.data()), descriptors.size() / sizeof(float)};
  }
};

enum class Signs { none, kept };

/// Call acquire() or acquire_for_plan(), fill the block, and then call publish() for each image in
/// it.
class FeaturePool {
 public:
  /// `length` counts bytes or floats, as in a DescriptorView.
  FeaturePool(const Device& device, int length, Metric metric, bool keep_on_device = false,
              Signs signs = Signs::none);

  /// Reuses a block once nobody holds it or any Features in it.
  FeatureBlock acquire(std::size_t rows, std::size_t counts_or_indices);
  /// The same, for descriptors that the host does not touch, and that may so stay on the device.
  FeatureBlock acquire_for_plan(std::size_t rows, std::size_t counts_or_indices);

  /// Returns a view of `count` rows of the block, which keeps the block alive.
  Features publish(const FeatureBlock& block, std::size_t first_row, int count,
                   std::span<const int> undescribed = {});

 private:
  struct Slot {
    explicit Slot(const Stream& stream) : store(std::make_shared<DeviceDescriptors>(stream)) {}
    std::shared_ptr<DeviceDescriptors> store;
  };

  /// It is null unless descriptors stay on the device.
  std::shared_ptr<DeviceDescriptors> mirror_of(const FeatureBlock& block);

  PinnedPool memory_;
  DescriptorView shape_;
  Signs signs_;
  std::optional<Stream> stream_;  ///< It is set if descriptors stay on the device.
  SlotPool<Slot> device_memory_;
};

}  // namespace saccade::detail
