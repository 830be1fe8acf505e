#include "tracking/gpu_tracker.hpp"

#include "tracking/kernels/tracking.h"
#include "tracking/request.hpp"

namespace saccade::detail {

extern const Program kTrackingProgram;

namespace {

// Kernels loop over their work, so any number of groups is right; these cover VGA in one round.
constexpr Shape kOverTiles{300, kPyramidTile* kPyramidTile};
constexpr Shape kOverPixels{400, 256};
constexpr Shape kOverPairs{kIcpGroups, kMaxGroupSize};

}  // namespace

GpuTracker::GpuTracker(const Stream& stream)
    : request_buffer_(stream),
      report_buffer_(stream),
      depths_(stream),
      pyramid_(stream),
      searches_(stream, 2),
      partials_(stream, std::size_t{2} * kIcpGroups * kTeamSize) {
  report_buffer_.fill_bytes(0);
}

void GpuTracker::record_preprocess(Plan& plan, const GpuDepth& depth) {
  plan.upload(request_buffer_, &request_);
  plan.launch_looping(SACCADE_KERNEL(kTrackingProgram, shrink_frame), kOverTiles, request_buffer_,
                      depth.bytes(), depths_);
  plan.launch_looping(SACCADE_KERNEL(kTrackingProgram, shape_pyramid), kOverPixels, request_buffer_,
                      depths_, pyramid_);
}

void GpuTracker::record_search(Plan& plan, const Buffer<Surfel>& model,
                               const Buffer<Motion>& motion) {
  // The launch after the last pass finishes it.
  for (int pass = 0; pass <= most_passes(); ++pass) {
    plan.launch_looping(SACCADE_KERNEL(kTrackingProgram, run_pass), kOverPairs, request_buffer_,
                        pyramid_, model, pass, searches_, partials_, report_buffer_, motion);
  }
  plan.download(&report_, report_buffer_);
}

void GpuTracker::prepare(const TrackRequest& request) {
  request_ = request;
  depths_.grow(pyramid_size(request));
  pyramid_.grow(pyramid_size(request));
}

}  // namespace saccade::detail
