// A depth frame on a GPU, in the caller's own format: kernels convert as they read. Only a frame
// that has to be undistorted takes a pass of its own, which leaves it in metres.
#pragma once

#include "rgbd/conversions.hpp"
#include "runtime/plan.hpp"

namespace saccade::detail {

/// The image size for which a launch is shaped if the plan is recorded before the size is known.
inline constexpr int kVgaPixels = 640 * 480;

/// A launch shape with a work-item for each pixel.
inline Shape over_pixels(int pixels, int items = kMaxGroupSize) {
  return {max_int(divide_up(pixels, items), 1), items};
}

/// Call record_upload() once for each plan, and set() before each run.
class GpuDepth {
 public:
  explicit GpuDepth(const Stream& stream)
      : bytes_(stream), distorted_bytes_(stream), lens_buffer_(stream) {}

  /// The plan then serves only cameras with distortion, or only those without.
  void record_upload(Plan& plan, bool distorted) const;

  /// Sets the frame that the next run uploads.
  void set(const DepthView& depth, const Camera& camera, float min_depth, float max_depth);

  /// The undistorted frame, in the format that uploaded_format() gives.
  [[nodiscard]] const Buffer<uchar>& bytes() const { return bytes_; }

 private:
  Buffer<uchar> bytes_;
  Buffer<uchar> distorted_bytes_;
  Buffer<LensParams> lens_buffer_;
  Rows rows_;
  LensParams lens_{};
};

}  // namespace saccade::detail
