// A vector for megabytes that are read at random, or written once as a job starts.
#pragma once

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace saccade::detail {

/// The memory is aligned for any SIMD vector, and lies in huge pages where the system offers them.
/// Those avoid most TLB misses, and most of the page faults of a first touch.
void* allocate_large(std::size_t bytes);
void free_large(void* memory, std::size_t bytes) noexcept;

/// Copies the bytes, and gives up the source's pages on the way, so that both are never held whole.
void move_large(void* to, void* from, std::size_t bytes);

template <class T>
struct LargeAllocator {
  using value_type = T;

  LargeAllocator() = default;
  template <class Other>
  explicit LargeAllocator(const LargeAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_large(count * sizeof(T))); }
  void deallocate(T* values, std::size_t count) noexcept { free_large(values, count * sizeof(T)); }

  template <class Value>
  void construct(Value* place) {
    ::new (static_cast<void*>(place)) Value;
  }

  friend bool operator==(const LargeAllocator&, const LargeAllocator&) = default;
};

/// Growing it with no value leaves trivial elements uninitialised, so they cost no memory until
/// written.
template <class T>
using LargeVector = std::vector<T, LargeAllocator<T>>;

/// Replaces `values` by a vector of `size`, which starts with their first `kept`.
template <class T>
void regrow(LargeVector<T>& values, std::size_t size, std::size_t kept) {
  LargeVector<T> grown(size);
  move_large(grown.data(), values.data(), kept * sizeof(T));
  values = std::move(grown);
}

}  // namespace saccade::detail
