// The tracker's workspace and launches on a GPU.
#pragma once

#include "imgproc/gpu_depth.hpp"
#include "runtime/plan.hpp"
#include "tracking/kernels/search.h"

namespace saccade::detail {

class GpuTracker {
 public:
  explicit GpuTracker(const Stream& stream);

  void record_preprocess(Plan& plan, const GpuDepth& depth);
  /// Leaves the pose in `motion` for later launches, and in report() for the host.
  void record_search(Plan& plan, const Buffer<Surfel>& model, const Buffer<Motion>& motion);

  /// Sets up the next run.
  void prepare(const TrackRequest& request);

  [[nodiscard]] const TrackReport& report() const { return report_; }
  /// The finest level comes first.
  [[nodiscard]] const Buffer<Surfel>& pyramid() const { return pyramid_; }

 private:
  TrackRequest request_{};
  TrackReport report_{};
  Buffer<TrackRequest> request_buffer_;
  Buffer<TrackReport> report_buffer_;
  Buffer<float> depths_;
  Buffer<Surfel> pyramid_;
  Buffer<Search> searches_;
  Buffer<float> partials_;
};

}  // namespace saccade::detail
