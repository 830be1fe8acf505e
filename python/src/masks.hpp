// Masks, which may be arrays of uint8 or of bool.
#pragma once

#include "convert.hpp"

namespace saccade::python {

using Mask = std::optional<ImageOf<std::uint8_t, bool>>;

inline ImageView<std::uint8_t> mask_view(const Mask& mask) {
  if (!mask) return {};
  const auto as_bytes = [](const auto& view) -> ImageView<std::uint8_t> {
    return {reinterpret_cast<const std::uint8_t*>(view.data), view.width, view.height,
            view.stride_bytes, view.memory};
  };
  return std::visit(as_bytes, *mask);
}

}  // namespace saccade::python
