#include "orb/feature_pool.hpp"

#include <atomic>

namespace saccade::detail {
namespace {

// Blocks past these belong to their Features alone.
constexpr std::size_t kMaxPooled = 256;

// A GPU writes aligned memory 16 bytes at a time.
std::size_t aligned(std::size_t bytes) { return (bytes + 15) / 16 * 16; }

}  // namespace

std::shared_ptr<void> FeaturePool::find_room(std::size_t bytes) {
  const auto is_free = [](const Allocation& pooled) { return pooled.memory.use_count() == 1; };
  for (const Allocation& pooled : allocations_) {
    if (pooled.bytes < bytes || !is_free(pooled)) continue;
    // Another thread may have been the last to read it.
    std::atomic_thread_fence(std::memory_order_acquire);
    return pooled.memory;
  }
  std::erase_if(allocations_, is_free);
  std::shared_ptr<void> memory = device_.allocate_pinned(bytes);
  if (allocations_.size() < kMaxPooled) allocations_.push_back({memory, bytes});
  return memory;
}

FeatureBlock FeaturePool::acquire(std::size_t rows, std::size_t numbers) {
  const std::size_t descriptor_bytes = rows * shape_.length;
  const std::size_t keypoints_at = aligned(descriptor_bytes);
  const std::size_t numbers_at = keypoints_at + aligned(rows * sizeof(Keypoint));
  std::shared_ptr<void> memory = find_room(numbers_at + aligned((numbers + 1) * sizeof(int)));
  auto* bytes = static_cast<std::uint8_t*>(memory.get());
  return {std::move(memory),
          shape_,
          {reinterpret_cast<Keypoint*>(bytes + keypoints_at), rows},
          {bytes, descriptor_bytes},
          {reinterpret_cast<int*>(bytes + numbers_at), numbers}};
}

Features FeaturePool::publish(const FeatureBlock& block, std::size_t first_row, int count,
                              std::span<const int> undescribed) {
  Features features;
  features.owner_ = block.owner;
  features.keypoints_ = block.keypoints.subspan(first_row, count);
  features.descriptors_ = block.shape;
  features.descriptors_.data = block.descriptors.data() + first_row * block.shape.length;
  features.descriptors_.count = count;
  features.undescribed_ = undescribed;
  return features;
}

}  // namespace saccade::detail
