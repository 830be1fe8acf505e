#include "registration/cpu_views.hpp"

#include <bit>

#include "registration/cpu_sampling.hpp"

namespace saccade::detail {

CpuViews::CpuViews(ThreadPool& pool, const StageSettings& settings)
    : pool_(pool), filter_(settings.filter), features_(pool, settings.orb, kViews) {}

std::span<const FitReport> CpuViews::fit(const ViewMatchParams& params, const FitParams& fit_params,
                                         const uchar* pixels) {
  views_.resize(end_of(params.views[kViews - 1].target));
  std::array<GreyView, kViews> images{};
  std::ranges::transform(params.views, images.begin(), [&](const AffineWarpParams& one) {
    render_view(pool_, one, pixels, views_.data());
    return GreyView{&views_[one.target.first_byte], one.target.width, one.target.height};
  });
  features_.detect(images);

  for (int pair = 0; pair < kViewPairs; ++pair) {
    Problem& problem = problems_[pair];
    problem.points.clear();
    problem.distances.clear();
    for (const Match& match : features_.match(filter_, first_view_of(pair), second_view_of(pair))) {
      PointPair points{};
      if (unwarp_match(&params, pair, features_.keypoints(), features_.max_features(),
                       std::bit_cast<MatchRecord>(match), &points)) {
        problem.points.push_back(points);
        problem.distances.push_back(match.distance);
      }
    }
  }
  pool_.for_each(kViewPairs, [&](int pair) {
    Problem& problem = problems_[pair];
    reports_[pair] = problem.fitter.fit(fit_params, problem.points, problem.distances);
  });
  return reports_;
}

}  // namespace saccade::detail
