// A frame's colour, registered to its depth camera by kernels/color.h, on a GPU and on the CPU.
#pragma once

#include <span>
#include <vector>

#include "imgproc/plane.hpp"
#include "rgbd/gpu_depth.hpp"
#include "rgbd/kernels/color.h"
#include "saccade/color.hpp"

namespace saccade::detail {

inline bool has_pixels(const ColorView& color) { return color.pixels.width > 0; }

inline Rgb to_rgb(PackedColor packed) {
  return {static_cast<uchar>(packed), static_cast<uchar>(packed >> 8U),
          static_cast<uchar>(packed >> 16U)};
}

inline PackedColor to_packed_color(const Rgb& color) {
  return color.r | color.g << 8U | color.b << 16U;
}

/// The parameters that register `color` to the depth's `camera`, downsampled by `ratio`.
ColorParams make_color_params(const ColorView& color, const Camera& camera, int ratio,
                              const DepthFormat& format);

/// Call record_upload() once for each plan, and set() before each run.
class GpuColor {
 public:
  explicit GpuColor(const Stream& stream)
      : params_buffer_(stream), bytes_(stream), packed_colors_(stream), depths_(stream) {}

  /// Uploads and registers the colour. It reads the depth, whose upload must be recorded first.
  void record_upload(Plan& plan, const GpuDepth& depth) const;
  /// Sets the frame that the next run uploads.
  void set(const ColorView& color, const ColorParams& params);

  [[nodiscard]] const Buffer<ColorParams>& params() const { return params_buffer_; }
  [[nodiscard]] const Buffer<PackedColor>& packed_colors() const { return packed_colors_; }
  [[nodiscard]] const Buffer<float>& depths() const { return depths_; }

 private:
  ColorParams params_{};
  Rows rows_;
  Buffer<ColorParams> params_buffer_;
  Buffer<uchar> bytes_;
  Buffer<PackedColor> packed_colors_;
  Buffer<float> depths_;
};

/// A pixel's colour beside its depth, so that one load fetches both.
struct ColorDepth {
  PackedColor packed;
  float depth;
};

class CpuColor {
 public:
  void set(ThreadPool& pool, const ColorView& color, const ColorParams& params,
           const Plane& metres);

  [[nodiscard]] const Pinhole& camera() const { return camera_; }
  // Both are row by row, with no padding.
  [[nodiscard]] std::span<const PackedColor> packed_colors() const { return packed_colors_; }
  /// One spare element follows the last, since runs_at() reads each pixel together with the next.
  [[nodiscard]] const ColorDepth* color_depths() const { return color_depths_.data(); }

 private:
  Pinhole camera_{};
  std::vector<PackedColor> packed_colors_;
  std::vector<ColorDepth> color_depths_;
};

}  // namespace saccade::detail
