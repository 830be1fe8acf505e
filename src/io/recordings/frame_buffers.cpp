#include "io/recordings/frame_buffers.hpp"

#include <utility>

namespace saccade::detail {

std::size_t FrameBuffers::aligned(std::size_t pixels) {
  constexpr std::size_t kAlignmentPixels = 128;
  return (pixels + kAlignmentPixels - 1) / kAlignmentPixels * kAlignmentPixels;
}

FrameBuffers::FrameBuffers(std::optional<Device> device, std::size_t pixels, std::size_t count)
    : device_(std::move(device)), pixels_(aligned(pixels)) {
  allocate(count);
}

FrameBuffer FrameBuffers::take() {
  const std::lock_guard lock(mutex_);
  if (spares_.empty()) {
    allocate(1);
  }
  FrameBuffer buffer = std::move(spares_.back());
  spares_.pop_back();
  return {buffer.get(), [buffer, pool = weak_from_this()](std::uint16_t*) mutable {
            if (const std::shared_ptr<FrameBuffers> alive = pool.lock()) {
              const std::lock_guard return_lock(alive->mutex_);
              alive->spares_.push_back(std::move(buffer));
            }
          }};
}

void FrameBuffers::allocate(std::size_t count) {
  const std::shared_ptr<void> block =
      device_ ? device_->allocate_pinned(count * pixels_ * sizeof(std::uint16_t))
              : std::shared_ptr<std::uint16_t[]>(new std::uint16_t[count * pixels_]);
  for (std::size_t i = 0; i < count; ++i) {
    spares_.emplace_back(block, static_cast<std::uint16_t*>(block.get()) + i * pixels_);
  }
}

}  // namespace saccade::detail
