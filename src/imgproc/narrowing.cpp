#include "imgproc/narrowing.hpp"

#include "core/checks.hpp"
#include "imgproc/kernels/narrow.h"
#include "runtime/device_context.hpp"

namespace saccade::detail {

extern const Program kNarrowingProgram;

namespace {

constexpr Shape kOverPixels{1024, kMaxGroupSize};

GreyView narrow_on_host(const ImageView<std::uint16_t>& image, std::vector<std::uint8_t>& pixels) {
  const auto row = [&](int y) {
    return std::span(image.data + y * (stride_of(image) / sizeof(std::uint16_t)), image.width);
  };
  // The shift depends on the highest bit alone.
  std::uint16_t bits = 0;
  for (int y = 0; y < image.height; ++y) {
    for (const std::uint16_t value : row(y)) bits |= value;
  }
  pixels.resize(static_cast<std::size_t>(image.width) * image.height);
  const auto narrowed = [shift = narrowing_shift(bits)](int value) { return value >> shift; };
  for (int y = 0; y < image.height; ++y) {
    std::ranges::transform(row(y), &pixels[y * image.width], narrowed);
  }
  return {pixels.data(), image.width, image.height};
}

}  // namespace

CudaNarrowing::CudaNarrowing(const Stream& stream)
    : pixels_buffer_(stream),
      wide_(stream),
      brightest_(stream, kOverPixels.groups),
      narrow_(stream),
      plan_(stream) {
  plan_.upload(pixels_buffer_, &pixels_);
  plan_.upload_rows(wide_, &rows_);
  plan_.launch(SACCADE_KERNEL(kNarrowingProgram, find_brightest), kOverPixels, pixels_buffer_,
               wide_, brightest_);
  plan_.launch(SACCADE_KERNEL(kNarrowingProgram, narrow_pixels), kOverPixels, pixels_buffer_, wide_,
               brightest_, narrow_);
}

GreyView CudaNarrowing::narrow(const ImageView<std::uint16_t>& image) {
  rows_ = rows_of(image);
  pixels_ = image.width * image.height;
  wide_.grow(pixels_);
  narrow_.grow(pixels_);
  plan_.run();
  return {static_cast<const std::uint8_t*>(narrow_.storage()->memory.get()), image.width,
          image.height, 0, Memory::cuda};
}

GreyView Narrowing::narrow(const ImageView<std::uint16_t>& image) {
  check_image(image, "image", device_.backend());
  if (device_.backend() != Backend::cuda) return narrow_on_host(image, pixels_);
  if (!on_cuda_) on_cuda_.emplace(Stream(DeviceContext::of(device_)->gpu()));
  return on_cuda_->narrow(image);
}

}  // namespace saccade::detail
