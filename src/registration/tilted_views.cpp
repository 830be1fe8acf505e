#include "registration/tilted_views.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace saccade::detail {
namespace {

// Larger images are shrunk to this side first, which bounds the time and the memory.
constexpr float kMaxViewedSide = 1280;

/// Views that are `shrink` times smaller, and `tilt` times more along each of some directions.
struct ViewFamily {
  float shrink;
  float tilt;
  int directions;
};

// ORB bridges a tilt of about 1.5 and a zoom of about 2.5, so these leave no gap up to 5 and 10.
// The first is the image as it is.
constexpr std::array<ViewFamily, 5> kFamilies{
    {{1, 1, 1}, {2, 1, 1}, {4, 1, 1}, {1, 2, 6}, {1, 3.5F, 10}}};

ViewOrder order_view(const PackedImage& source, float shrink, float tilt, float angle,
                     int first_byte) {
  const float cosine = std::cos(angle);
  const float sine = std::sin(angle);
  const auto width = static_cast<float>(source.width);
  const auto height = static_cast<float>(source.height);
  const float across = std::ceil((width * std::abs(cosine) + height * sine) / (shrink * tilt));
  const float down = std::ceil((width * sine + height * std::abs(cosine)) / shrink);
  Lattice pixels{{(width - 1) / 2, (height - 1) / 2},
                 {cosine * shrink * tilt, sine * shrink * tilt},
                 {-sine * shrink, cosine * shrink}};
  pixels.origin = node_of(pixels, (1 - across) / 2, (1 - down) / 2);
  return {source, {first_byte, static_cast<int>(across), static_cast<int>(down)}, pixels};
}

/// The first image's views, then the second's.
std::vector<ViewOrder> order_views(const PairOrder& pair) {
  std::vector<ViewOrder> orders;
  for (const PackedImage& source : {pair.first, pair.second}) {
    const float shrinkage = view_shrinkage({source, source});
    for (const auto& [shrink, tilt, directions] : kFamilies) {
      for (int direction = 0; direction < directions; ++direction) {
        const float angle = std::numbers::pi_v<float> * static_cast<float>(direction) /
                            static_cast<float>(directions);
        orders.push_back(order_view(source, shrink * shrinkage, tilt, angle,
                                    orders.empty() ? 0 : end_of(orders.back().view)));
      }
    }
  }
  return orders;
}

struct ViewMatches {
  std::vector<Correspondence<float>> points;
  std::vector<float> distances;
};

PlaneMap enlarged(const std::array<double, 9>& h, double factor) {
  const auto row = [&](int first, double by) {
    return point(static_cast<float>(h[first] * by), static_cast<float>(h[first + 1] * by),
                 static_cast<float>(h[first + 2] * by));
  };
  return {row(0, factor), row(3, factor), row(6, 1)};
}

}  // namespace

float view_shrinkage(const PairOrder& pair) {
  const int side =
      std::max({pair.first.width, pair.first.height, pair.second.width, pair.second.height});
  return std::max(1.0F, static_cast<float>(side) / kMaxViewedSide);
}

TiltedViews::TiltedViews(const Device& device, const OrbOptions& orb, const MatcherOptions& matcher,
                         const HomographyOptions& fit)
    : orb_(device, orb), matcher_(device, matcher), estimator_(device, fit), canvases_(device) {}

std::vector<PlaneMap> TiltedViews::search(Stages& stages, const PairOrder& pair) {
  const std::vector<ViewOrder> orders = order_views(pair);
  const std::size_t bytes = end_of(orders.back().view);
  const auto canvas = std::static_pointer_cast<uchar>(canvases_.acquire(bytes));
  stages.render(orders, {canvas.get(), bytes});
  std::vector<GreyView> views(kViews);
  std::ranges::transform(orders, views.begin(), [&](const ViewOrder& order) {
    return GreyView{canvas.get() + order.view.first_byte, order.view.width, order.view.height};
  });
  const std::vector<Features> features = orb_.detect_batch(views);

  // The fit's threshold is to hold in the shrunk second image.
  const float shrinkage = view_shrinkage({pair.second, pair.second});
  const auto in_source = [&](int view, int row) {
    const Keypoint& keypoint = features[view].keypoints()[row];
    return node_of(orders[view].pixels, keypoint.x, keypoint.y);
  };
  std::vector<ViewMatches> matches(kViews);
  std::vector<FitProblem<float>> problems;
  for (int view = 0; view < kViews; ++view) {
    if (view == kViewsOfEach) continue;  // The same pair as view 0's.
    const int first = view < kViewsOfEach ? view : 0;
    const int second = std::max(view, kViewsOfEach);
    auto& [points, distances] = matches[view];
    for (const Match& match :
         matcher_.match(features[first].descriptors(), features[second].descriptors())) {
      const Place from = in_source(first, match.query);
      const Place to = in_source(second, match.train);
      if (!is_inside(pair.first, from, {}) || !is_inside(pair.second, to, {})) continue;
      points.push_back({from.x, from.y, to.x / shrinkage, to.y / shrinkage});
      distances.push_back(match.distance);
    }
    problems.push_back({points, distances});
  }

  std::vector<HomographyFit> fits = estimator_.estimate_batch(problems);
  std::ranges::stable_sort(fits, std::greater{}, &HomographyFit::inliers);
  std::vector<PlaneMap> maps;
  for (const HomographyFit& fit : fits) {
    if (fit) maps.push_back(enlarged(fit.homography(), shrinkage));
  }
  return maps;
}

}  // namespace saccade::detail
