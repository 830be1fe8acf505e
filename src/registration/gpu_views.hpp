// The tilted views on a GPU, which one plan renders, describes, matches and fits.
#pragma once

#include "features/orb/gpu_orb.hpp"
#include "match/gpu_matcher.hpp"
#include "registration/stages.hpp"
#include "robust/gpu_homography.hpp"

namespace saccade::detail {

class GpuViews {
 public:
  /// The views' source images lie in `pixels`.
  GpuViews(const Stream& stream, const StageSettings& settings, const Buffer<uchar>& pixels);

  /// As Stages::fit_views.
  std::span<const FitReport> fit(const ViewMatchParams& params, const FitParams& fit_params);

 private:
  GpuOrb orb_;
  GpuMatcher matcher_;
  GpuHomography fitter_;
  ViewMatchParams params_{};
  Buffer<ViewMatchParams> params_buffer_;
  Buffer<uchar> views_;
  Buffer<PointPair> points_;
  Buffer<float> distances_;
  Buffer<int> counts_;
  Plan plan_;
};

}  // namespace saccade::detail
