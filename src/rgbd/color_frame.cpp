#include "rgbd/color_frame.hpp"

#include <algorithm>

#include "imgproc/views.hpp"
#include "rgbd/conversions.hpp"

namespace saccade::detail {

extern const Program kFrameProgram;

namespace {

constexpr Shape kOverPixels{600, 128};

}  // namespace

ColorParams make_color_request(const ColorView& color, const Camera& camera, int ratio,
                               const DepthFormat& format) {
  constexpr float kMostTaps = 4;
  const Camera seen_by =
      color.camera.value_or(resized(camera, color.pixels.width, color.pixels.height));
  const Camera result = shrunk(camera, ratio);
  // A bilinear tap averages two pixels each way.
  const float footprint = std::abs(seen_by.fx / result.fx);
  const float taps = std::clamp(std::round(footprint / 2), 1.0F, kMostTaps);
  const auto& [k1, k2, p1, p2, k3] = seen_by.distortion;
  return {.lens = {to_pinhole(seen_by), format, k1, k2, p1, p2, k3},
          .camera = to_pinhole(result),
          .color_from_depth = to_rigid(color.color_from_depth),
          .frame_width = camera.width,
          .ratio = ratio,
          .taps = static_cast<int>(taps),
          .tap_step = footprint / taps,
          .is_bgr = static_cast<int>(color.is_bgr)};
}

void GpuColor::record_upload(Plan& plan, const GpuDepth& depth) const {
  plan.upload(request_buffer_, &request_);
  plan.upload_rows(bytes_, &rows_);
  plan.launch_looping(SACCADE_KERNEL(kFrameProgram, register_color), kOverPixels, request_buffer_,
                      bytes_, depth.bytes(), paints_, depths_);
}

void GpuColor::set(const ColorView& color, const ColorParams& request) {
  request_ = request;
  rows_ = rows_of(color.pixels);
  bytes_.grow(rows_.bytes());
  paints_.grow(pixel_count(request.camera));
  depths_.grow(pixel_count(request.camera));
}

}  // namespace saccade::detail
