// Helpers for the image views that callers pass in.
#pragma once

#include <span>

#include "runtime/gpu.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

using GreyView = ImageView<std::uint8_t>;

inline constexpr int kNoMask = -1;

/// One image of a batch. On a GPU its rows lie end to end in the input buffer, as do its mask's.
struct BatchImage {
  int width = 0;
  int height = 0;
  int first_byte = 0;
  int first_mask_byte = kNoMask;

  friend bool operator==(const BatchImage&, const BatchImage&) = default;
};

template <class Pixel>
std::size_t stride_of(const ImageView<Pixel>& view) {
  return view.stride_bytes != 0 ? view.stride_bytes : sizeof(Pixel) * view.width;
}

template <class Pixel>
const Pixel* row_of(const ImageView<Pixel>& view, int y) {
  return view.data + stride_of(view) / sizeof(Pixel) * y;
}

/// The mask of image `index`, or null if it has none.
inline const GreyView* mask_of(std::span<const GreyView> masks, std::size_t index) {
  return index < masks.size() && masks[index].data != nullptr ? &masks[index] : nullptr;
}

template <class Pixel>
Rows rows_of(const ImageView<Pixel>& view) {
  return {view.data, sizeof(Pixel) * view.width, static_cast<std::size_t>(view.height),
          stride_of(view), view.memory};
}

}  // namespace saccade::detail
