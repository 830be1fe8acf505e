// Registration's stages on the CPU.
#include <algorithm>
#include <optional>

#include "registration/cpu_sampling.hpp"
#include "registration/cpu_views.hpp"

namespace saccade::detail {
namespace {

constexpr int kPatchesPerTask = 16;
static_assert(kPatchCount % kPatchesPerTask == 0);

class CpuStages final : public Stages {
 public:
  CpuStages(ThreadPool& pool, const StageSettings& settings) : pool_(pool), settings_(settings) {
    if (!settings.uses_given_matches) features_.emplace(pool, settings.orb, 2);
  }

  void set_first(const GreyView& first) override { load(first, 0, kFirstImage); }

  InitialAlignment align(const AlignParams& params, const GreyView* first, const GreyView& second,
                         const KeypointMatches& given) override {
    if (first != nullptr) set_first(*first);
    load(second, params.pair.second.first_byte, kSecondImage);
    if (features_) {
      match_features(params.pair);
    } else {
      matches_ = given;
    }
    const FitReport fit = fitter_.fit(params.keypoint_fit, matches_.pairs, matches_.distances);
    return {fit, fit.status == kFitFound ? refine(params, fit.map) : TrackedPatches{.fit = fit}};
  }

  const uchar* pixels_on_host(const PairParams& /*params*/) override { return pixels_.data(); }

  TrackedPatches refine(const AlignParams& params, const PlanarTransform& guess) override {
    tracked_.resize(kPatchCount);
    pool_.for_each(kPatchCount / kPatchesPerTask, [&](int task) {
      for (int index = task * kPatchesPerTask; index < (task + 1) * kPatchesPerTask; ++index) {
        tracked_[index] = track(params.pair, guess, index);
      }
    });
    const auto is_lost = [](const PointPair& pair) { return pair.x1 < 0; };
    const std::span all(tracked_);
    const auto lost_keypoints = std::ranges::count_if(all.first(kKeypointPatches), is_lost);
    const auto untrackable =
        std::ranges::count(all.subspan(kKeypointPatches), kPatchUntrackable, &PointPair::x1);
    std::erase_if(tracked_, is_lost);
    return {fitter_.fit(params.patch_fit, tracked_, {}), tracked_,
            kKeypointPatches - static_cast<int>(lost_keypoints),
            kGridSide * kGridSide - static_cast<int>(untrackable)};
  }

  std::span<const FitReport> fit_views(const ViewMatchParams& params,
                                       const FitParams& fit_params) override {
    if (!views_) views_.emplace(pool_, settings_);
    return views_->fit(params, fit_params, pixels_.data());
  }

  void warp(const ResamplingParams& params, const Rows& image,
            std::span<std::byte> warped) override {
    grow_to_at_least(warp_source_, image.bytes() + kSamplingSlack);
    image.copy_to(warp_source_.data());
    warp_pixels(pool_, params, warp_source_.data(), reinterpret_cast<uchar*>(warped.data()));
  }

 private:
  void load(const GreyView& image, int first_byte, int which) {
    grow_to_at_least(pixels_, end_of({first_byte, image.width, image.height}) + kSamplingSlack);
    rows_of(image).copy_to(&pixels_[first_byte]);
    if (features_) features_->detect({&image, 1}, which);
  }

  void match_features(const PairParams& params) {
    const OrbKeypoint* keypoints = features_->keypoints();
    matches_.pairs.clear();
    matches_.distances.clear();
    for (const Match& match : features_->match(settings_.filter, kFirstImage, kSecondImage)) {
      matches_.pairs.push_back(
          matched_points(keypoints, params.first_row + match.query, match.train));
      matches_.distances.push_back(match.distance);
    }
    const std::span second(keypoints, features_->count(kSecondImage));
    second_xs_.resize(second.size());
    second_ys_.resize(second.size());
    std::ranges::transform(second, second_xs_.begin(), &OrbKeypoint::x);
    std::ranges::transform(second, second_ys_.begin(), &OrbKeypoint::y);
  }

  [[nodiscard]] PointPair track(const PairParams& params, const PlanarTransform& guess,
                                int index) const {
    const OrbKeypoint* keypoints = features_ ? features_->keypoints() : matches_.keypoints.data();
    const int count =
        features_ ? features_->count(kFirstImage) : static_cast<int>(matches_.keypoints.size());
    PatchPair patches = make_patch_pair(params, guess, keypoints, count, index);
    if (patches.is_usable == 0) return tracked_points(params.second, patches, {});
    if (features_ && patches.row >= 0) {
      patches.second.origin = guided_start(
          patches.second.origin, keypoints,
          best_guided_match(patches, keypoints, features_->descriptors(), second_xs_, second_ys_));
    }
    return track_patch(params, patches, pixels_.data());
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
