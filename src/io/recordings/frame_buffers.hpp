// Memory for decoded frames, used again and again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "saccade/device.hpp"

namespace saccade::detail {

using FrameBuffer = std::shared_ptr<std::uint16_t>;

/// Buffers return here when their last frame is dropped, on whichever thread that happens. Make it
/// with make_shared.
class FrameBuffers : public std::enable_shared_from_this<FrameBuffers> {
 public:
  /// The first `count` share one allocation, since pinning costs a GPU's driver much each time.
  FrameBuffers(std::optional<Device> device, std::size_t pixels, std::size_t count);

  /// Rounds up to whole cache lines, at which a GPU's wide loads need each image to start.
  static std::size_t aligned(std::size_t pixels);

  /// Call it on the thread that uses the frames: a GPU's allocator must not run while that thread
  /// records a plan.
  FrameBuffer take();

 private:
  void allocate(std::size_t count);

  std::optional<Device> device_;
  std::size_t pixels_;
  std::mutex mutex_;
  std::vector<FrameBuffer> spares_;
};

}  // namespace saccade::detail
