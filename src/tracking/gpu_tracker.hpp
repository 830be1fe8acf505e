// The tracker's workspace and launches on a GPU.
#pragma once

#include "rgbd/color_frame.hpp"
#include "runtime/plan.hpp"
#include "tracking/setup.hpp"

namespace saccade::detail {

/// How an iteration's sums are launched on that GPU: as the options say, or else by its limits.
Shape reduction_shape(const Gpu& gpu, const TrackerSetup& setup);

/// Record a plan once, in the order of the methods below. Then for each frame call prepare(), run
/// the plan, and read report(). record_reference() belongs in a plan of its own, since it
/// overwrites the parameters on the device.
class GpuTracker {
 public:
  GpuTracker(const Stream& stream, const TrackerSetup& setup);

  void record_preprocess(Plan& plan, const GpuDepth& depth);
  /// Builds the frame's local contrast pyramid, from colour at the finest level's size.
  void record_local_contrast(Plan& plan, const Buffer<PackedColor>& packed_colors) const;
  /// Builds the same for the photometric reference of later searches.
  void record_reference(Plan& plan, const Buffer<PackedColor>& packed_colors) const;

  /// Leaves the pose in `motion` for later launches, and in report() for the host.
  void record_search(Plan& plan, const Buffer<Surfel>& model, const Buffer<Motion>& motion,
                     bool with_color = false);
  /// Gives the outcome of each pixel of the last search. `model` must still hold what that read.
  void record_classification(Plan& plan, const Buffer<Surfel>& model,
                             const Buffer<uchar>& outcomes);
  /// Copies the depths of the model that starts at `offset`, which are a quarter of its bytes.
  void record_model_depths(Plan& plan, const Buffer<Surfel>& models, const Buffer<int>& offset,
                           const Buffer<float>& depths) const;

  /// Sets up the next run.
  void prepare(const TrackParams& params) { params_ = params; }

  [[nodiscard]] const TrackReport& report() const { return report_; }
  /// The finest level comes first.
  [[nodiscard]] const Buffer<Surfel>& pyramid() const { return pyramid_; }
  [[nodiscard]] const Buffer<float>& depths() const { return depths_; }

 private:
  void record_contrast_pyramid(Plan& plan, const Buffer<PackedColor>& packed_colors,
                               const Buffer<short>& contrasts) const;

  TrackerSetup setup_;
  Shape pass_shape_;
  TrackParams params_{};
  TrackReport report_{};
  Buffer<TrackParams> params_buffer_;
  Buffer<TrackReport> report_buffer_;
  Buffer<float> depths_;
  Buffer<Surfel> pyramid_;
  Buffer<ushort> greys_;
  Buffer<short> contrasts_;
  Buffer<short> reference_;
  Buffer<Search> searches_;
  Buffer<float> partials_;
};

}  // namespace saccade::detail
