// A frame's colour as kernels/color.h resamples it, on a GPU and on the CPU.
#pragma once

#include <span>
#include <vector>

#include "imgproc/plane.hpp"
#include "rgbd/gpu_depth.hpp"
#include "rgbd/kernels/color.h"
#include "saccade/color.hpp"

namespace saccade::detail {

inline bool has_pixels(const ColorView& color) { return color.pixels.width > 0; }

inline Rgb to_rgb(PackedColor paint) {
  return {static_cast<uchar>(paint), static_cast<uchar>(paint >> 8U),
          static_cast<uchar>(paint >> 16U)};
}

inline PackedColor to_packed_color(const Rgb& color) {
  return color.r | color.g << 8U | color.b << 16U;
}

/// For the depth's `camera` shrunk by `ratio`.
ColorParams make_color_request(const ColorView& color, const Camera& camera, int ratio,
                               const DepthFormat& format);

class GpuColor {
 public:
  explicit GpuColor(const Stream& stream)
      : request_buffer_(stream), bytes_(stream), paints_(stream), depths_(stream) {}

  /// After the depth's own upload.
  void record_upload(Plan& plan, const GpuDepth& depth) const;
  /// The frame that the next run uploads.
  void set(const ColorView& color, const ColorParams& request);

  [[nodiscard]] const Buffer<ColorParams>& request() const { return request_buffer_; }
  [[nodiscard]] const Buffer<PackedColor>& packed_colors() const { return paints_; }
  [[nodiscard]] const Buffer<float>& depths() const { return depths_; }

 private:
  ColorParams request_{};
  Rows rows_;
  Buffer<ColorParams> request_buffer_;
  Buffer<uchar> bytes_;
  Buffer<PackedColor> paints_;
  Buffer<float> depths_;
};

struct PaintedDepth {
  PackedColor paint;
  float depth;
};

class CpuColor {
 public:
  void set(ThreadPool& pool, const ColorView& color, const ColorParams& request,
           const Plane& metres);

  [[nodiscard]] const Pinhole& camera() const { return camera_; }
  // Both are row by row, with no padding.
  [[nodiscard]] std::span<const PackedColor> packed_colors() const { return paints_; }
  /// Followed by a spare, so that each can be read with the next.
  [[nodiscard]] const PaintedDepth* painted_depths() const { return painted_depths_.data(); }

 private:
  Pinhole camera_{};
  std::vector<PackedColor> paints_;
  std::vector<PaintedDepth> painted_depths_;
};

}  // namespace saccade::detail
