// Registration's stages on the CPU.
#include <algorithm>
#include <optional>

#include "registration/cpu_sampling.hpp"
#include "registration/cpu_views.hpp"

namespace saccade::detail {
namespace {

constexpr int kSitesInATask = 16;
static_assert(kSites % kSitesInATask == 0);

void copy_for_sampling(const GreyView& image, int first_byte, std::vector<uchar>& pixels) {
  hold_at_least(pixels, end_of({first_byte, image.width, image.height}) + kSamplingSlack);
  rows_of(image).copy_to(&pixels[first_byte]);
}

class CpuStages final : public Stages {
 public:
  CpuStages(ThreadPool& pool, const StageSettings& settings) : pool_(pool), settings_(settings) {
    if (!settings.is_given_matches) features_.emplace(pool, settings.orb, 2);
  }

  void set_first(const GreyView& first) override { load(first, 0, kFirstImage); }

  FirstTry align(const PairRequest& request, const GreyView* first, const GreyView& second,
                 const KeypointMatches& given) override {
    if (first != nullptr) set_first(*first);
    load(second, request.order.second.first_byte, kSecondImage);
    if (features_) {
      match_features(request.order);
    } else {
      matches_ = given;
    }
    const FitReport fit = fitter_.fit(request.keypoint_fit, matches_.pairs, matches_.distances);
    return {fit, fit.status == kFitFound ? refine(request, fit.map) : Tracked{.fit = fit}};
  }

  std::vector<PointPair> keypoint_pairs() override { return matches_.pairs; }

  Tracked refine(const PairRequest& request, const PlaneMap& guess) override {
    tracked_.resize(kSites);
    pool_.for_each(kSites / kSitesInATask, [&](int task) {
      for (int site = task * kSitesInATask; site < (task + 1) * kSitesInATask; ++site) {
        tracked_[site] = track(request.order, guess, site);
      }
    });
    const auto unseen = std::ranges::count(tracked_, kSiteUnseen, &PointPair::x1);
    std::erase_if(tracked_, [](const PointPair& pair) { return pair.x1 < 0; });
    return {fitter_.fit(request.patch_fit, tracked_, {}), tracked_,
            kSites - static_cast<int>(unseen)};
  }

  std::span<const FitReport> fit_views(const ViewMatchParams& order,
                                       const FitParams& request) override {
    if (!views_) views_.emplace(pool_, settings_);
    return views_->fit(order, request, pixels_.data());
  }

  void warp(const WarpParams& order, const GreyView& image, std::span<uchar> warped) override {
    copy_for_sampling(image, 0, warp_source_);
    warp_pixels(pool_, order, warp_source_.data(), warped.data());
  }

 private:
  void load(const GreyView& image, int first_byte, int which) {
    copy_for_sampling(image, first_byte, pixels_);
    if (features_) features_->detect({&image, 1}, which);
  }

  void match_features(const PairParams& order) {
    const OrbKeypoint* keypoints = features_->keypoints();
    matches_.pairs.clear();
    matches_.distances.clear();
    for (const Match& match : features_->match(settings_.filter, kFirstImage, kSecondImage)) {
      matches_.pairs.push_back(
          matched_points(keypoints, order.first_row + match.query, match.train));
      matches_.distances.push_back(match.distance);
    }
    const std::span second(keypoints, features_->count(kSecondImage));
    second_xs_.resize(second.size());
    second_ys_.resize(second.size());
    std::ranges::transform(second, second_xs_.begin(), &OrbKeypoint::x);
    std::ranges::transform(second, second_ys_.begin(), &OrbKeypoint::y);
  }

  [[nodiscard]] PointPair track(const PairParams& order, const PlaneMap& guess, int index) const {
    const OrbKeypoint* keypoints = features_ ? features_->keypoints() : matches_.sites.data();
    const int count =
        features_ ? features_->count(kFirstImage) : static_cast<int>(matches_.sites.size());
    Site site = make_site(order, guess, keypoints, count, index);
    if (site.is_seen == 0) return site_result(order.second, site, {});
    if (features_ && site.row >= 0) {
      site.second.origin = guided_start(
          site.second.origin, keypoints,
          best_guide(site, keypoints, features_->descriptors(), second_xs_, second_ys_));
    }
    return track_patch(order, site, pixels_.data());
  }

  ThreadPool& pool_;
  StageSettings settings_;
  std::optional<CpuFeatures> features_;
  std::optional<CpuViews> views_;
  CpuHomography fitter_;
  std::vector<uchar> pixels_;
  std::vector<uchar> warp_source_;
  KeypointMatches matches_;
  std::vector<float> second_xs_;
  std::vector<float> second_ys_;
  std::vector<PointPair> tracked_;
};

}  // namespace

std::unique_ptr<Stages> make_cpu_stages(ThreadPool& pool, const StageSettings& settings) {
  return std::make_unique<CpuStages>(pool, settings);
}

}  // namespace saccade::detail
