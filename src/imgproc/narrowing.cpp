#include "imgproc/narrowing.hpp"

#include "core/checks.hpp"
#include "imgproc/grey.hpp"
#include "runtime/device_context.hpp"

namespace saccade::detail {

extern const Program kNarrowingProgram;

namespace {

constexpr Shape kOverPixels{1024, kMaxGroupSize};

GreyRange range_of_rows(const ImageView<std::uint16_t>& image, int step) {
  RangeSample sample;
  for (int y = 0; y < image.height; y += step)
    sample.add_row(image.width, [row = row_of(image, y)](int x) { return row[x]; });
  return picture_range(std::move(sample));
}

template <class Pixel, class Convert>
GreyView converted(const ImageView<Pixel>& image, std::vector<std::uint8_t>& pixels,
                   const Convert& convert) {
  pixels.resize(static_cast<std::size_t>(image.width) * image.height);
  for (int y = 0; y < image.height; ++y) {
    std::ranges::transform(std::span(row_of(image, y), image.width), &pixels[y * image.width],
                           convert);
  }
  return {pixels.data(), image.width, image.height};
}

GreyView narrow_on_host(const ImageView<std::uint16_t>& image, std::vector<std::uint8_t>& pixels) {
  const auto row = [&](int y) { return std::span(row_of(image, y), image.width); };
  std::uint16_t brightest = 0;
  for (int y = 0; y < image.height; ++y) {
    for (const std::uint16_t value : row(y)) brightest = std::max(brightest, value);
  }
  const GreyScale scale =
      grey_scale(range_of_rows(image, range_sample_step(image.height)), brightest);
  return converted(image, pixels, [scale](float value) { return to_byte(scale, value); });
}

template <class Pixel>
void check_on_host(const ImageView<Pixel>& image) {
  if (image.memory != Memory::host) {
    throw InvalidArgument(
        "a float or colour image must be in host memory; on the GPU, give 8 or 16-bit grey");
  }
  check_image(image, "image", Backend::cpu);
}

}  // namespace

CudaNarrowing::CudaNarrowing(const Stream& stream)
    : range_buffer_(stream),
      pixels_buffer_(stream),
      wide_(stream),
      brightest_(stream, kOverPixels.groups),
      narrow_(stream),
      plan_(stream),
      sampling_plan_(stream) {
  sampling_plan_.upload_rows(wide_, &rows_);
  sampling_plan_.download_bytes(&sampled_bytes_, wide_);
  plan_.upload(range_buffer_, &range_);
  plan_.upload(pixels_buffer_, &pixels_);
  plan_.upload_rows(wide_, &rows_);
  plan_.launch(SACCADE_KERNEL(kNarrowingProgram, find_brightest), kOverPixels, pixels_buffer_,
               wide_, brightest_);
  plan_.launch(SACCADE_KERNEL(kNarrowingProgram, narrow_pixels), kOverPixels, pixels_buffer_,
               range_buffer_, wide_, brightest_, narrow_);
}

GreyRange CudaNarrowing::range_of(const ImageView<std::uint16_t>& image) {
  const int step = range_sample_step(image.height);
  if (image.memory == Memory::host) return range_of_rows(image, step);
  const int rows = (image.height - 1) / step + 1;
  rows_ = rows_of(ImageView<std::uint16_t>{image.data, image.width, rows, step * stride_of(image),
                                           image.memory});
  sampled_rows_.resize(static_cast<std::size_t>(image.width) * rows);
  sampled_bytes_ = std::as_writable_bytes(std::span(sampled_rows_));
  sampling_plan_.run();
  return range_of_rows({sampled_rows_.data(), image.width, rows}, 1);
}

GreyView CudaNarrowing::narrow(const ImageView<std::uint16_t>& image) {
  pixels_ = image.width * image.height;
  wide_.grow(pixels_);
  narrow_.grow(pixels_);
  range_ = range_of(image);
  rows_ = rows_of(image);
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

GreyView Narrowing::narrow(const ImageView<float>& image) {
  check_on_host(image);
  const GreyScale scale =
      scale_for(extent_of(image.width, image.height, 1, true,
                          [&](int x, int y, int /*channel*/) { return row_of(image, y)[x]; }));
  return converted(image, pixels_, [scale](float value) { return to_byte(scale, value); });
}

GreyView Narrowing::narrow(const ImageView<Rgb>& image) {
  check_on_host(image);
  return converted(image, pixels_, [](Rgb color) { return to_grey(color); });
}

}  // namespace saccade::detail
