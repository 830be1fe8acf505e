#include "rgbd/color_frame.hpp"

#include <algorithm>

#include "imgproc/views.hpp"
#include "rgbd/conversions.hpp"

namespace saccade::detail {

extern const Program kFrameProgram;

namespace {

constexpr Shape kOverColorPixels{600, 128};

}  // namespace

ColorParams make_color_params(const ColorView& color, const Camera& camera, int ratio,
                              const DepthFormat& format) {
  constexpr float kMaxTaps = 4;
  const Camera color_camera =
      color.camera.value_or(resized(camera, color.pixels.width, color.pixels.height));
  const Camera result = downsampled(camera, ratio);
  // A bilinear tap averages two pixels each way.
  const float footprint = std::abs(color_camera.fx / result.fx);
  const float taps = std::clamp(std::round(footprint / 2), 1.0F, kMaxTaps);
  return {.lens = make_lens_params(color_camera, format),
          .camera = to_pinhole(result),
          .color_from_depth = to_rigid(color.color_from_depth),
          .frame_width = camera.width,
          .ratio = ratio,
          .taps = static_cast<int>(taps),
          .tap_step = footprint / taps,
          .is_bgr = static_cast<int>(color.is_bgr)};
}

void GpuColor::record_upload(Plan& plan, const GpuDepth& depth) const {
  plan.upload(params_buffer_, &params_);
  plan.lend_rows(bytes_, &rows_);
  plan.launch_looping(SACCADE_KERNEL(kFrameProgram, register_color), kOverColorPixels,
                      params_buffer_, bytes_, depth.bytes(), packed_colors_, depths_);
}

void GpuColor::set(const ColorView& color, const ColorParams& params) {
  params_ = params;
  rows_ = rows_of(color.pixels);
  bytes_.grow(rows_.bytes());
  packed_colors_.grow(pixel_count(params.camera));
  depths_.grow(pixel_count(params.camera));
}

}  // namespace saccade::detail
