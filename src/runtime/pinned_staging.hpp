// A pinned staging buffer, through which a plan copies to or from pageable memory.
#pragma once

#include <memory>

#include "runtime/gpu.hpp"

namespace saccade::detail {

class PinnedStaging {
 public:
  /// Allocates only when asked for more than ever before.
  unsigned char* room_for(Gpu& gpu, std::size_t bytes) {
    if (bytes > bytes_) {
      memory_ = gpu.allocate_pinned(bytes);
      bytes_ = bytes;
    }
    return data();
  }

  [[nodiscard]] unsigned char* data() const { return static_cast<unsigned char*>(memory_.get()); }

 private:
  std::shared_ptr<void> memory_;
  std::size_t bytes_ = 0;
};

}  // namespace saccade::detail
