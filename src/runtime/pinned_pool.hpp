// Host memory for results, which a GPU fills directly and which is used again once they are gone.
#pragma once

#include <bit>
#include <memory>
#include <mutex>
#include <vector>

#include "saccade/device.hpp"

namespace saccade::detail {

class PinnedPool {
 public:
  explicit PinnedPool(Device device) : device_(std::move(device)) {}

  /// Room for at least `bytes`. Any thread may drop it, also after the pool is gone.
  std::shared_ptr<void> acquire(std::size_t bytes) {
    Block block = shelf_->take();
    if (!block.memory || block.bytes < bytes) {
      const std::size_t rounded = std::bit_ceil(bytes);
      block = {device_.allocate_pinned(rounded), rounded};
    }
    void* memory = block.memory.get();
    return {memory, [shelf = shelf_, block](void* /*memory*/) mutable { shelf->put(block); }};
  }

 private:
  struct Block {
    std::shared_ptr<void> memory;
    std::size_t bytes = 0;
  };

  // Enough for a loop that holds a few results at a time.
  static constexpr std::size_t kSpares = 4;

  struct Shelf {
    Shelf() { spares.reserve(kSpares); }

    Block take() {
      const std::lock_guard lock(mutex);
      if (spares.empty()) return {};
      Block block = std::move(spares.back());
      spares.pop_back();
      return block;
    }
    void put(Block& block) {
      const std::lock_guard lock(mutex);
      if (spares.size() < kSpares) spares.push_back(std::move(block));
    }

    std::mutex mutex;
    std::vector<Block> spares;
  };

  Device device_;
  std::shared_ptr<Shelf> shelf_ = std::make_shared<Shelf>();
};

}  // namespace saccade::detail
