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
  /// The default number of spare blocks suits a loop that holds a few results at a time.
  explicit PinnedPool(Device device, std::size_t most_spares = 4)
      : device_(std::move(device)), shelf_(std::make_shared<Shelf>(most_spares)) {}

  /// Room for at least `bytes`. Any thread may drop it, also after the pool is gone.
  std::shared_ptr<void> acquire(std::size_t bytes) {
    Block block = shelf_->take(bytes);
    if (!block.memory) {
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

  struct Shelf {
    explicit Shelf(std::size_t most) : most_spares(most) { spares.reserve(most); }

    /// Frees the blocks that are too small, so that all soon suit the largest request.
    Block take(std::size_t bytes) {
      const std::lock_guard lock(mutex);
      while (!spares.empty() && spares.back().bytes < bytes) spares.pop_back();
      if (spares.empty()) return {};
      Block block = std::move(spares.back());
      spares.pop_back();
      return block;
    }
    void put(Block& block) {
      const std::lock_guard lock(mutex);
      if (spares.size() < most_spares) spares.push_back(std::move(block));
    }

    std::size_t most_spares;
    std::mutex mutex;
    std::vector<Block> spares;
  };

  Device device_;
  std::shared_ptr<Shelf> shelf_;
};

}  // namespace saccade::detail
