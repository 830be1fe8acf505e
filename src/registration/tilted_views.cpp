#include "registration/tilted_views.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <numbers>

namespace saccade::detail {
namespace {

// Larger images are first shrunk to this side, in pixels, which bounds the time and the memory.
constexpr float kMaxViewedSide = 1280;

/// Views that are `shrink` times smaller, and `tilt` times more along each of some directions.
struct ViewFamily {
  float shrink;
  float tilt;
  int directions;
};

// ORB tolerates a tilt of about 1.5 and a zoom of about 2.5, so these views cover tilts up to 5 and
// zooms up to 10. The first is the image as it is.
constexpr std::array<ViewFamily, 5> kFamilies{
    {{1, 1, 1}, {2, 1, 1}, {4, 1, 1}, {1, 2, 6}, {1, 3.5F, 10}}};

AffineWarpParams make_view(const PackedImage& source, float shrink, float tilt, float angle,
                           int first_byte) {
  const float cosine = std::cos(angle);
  const float sine = std::sin(angle);
  const auto width = static_cast<float>(source.width);
  const auto height = static_cast<float>(source.height);
  const float across = std::ceil((width * std::abs(cosine) + height * sine) / (shrink * tilt));
  const float down = std::ceil((width * sine + height * std::abs(cosine)) / shrink);
  SampleGrid grid{{(width - 1) / 2, (height - 1) / 2},
                  {cosine * shrink * tilt, sine * shrink * tilt},
                  {-sine * shrink, cosine * shrink}};
  grid.origin = grid_point(grid, (1 - across) / 2, (1 - down) / 2);
  return {source, {first_byte, static_cast<int>(across), static_cast<int>(down)}, grid};
}

/// How much an image is shrunk before it is tilted: 1 or more.
float view_downscale(const PackedImage& image) {
  return std::max(1.0F, static_cast<float>(std::max(image.width, image.height)) / kMaxViewedSide);
}

}  // namespace

ViewMatchParams make_view_params(const PairParams& pair) {
  ViewMatchParams params{.downscale = view_downscale(pair.second)};
  AffineWarpParams* view = params.views;
  int first_byte = 0;
  for (const PackedImage& source : {pair.first, pair.second}) {
    const float downscale = view_downscale(source);
    for (const auto& [shrink, tilt, directions] : kFamilies) {
      for (int direction = 0; direction < directions; ++direction, ++view) {
        const float angle = std::numbers::pi_v<float> * static_cast<float>(direction) /
                            static_cast<float>(directions);
        *view = make_view(source, shrink * downscale, tilt, angle, first_byte);
        first_byte = end_of(view->target);
      }
    }
  }
  return params;
}

std::vector<PlanarTransform> search_tilted_views(Stages& stages, const PairParams& pair,
                                                 const FitParams& fit) {
  const ViewMatchParams params = make_view_params(pair);
  std::vector<FitReport> found;
  std::ranges::copy_if(stages.fit_views(params, fit), std::back_inserter(found),
                       [](const FitReport& report) { return report.status == kFitFound; });
  std::ranges::stable_sort(found, std::greater{}, &FitReport::inliers);
  std::vector<PlanarTransform> maps(found.size());
  std::ranges::transform(found, maps.begin(), [&](const FitReport& report) {
    return PlanarTransform{scaled(report.map.x, params.downscale),
                           scaled(report.map.y, params.downscale), report.map.w};
  });
  return maps;
}

}  // namespace saccade::detail
