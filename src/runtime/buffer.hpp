// A typed array on a GPU.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "runtime/gpu.hpp"

namespace saccade::detail {

/// A GPU and one object's queue on it.
struct Stream {
  explicit Stream(std::shared_ptr<Gpu> device)
      : gpu(std::move(device)), queue(gpu->create_queue()) {}

  std::shared_ptr<Gpu> gpu;
  std::shared_ptr<Queue> queue;
};

/// `zeroed` is for a buffer that is read beyond what was written: its padding, or the end of a
/// download whose length is fixed before the count is known. No result depends on those bytes.
enum class NewRoom { undefined, zeroed };

/// An array in device memory. Plans that use it are bound again when it grows.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  explicit Buffer(Stream stream, std::size_t size = 1, NewRoom room = NewRoom::undefined)
      : stream_(std::move(stream)), new_room_(room) {
    // Neither API allows an allocation of 0 bytes.
    grow(std::max<std::size_t>(size, 1));
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() = default;

  [[nodiscard]] std::size_t size() const { return storage_->bytes / sizeof(T); }
  [[nodiscard]] const std::shared_ptr<Storage>& storage() const { return storage_; }

  /// Makes room for `wanted` elements, keeping the first `kept`. Returns whether it had to.
  /// If the device has no room it throws, and nothing has changed.
  bool grow(std::size_t wanted, std::size_t kept = 0) {
    if (wanted <= size()) return false;
    Storage grown{stream_.gpu->allocate(wanted * sizeof(T)), wanted * sizeof(T),
                  storage_->version + 1};
    if (new_room_ == NewRoom::zeroed) stream_.queue->fill(grown, 0);
    if (kept > 0) stream_.queue->copy(grown, *storage_, kept * sizeof(T));
    *storage_ = std::move(grown);
    return true;
  }

  /// Aliases the memory that `other` has now. After a change, this buffer's plans are prepared
  /// again.
  void share(const Buffer& other) {
    if (storage_->memory == other.storage_->memory) return;
    *storage_ = {other.storage_->memory, other.storage_->bytes, storage_->version + 1};
  }

  /// Has kernels use the buffer's own memory again, after Plan::lend_rows().
  void end_loan() { storage_->lent = nullptr; }

  void fill_bytes(unsigned char byte) { stream_.queue->fill(*storage_, byte); }

  /// Replaces the first elements, growing if need be.
  void write(std::span<const T> values) {
    grow(values.size());
    if (!values.empty()) stream_.queue->write(*storage_, values.data(), values.size_bytes());
  }

  /// Replaces the first `count` elements with another buffer's, growing if need be.
  void copy_from(const Buffer& other, std::size_t count) {
    grow(count);
    if (count > 0) stream_.queue->copy(*storage_, *other.storage_, count * sizeof(T));
  }

  /// Copies the first elements into any type with T's layout.
  template <class Element>
  void read_into(std::span<Element> values) const {
    static_assert(sizeof(Element) == sizeof(T) && std::is_trivially_copyable_v<Element>);
    if (!values.empty()) stream_.queue->read(values.data(), *storage_, values.size_bytes());
  }

  [[nodiscard]] std::vector<T> read(std::size_t count) const {
    std::vector<T> values(count);
    read_into(std::span(values));
    return values;
  }

 private:
  Stream stream_;
  NewRoom new_room_;
  std::shared_ptr<Storage> storage_ = std::make_shared<Storage>();
};

}  // namespace saccade::detail
