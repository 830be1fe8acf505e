#include "registration/gpu_views.hpp"

#include <array>

#include "registration/kernels/registration.h"

namespace saccade::detail {

extern const Program kRegistrationProgram;

namespace {

constexpr int kGroupsPerPair = 16;

}  // namespace

GpuViews::GpuViews(const Stream& stream, const StageSettings& settings, const Buffer<uchar>& pixels)
    : orb_(stream, settings.orb),
      matcher_(stream, kGroupsPerPair, kViewPairs),
      fitter_(stream),
      params_buffer_(stream),
      views_(stream),
      points_(stream),
      distances_(stream),
      counts_(stream, kViewPairs),
      plan_(stream) {
  const int features = settings.orb.max_features;
  const auto set_of = [&](int view) { return MatchSet{view * features, view, features}; };
  std::array<SetPair, kViewPairs> pairs{};
  for (int pair = 0; pair < kViewPairs; ++pair) {
    pairs[pair] = {set_of(first_view_of(pair)), set_of(second_view_of(pair))};
  }
  matcher_.prepare(pairs, settings.filter);
  points_.grow(matcher_.matches().size());
  distances_.grow(points_.size());

  plan_.upload(params_buffer_, &params_);
  plan_.launch_looping(SACCADE_KERNEL(kRegistrationProgram, render_views), kOverPixels,
                       params_buffer_, pixels, views_);
  orb_.record_pyramid(plan_, views_);
  orb_.record_detect(plan_);
  const GpuDescriptors descriptors{orb_.descriptors(), orb_.counts()};
  matcher_.record_match(plan_, Metric::hamming, 1, descriptors, descriptors);
  plan_.launch(SACCADE_KERNEL(kRegistrationProgram, unwarp_matches), {kViewPairs, kMaxGroupSize},
               params_buffer_, orb_.keypoints(), features, matcher_.matches(), matcher_.count(),
               matcher_.first_match(1), points_, distances_, counts_);
  fitter_.record_fit(plan_, points_, distances_, counts_);
  fitter_.record_download(plan_);
}

std::span<const FitReport> GpuViews::fit(const ViewMatchParams& params,
                                         const FitParams& fit_params) {
  params_ = params;
  std::array<OrbImage, kViews> images{};
  std::ranges::transform(params.views, images.begin(), [](const AffineWarpParams& one) {
    return OrbImage{one.target.width, one.target.height, one.target.first_byte};
  });
  views_.grow(end_of(params.views[kViews - 1].target));
  orb_.prepare(images);
  std::array<FitParams, kViewPairs> problems{};
  for (int pair = 0; pair < kViewPairs; ++pair) {
    problems[pair] = fit_params;
    problems[pair].first = matcher_.first_match(pair);
  }
  fitter_.prepare(problems, points_.size(), fit_params.max_iterations);
  plan_.run();
  return fitter_.reports();
}

}  // namespace saccade::detail
