// A block of descriptors that stays in a CUDA GPU's memory.
#pragma once

#include <mutex>

#include "runtime/buffer.hpp"

namespace saccade::detail {

/// Call mirror(), and then have the GPU fill rows() or call upload(). After that, any thread may
/// call fetch().
class DeviceDescriptors {
 public:
  explicit DeviceDescriptors(const Stream& stream) : buffer_(stream, 1, NewRoom::zeroed) {}

  /// Makes room for as many bytes as `host` has, which is where fetch() will put them.
  void mirror(std::span<std::uint8_t> host) {
    // Counts differ a little from image to image.
    if (host.size() > buffer_.size()) buffer_.grow(host.size() + host.size() / 4);
    host_ = host;
    is_fetched_ = false;
  }

  void upload() {
    buffer_.write(host_);
    is_fetched_ = true;
  }

  void fetch() {
    const std::lock_guard lock(mutex_);
    if (!is_fetched_) buffer_.read_into(host_);
    is_fetched_ = true;
  }

  /// These addresses are the GPU's.
  [[nodiscard]] std::span<std::uint8_t> rows() const {
    return {static_cast<std::uint8_t*>(buffer_.storage()->memory.get()), host_.size()};
  }
  [[nodiscard]] const void* address_of(const void* host_row) const {
    return rows().data() + (static_cast<const std::uint8_t*>(host_row) - host_.data());
  }

 private:
  Buffer<std::uint8_t> buffer_;
  std::span<std::uint8_t> host_;
  std::mutex mutex_;
  bool is_fetched_ = false;
};

}  // namespace saccade::detail
