#include "tracking/gpu_tracker.hpp"

#include "tracking/kernels/tracking.h"

namespace saccade::detail {

extern const Program kTrackingProgram;

static_assert(kSumCount <= kMaxGroupSums);

namespace {

// Kernels loop over their work, so any number of groups is right.
Shape over_tiles(const Camera& camera) {
  return {
      std::max(divide_up(camera.width, kPyramidTile) * divide_up(camera.height, kPyramidTile), 1),
      kPyramidTile * kPyramidTile};
}

}  // namespace

// Every group adds up all groups' partial sums, so more groups than run at once only cost time.
// A compute unit gets a second group when the first would be left with many pixels for each
// work-item.
Shape reduction_shape(const Gpu& gpu, const TrackerSetup& setup) {
  constexpr int kManyPixels = 4;
  auto [groups, items] = setup.options().reduction_shape;
  if (items == 0) items = kMaxGroupSize;
  if (groups == 0) {
    const int units = gpu.compute_units();
    const int rounds = divide_up(pixel_count(setup.tracking_camera()), units * items);
    groups = rounds > kManyPixels ? 2 * units : units;
  }
  return {groups, items};
}

GpuTracker::GpuTracker(const Stream& stream, const TrackerSetup& setup)
    : setup_(setup),
      pass_shape_(reduction_shape(*stream.gpu, setup)),
      params_buffer_(stream),
      report_buffer_(stream),
      depths_(stream, setup.pyramid_size()),
      pyramid_(stream, setup.pyramid_size()),
      greys_(stream, setup.pyramid_size()),
      contrasts_(stream, setup.pyramid_size()),
      reference_(stream, setup.pyramid_size()),
      searches_(stream, 2),
      partials_(stream, std::size_t{2} * pass_shape_.groups * kTeamSize) {
  report_buffer_.fill_bytes(0);
}

void GpuTracker::record_preprocess(Plan& plan, const GpuDepth& depth) {
  const Shape tiles = over_tiles(setup_.tracking_camera());
  const bool filtered = setup_.options().bilateral_filter;
  plan.upload(params_buffer_, &params_);
  if (filtered) {
    plan.launch_looping(SACCADE_KERNEL(kTrackingProgram, bilateral_filter_depth), tiles,
                        params_buffer_, depth.bytes(), depths_);
  }
  plan.launch_looping(SACCADE_KERNEL(kTrackingProgram, build_depth_pyramid), tiles, params_buffer_,
                      depth.bytes(), static_cast<int>(filtered), depths_);
  plan.launch_looping(SACCADE_KERNEL(kTrackingProgram, build_surfel_pyramid),
                      over_pixels(setup_.pyramid_size()), params_buffer_, depths_, pyramid_);
}

void GpuTracker::record_local_contrast(Plan& plan, const Buffer<PackedColor>& packed_colors) const {
  record_contrast_pyramid(plan, packed_colors, contrasts_);
}

void GpuTracker::record_reference(Plan& plan, const Buffer<PackedColor>& packed_colors) const {
  plan.upload(params_buffer_, &setup_.common_params());
  record_contrast_pyramid(plan, packed_colors, reference_);
}

void GpuTracker::record_contrast_pyramid(Plan& plan, const Buffer<PackedColor>& packed_colors,
                                         const Buffer<short>& contrasts) const {
  const Shape shape = over_pixels(setup_.pyramid_size());
  plan.launch_looping(SACCADE_KERNEL(kTrackingProgram, build_grey_pyramid), shape, params_buffer_,
                      packed_colors, greys_);
  plan.launch_looping(SACCADE_KERNEL(kTrackingProgram, build_contrast_pyramid), shape,
                      params_buffer_, greys_, contrasts);
}

void GpuTracker::record_search(Plan& plan, const Buffer<Surfel>& model,
                               const Buffer<Motion>& motion, bool with_color) {
  // Colour adds the colour check. One more launch reduces the last pass's sums.
  for (int pass = 0; pass <= setup_.max_passes() + (with_color ? 1 : 0); ++pass) {
    plan.launch(SACCADE_KERNEL(kTrackingProgram, icp_pass), pass_shape_, params_buffer_, pyramid_,
                model, contrasts_, reference_, pass, searches_, partials_, report_buffer_, motion);
  }
  plan.download(&report_, report_buffer_);
}

void GpuTracker::record_classification(Plan& plan, const Buffer<Surfel>& model,
                                       const Buffer<uchar>& outcomes) {
  plan.launch_looping(SACCADE_KERNEL(kTrackingProgram, classify_pixels),
                      over_pixels(pixel_count(setup_.tracking_camera())), params_buffer_,
                      report_buffer_, pyramid_, model, outcomes);
}

void GpuTracker::record_model_depths(Plan& plan, const Buffer<Surfel>& models,
                                     const Buffer<int>& offset, const Buffer<float>& depths) const {
  const int pixels = pixel_count(setup_.tracking_camera());
  plan.launch_looping(SACCADE_KERNEL(kTrackingProgram, copy_model_depths), over_pixels(pixels),
                      models, offset, pixels, depths);
}

}  // namespace saccade::detail
