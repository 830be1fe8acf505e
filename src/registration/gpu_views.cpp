#include "registration/gpu_views.hpp"

#include <array>

#include "registration/kernels/registration.h"

namespace saccade::detail {

extern const Program kRegistrationProgram;

namespace {

constexpr int kGroupsForAPair = 16;

}  // namespace

GpuViews::GpuViews(const Stream& stream, const StageSettings& settings, const Buffer<uchar>& pixels)
    : orb_(stream, settings.orb),
      matcher_(stream, kGroupsForAPair, kViewPairs),
      fitter_(stream),
      order_buffer_(stream),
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

  plan_.upload(order_buffer_, &order_);
  plan_.launch_looping(SACCADE_KERNEL(kRegistrationProgram, render_views), kOverPixels,
                       order_buffer_, pixels, views_);
  orb_.record_pyramid(plan_, views_);
  orb_.record_detect(plan_);
  const GpuDescriptors descriptors{orb_.descriptors(), orb_.counts()};
  matcher_.record_match(plan_, Metric::hamming, 1, descriptors, descriptors);
  plan_.launch(SACCADE_KERNEL(kRegistrationProgram, place_matches), {kViewPairs, kMaxGroupSize},
               order_buffer_, orb_.keypoints(), features, matcher_.matches(), matcher_.count(),
               matcher_.first_match(1), points_, distances_, counts_);
  fitter_.record_fit(plan_, points_, distances_, counts_);
  fitter_.record_download(plan_);
}

std::span<const FitReport> GpuViews::fit(const ViewMatchParams& order, const FitParams& request) {
  order_ = order;
  std::array<OrbImage, kViews> images{};
  std::ranges::transform(order.views, images.begin(), [](const TiltedViewParams& one) {
    return OrbImage{one.view.width, one.view.height, one.view.first_byte};
  });
  views_.grow(end_of(order.views[kViews - 1].view));
  orb_.prepare(images);
  std::array<FitParams, kViewPairs> requests{};
  for (int pair = 0; pair < kViewPairs; ++pair) {
    requests[pair] = request;
    requests[pair].first = matcher_.first_match(pair);
  }
  fitter_.prepare(requests, points_.size(), request.max_iterations);
  plan_.run();
  return fitter_.reports();
}

}  // namespace saccade::detail
