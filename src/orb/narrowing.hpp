// 16-bit images become 8-bit ones by the smallest right shift that makes every pixel fit.
#pragma once

#include "orb/views.hpp"
#include "runtime/plan.hpp"

namespace saccade::detail {

/// The result lies in `pixels`.
GreyView narrow_on_host(const ImageView<std::uint16_t>& image, std::vector<std::uint8_t>& pixels);

/// For the CUDA back end, whose images may be where the host cannot read them.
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

}  // namespace saccade::detail
