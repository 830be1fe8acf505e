// 16-bit images become 8-bit ones by the smallest right shift that makes every pixel fit.
#pragma once

#include <optional>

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
  Rows rows_;
  int pixels_ = 0;
  Buffer<int> pixels_buffer_;
  Buffer<std::uint16_t> wide_;
  Buffer<int> brightest_;
  Buffer<std::uint8_t> narrow_;
  Plan plan_;
};

class Narrowing {
 public:
  explicit Narrowing(Device device) : device_(std::move(device)) {}

  /// Checks the image. The result lasts until the next call.
  GreyView narrow(const ImageView<std::uint16_t>& image);

 private:
  Device device_;
  std::vector<std::uint8_t> pixels_;
  std::optional<CudaNarrowing> on_cuda_;
};

}  // namespace saccade::detail
