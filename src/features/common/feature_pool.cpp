#include "features/common/feature_pool.hpp"

#include "runtime/device_context.hpp"

namespace saccade {
namespace detail {
namespace {

// A batch holds a block for each of its parts, so the pool keeps up to this many for reuse.
constexpr std::size_t kMaxSpareBlocks = 256;

// A GPU writes aligned memory 16 bytes at a time.
std::size_t aligned(std::size_t bytes) { return (bytes + 15) / 16 * 16; }

std::size_t row_bytes(const DescriptorView& shape) {
  return shape.length * (shape.metric == Metric::l2 ? sizeof(float) : 1);
}

}  // namespace

FeaturePool::FeaturePool(const Device& device, int length, Metric metric, bool keep_on_device,
                         Signs signs)
    : memory_(device, kMaxSpareBlocks), shape_{.length = length, .metric = metric}, signs_(signs) {
  if (keep_on_device && device.backend() == Backend::cuda)
    stream_.emplace(DeviceContext::of(device)->gpu());
}

FeatureBlock FeaturePool::acquire(std::size_t rows, std::size_t counts_or_indices) {
  const std::size_t descriptor_bytes = rows * row_bytes(shape_);
  const std::size_t signs = signs_ == Signs::kept ? rows : 0;
  const std::size_t keypoints_at = aligned(descriptor_bytes);
  const std::size_t signs_at = keypoints_at + aligned(rows * sizeof(Keypoint));
  const std::size_t indices_at = signs_at + aligned(signs);
  std::shared_ptr<void> memory =
      memory_.acquire(indices_at + aligned((counts_or_indices + 1) * sizeof(int)));
  auto* bytes = static_cast<std::uint8_t*>(memory.get());
  return {std::move(memory),
          shape_,
          {reinterpret_cast<Keypoint*>(bytes + keypoints_at), rows},
          {bytes, descriptor_bytes},
          {reinterpret_cast<std::int8_t*>(bytes + signs_at), signs},
          {reinterpret_cast<int*>(bytes + indices_at), counts_or_indices}};
}

FeatureBlock FeaturePool::acquire_for_plan(std::size_t rows, std::size_t counts_or_indices) {
  FeatureBlock block = acquire(rows, counts_or_indices);
  block.on_device = mirror_of(block);
  return block;
}

std::shared_ptr<DeviceDescriptors> FeaturePool::mirror_of(const FeatureBlock& block) {
  if (!stream_) return nullptr;
  std::shared_ptr<DeviceDescriptors> store = device_memory_.acquire(*stream_).store;
  store->mirror(block.descriptors);
  return store;
}

Features FeaturePool::publish(const FeatureBlock& block, std::size_t first_row, int count,
                              std::span<const int> undescribed) {
  Features features;
  features.owner_ = block.owner;
  features.keypoints_ = block.keypoints.subspan(first_row, count);
  features.descriptors_ = block.shape;
  features.descriptors_.data = block.descriptors.data() + first_row * row_bytes(block.shape);
  features.descriptors_.count = count;
  if (!block.signs.empty()) features.descriptors_.signs = block.signs.data() + first_row;
  features.undescribed_ = undescribed;
  features.on_device_ = block.on_device ? block.on_device : mirror_of(block);
  if (features.on_device_ != block.on_device) features.on_device_->upload();
  return features;
}

}  // namespace detail

DescriptorView Features::descriptors() const {
  if (on_device_) on_device_->fetch();
  return descriptors_;
}

DescriptorView Features::device_descriptors() const {
  DescriptorView view = descriptors_;
  if (on_device_) {
    // The signs are pinned, so the GPU reads them at the address that they have.
    view.data = on_device_->address_of(view.data);
    view.memory = Memory::cuda;
  }
  return view;
}

}  // namespace saccade
