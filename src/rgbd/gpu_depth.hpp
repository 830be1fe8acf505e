// A depth frame on a GPU, in the caller's own format: kernels convert as they read. Only a frame
// that has to be undistorted takes a pass of its own, which leaves it in metres.
#pragma once

#include "rgbd/conversions.hpp"
#include "runtime/plan.hpp"

namespace saccade::detail {

/// A work-item for each pixel.
inline Shape over_pixels(int pixels, int items = kMaxGroupSize) {
  return {max_int(divide_up(pixels, items), 1), items};
}

class GpuDepth {
 public:
  explicit GpuDepth(const Stream& stream)
      : bytes_(stream), distorted_bytes_(stream), lens_buffer_(stream) {}

  /// The plan then serves only cameras with distortion, or only those without.
  void record_upload(Plan& plan, bool distorted) const;

  /// The frame that the next run uploads.
  void set(const DepthView& depth, const Camera& camera, float min_depth, float max_depth);

  /// See format_of().
  [[nodiscard]] const Buffer<uchar>& bytes() const { return bytes_; }

 private:
  Buffer<uchar> bytes_;
  Buffer<uchar> distorted_bytes_;
  Buffer<Lens> lens_buffer_;
  Rows rows_;
  Lens lens_{};
};

}  // namespace saccade::detail
