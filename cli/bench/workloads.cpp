#include "bench/workloads.hpp"

#include <algorithm>

#include "runtime/buffer.hpp"
#include "runtime/device_context.hpp"

namespace saccade::cli {

PlacedBytes::PlacedBytes(const Device& device, Placement placement,
                         std::span<const std::uint8_t> bytes)
    : data(bytes.data()) {
  if (placement == Placement::resident && device.backend() == Backend::cuda) {
    const auto buffer = std::make_shared<detail::Buffer<std::uint8_t>>(
        detail::Stream(detail::DeviceContext::of(device)->gpu()));
    buffer->write(bytes);
    data = static_cast<const std::uint8_t*>(buffer->storage()->memory.get());
    memory = Memory::cuda;
    owner = buffer;
  } else if (placement != Placement::pageable) {
    owner = device.allocate_pinned(bytes.size());
    std::ranges::copy(bytes, static_cast<std::uint8_t*>(owner.get()));
    data = static_cast<const std::uint8_t*>(owner.get());
  }
}

}  // namespace saccade::cli
