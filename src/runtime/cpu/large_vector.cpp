#include "runtime/cpu/large_vector.hpp"

#include <algorithm>
#include <cstring>

#include "platform/system.hpp"

namespace saccade::detail {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20U;

std::align_val_t alignment_for(std::size_t bytes) {
  return std::align_val_t{bytes < kHugePage ? kCacheLine : kHugePage};
}

}  // namespace

void* allocate_large(std::size_t bytes) {
  void* memory = ::operator new(bytes, alignment_for(bytes));
  if (bytes >= kHugePage) advise_huge_pages(memory, bytes / kHugePage * kHugePage);
  return memory;
}

void move_large(void* to, void* from, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes; done += kHugePage) {
    const std::size_t part = std::min(kHugePage, bytes - done);
    std::memcpy(static_cast<std::byte*>(to) + done, static_cast<std::byte*>(from) + done, part);
    discard_pages(static_cast<std::byte*>(from) + done, part);
  }
}

void free_large(void* memory, std::size_t bytes) noexcept {
  ::operator delete(memory, alignment_for(bytes));
}

}  // namespace saccade::detail
