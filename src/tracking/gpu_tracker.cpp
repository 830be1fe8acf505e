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
// A unit gets a second group when the first would be left with many pixels for each work-item.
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
      over_pairs_(reduction_shape(*stream.gpu, setup)),
      request_buffer_(stream),
      report_buffer_(stream),
      depths_(stream, setup.pyramid_size()),
      pyramid_(stream, setup.pyramid_size()),
      greys_(stream, setup.pyramid_size()),
      shades_(stream, setup.pyramid_size()),
      reference_(stream, setup.pyramid_size()),
      searches_(stream, 2),
      partials_(stream, std::size_t{2} * over_pairs_.groups * kTeamSize) {
  report_buffer_.fill_bytes(0);
}

void GpuTracker::record_preprocess(Plan& plan, const GpuDepth& depth) {
  const Shape tiles = over_tiles(setup_.tracking_camera());
  const bool filtered = setup_.options().bilateral_filter;
  plan.upload(request_buffer_, &request_);
  if (filtered) {
    plan.launch_looping(SACCADE_KERNEL(kTrackingProgram, filter_frame), tiles, request_buffer_,
                        depth.bytes(), depths_);
  }
  plan.launch_looping(SACCADE_KERNEL(kTrackingProgram, shrink_frame), tiles, request_buffer_,
                      depth.bytes(), static_cast<int>(filtered), depths_);
  plan.launch_looping(SACCADE_KERNEL(kTrackingProgram, shape_pyramid),
                      over_pixels(setup_.pyramid_size()), request_buffer_, depths_, pyramid_);
}

void GpuTracker::record_shading(Plan& plan, const Buffer<PackedColor>& packed_colors) const {
  record_shades(plan, packed_colors, shades_);
}

void GpuTracker::record_reference(Plan& plan, const Buffer<PackedColor>& packed_colors) const {
  plan.upload(request_buffer_, &setup_.common_request());
  record_shades(plan, packed_colors, reference_);
}

void GpuTracker::record_shades(Plan& plan, const Buffer<PackedColor>& packed_colors,
                               const Buffer<short>& shades) const {
  const Shape shape = over_pixels(setup_.pyramid_size());
  plan.launch_looping(SACCADE_KERNEL(kTrackingProgram, shrink_colors), shape, request_buffer_,
                      packed_colors, greys_);
  plan.launch_looping(SACCADE_KERNEL(kTrackingProgram, shade_pyramid), shape, request_buffer_,
                      greys_, shades);
}

void GpuTracker::record_search(Plan& plan, const Buffer<Surfel>& model,
                               const Buffer<Motion>& motion, bool with_color) {
  // Colour adds the comparison. The launch after the last pass finishes it.
  for (int pass = 0; pass <= setup_.most_passes() + (with_color ? 1 : 0); ++pass) {
    plan.launch(SACCADE_KERNEL(kTrackingProgram, run_pass), over_pairs_, request_buffer_, pyramid_,
                model, shades_, reference_, pass, searches_, partials_, report_buffer_, motion);
  }
  plan.download(&report_, report_buffer_);
}

void GpuTracker::record_judging(Plan& plan, const Buffer<Surfel>& model,
                                const Buffer<uchar>& outcomes) {
  plan.launch_looping(SACCADE_KERNEL(kTrackingProgram, judge_pixels),
                      over_pixels(pixel_count(setup_.tracking_camera())), request_buffer_,
                      report_buffer_, pyramid_, model, outcomes);
}

}  // namespace saccade::detail
