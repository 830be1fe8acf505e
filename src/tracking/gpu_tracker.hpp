// The tracker's workspace and launches on a GPU.
#pragma once

#include "rgbd/color_frame.hpp"
#include "runtime/plan.hpp"
#include "tracking/request.hpp"

namespace saccade::detail {

/// How an iteration's sums are launched on that GPU: as the options say, or else by its limits.
Shape reduction_shape(const Gpu& gpu, const TrackerSetup& setup);

class GpuTracker {
 public:
  GpuTracker(const Stream& stream, const TrackerSetup& setup);

  void record_preprocess(Plan& plan, const GpuDepth& depth);
  /// After record_preprocess(), for a frame with colour at the finest level's size.
  void record_shading(Plan& plan, const Buffer<PackedColor>& packed_colors) const;
  /// Makes such colour the reference of later searches.
  void record_reference(Plan& plan, const Buffer<PackedColor>& packed_colors) const;

  /// Leaves the pose in `motion` for later launches, and in report() for the host.
  void record_search(Plan& plan, const Buffer<Surfel>& model, const Buffer<Motion>& motion,
                     bool with_color = false);
  /// Judges the last search's pixels, against the model that it had.
  void record_judging(Plan& plan, const Buffer<Surfel>& model, const Buffer<uchar>& outcomes);

  /// Sets up the next run.
  void prepare(const TrackParams& request) { request_ = request; }

  [[nodiscard]] const TrackReport& report() const { return report_; }
  /// The finest level comes first.
  [[nodiscard]] const Buffer<Surfel>& pyramid() const { return pyramid_; }
  [[nodiscard]] const Buffer<float>& depths() const { return depths_; }

 private:
  void record_shades(Plan& plan, const Buffer<PackedColor>& packed_colors,
                     const Buffer<short>& shades) const;

  TrackerSetup setup_;
  Shape over_pairs_;
  TrackParams request_{};
  TrackReport report_{};
  Buffer<TrackParams> request_buffer_;
  Buffer<TrackReport> report_buffer_;
  Buffer<float> depths_;
  Buffer<Surfel> pyramid_;
  Buffer<ushort> greys_;
  Buffer<short> shades_;
  Buffer<short> reference_;
  Buffer<Search> searches_;
  Buffer<float> partials_;
};

}  // namespace saccade::detail
