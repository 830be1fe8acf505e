#include "rgbd/gpu_depth.hpp"

namespace saccade::detail {

extern const Program kFrameProgram;

namespace {

constexpr Shape kOverPixels{1200, 256};

}  // namespace

void GpuDepth::record_upload(Plan& plan, bool distorted) const {
  plan.lend_rows(distorted ? distorted_bytes_ : bytes_, &rows_);
  if (!distorted) return;
  plan.upload(lens_buffer_, &lens_);
  plan.launch_looping(SACCADE_KERNEL(kFrameProgram, undistort_frame), kOverPixels, lens_buffer_,
                      distorted_bytes_, bytes_);
}

void GpuDepth::set(const DepthView& depth, const Camera& camera, float min_depth, float max_depth) {
  rows_ = rows_of(depth);
  if (is_distorted(camera)) {
    lens_ = make_lens_params(depth, camera, min_depth, max_depth);
    bytes_.end_loan();
    distorted_bytes_.grow(rows_.bytes());
    bytes_.grow(sizeof(float) * pixel_count(camera));
  } else {
    bytes_.grow(rows_.bytes());
  }
}

}  // namespace saccade::detail
