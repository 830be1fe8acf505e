// A pool of pinned host memory for results. A GPU fills a block directly, and the block is reused
// once its result is released.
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
  explicit PinnedPool(Device device, std::size_t max_spares = 4)
      : device_(std::move(device)), free_list_(std::make_shared<FreeList>(max_spares)) {}

  /// Room for at least `bytes`. Any thread may drop it, also after the pool is gone.
  std::shared_ptr<void> acquire(std::size_t bytes) {
    Block block = free_list_->take(bytes);
    if (!block.memory) {
      const std::size_t rounded = std::bit_ceil(bytes);
      block = {device_.allocate_pinned(rounded), rounded};
    }
    void* memory = block.memory.get();
    return {memory,
            [free_list = free_list_, block](void* /*memory*/) mutable { free_list->put(block); }};
  }

 private:
  struct Block {
    std::shared_ptr<void> memory;
    std::size_t bytes = 0;
  };

  struct FreeList {
    explicit FreeList(std::size_t most) : max_spares(most) { spares.reserve(most); }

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
      if (spares.size() < max_spares) spares.push_back(std::move(block));
    }

    std::size_t max_spares;
    std::mutex mutex;
    std::vector<Block> spares;
  };

  Device device_;
  std::shared_ptr<FreeList> free_list_;
};

}  // namespace saccade::detail
