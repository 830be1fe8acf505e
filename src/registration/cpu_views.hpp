// The tilted views on the CPU.
#pragma once

#include <array>

#include "registration/cpu_features.hpp"
#include "registration/stages.hpp"
#include "robust/cpu_homography.hpp"

namespace saccade::detail {

class CpuViews {
 public:
  CpuViews(ThreadPool& pool, const StageSettings& settings);

  /// As Stages::fit_views. The views' source images lie in `pixels`.
  std::span<const FitReport> fit(const ViewMatchParams& params, const FitParams& fit_params,
                                 const uchar* pixels);

 private:
  struct Problem {
    std::vector<PointPair> points;
    std::vector<float> distances;
    CpuHomography fitter;
  };

  ThreadPool& pool_;
  MatchFilter filter_;
  CpuFeatures features_;
  std::vector<uchar> views_;
  std::array<Problem, kViewPairs> problems_;
  std::array<FitReport, kViewPairs> reports_{};
};

}  // namespace saccade::detail
