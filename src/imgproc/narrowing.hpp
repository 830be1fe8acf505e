// Other images become 8-bit grey ones, the deep ones by the rule of grey_range.hpp.
#pragma once

#include <optional>

#include "imgproc/grey_range.hpp"
#include "imgproc/views.hpp"
#include "runtime/plan.hpp"
#include "saccade/device.hpp"

namespace saccade::detail {

/// Narrows on the device, since a CUDA caller's image may be in memory that the host cannot read.
class CudaNarrowing {
 public:
  explicit CudaNarrowing(const Stream& stream);

  /// The result is in CUDA memory, until the next call.
  GreyView narrow(const ImageView<std::uint16_t>& image);

 private:
  GreyRange range_of(const ImageView<std::uint16_t>& image);

  Rows rows_;
  GreyRange range_{};
  Buffer<GreyRange> range_buffer_;
  int pixels_ = 0;
  Buffer<int> pixels_buffer_;
  Buffer<std::uint16_t> wide_;
  Buffer<int> brightest_;
  Buffer<std::uint8_t> narrow_;
  Plan plan_;
  std::vector<std::uint16_t> sampled_rows_;
  std::span<std::byte> sampled_bytes_;
  Plan sampling_plan_;
};

class Narrowing {
 public:
  explicit Narrowing(Device device) : device_(std::move(device)) {}

  /// Checks the image. The result lasts until the next call.
  GreyView narrow(const ImageView<std::uint16_t>& image);
  /// These two take host memory only.
  GreyView narrow(const ImageView<float>& image);
  GreyView narrow(const ImageView<Rgb>& image);

 private:
  Device device_;
  std::vector<std::uint8_t> pixels_;
  std::optional<CudaNarrowing> on_cuda_;
};

}  // namespace saccade::detail
