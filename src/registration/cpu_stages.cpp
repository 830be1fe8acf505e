// Registration's stages on the CPU.
#include <algorithm>
#include <array>
#include <bit>

#include "homography/cpu_homography.hpp"
#include "match/cpu_matcher.hpp"
#include "orb/cpu_orb.hpp"
#include "registration/stages.hpp"

namespace saccade::detail {
namespace {

constexpr int kSitesInATask = 16;
static_assert(kSites % kSitesInATask == 0);

class CpuStages final : public Stages {
 public:
  CpuStages(ThreadPool& pool, const StageSettings& settings)
      : pool_(pool),
        features_(settings.orb.max_features),
        filter_(settings.filter),
        orb_(pool, settings.orb),
        found_(features_),
        keypoints_(2 * features_),
        descriptors_(2 * features_ * kOrbWords),
        matches_(features_) {}

  void set_first(const GreyView& first) override { load(first, 0, kFirstImage); }

  FirstTry align(const PairRequest& request, const GreyView* first,
                 const GreyView& second) override {
    if (first != nullptr) set_first(*first);
    load(second, request.order.second.first_byte, kSecondImage);
    pairs_.clear();
    distances_.clear();
    if (counts_[kFirstImage] > 0 && counts_[kSecondImage] > 0) {
      for (const Match& match : matcher_.match(descriptors_of(kFirstImage),
                                               descriptors_of(kSecondImage), filter_, matches_)) {
        pairs_.push_back(matched_points(keypoints_.data(), features_ + match.query, match.train));
        distances_.push_back(match.distance);
      }
    }
    const FitReport fit = fitter_.fit(request.keypoint_fit, pairs_, distances_);
    return {fit, fit.status == kFitFound ? refine(request, fit.map) : Tracked{.fit = fit}};
  }

  std::vector<PointPair> keypoint_pairs() override { return pairs_; }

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

  void render(std::span<const ViewOrder> orders, std::span<uchar> views) override {
    for (const ViewOrder& shared : orders) {
      pool_.for_each(shared.view.height, [&](int y) {
        const ViewOrder order = shared;  // A written byte may alias the original.
        const Footprint footprint = footprint_of(order.pixels);
        const uchar* pixels = pixels_.data();
        uchar* row = &views[order.view.first_byte + y * order.view.width];
        for (int x = 0; x < order.view.width; ++x) {
          row[x] = view_pixel(pixels, &order, footprint, x, y);
        }
      });
    }
  }

  void warp(const WarpOrder& order, const GreyView& image, std::span<uchar> warped) override {
    const Rows rows = rows_of(image);
    const uchar* pixels = image.data;
    if (!rows.contiguous()) {
      warp_source_.resize(rows.bytes());
      rows.copy_to(warp_source_.data());
      pixels = warp_source_.data();
    }
    pool_.for_each(order.height, [&](int y) {
      for (int x = 0; x < order.width; ++x) {
        warped[y * order.width + x] = warped_pixel(pixels, &order, x, y);
      }
    });
  }

 private:
  void load(const GreyView& image, int first_byte, int which) {
    pixels_.resize(
        std::max<std::size_t>(pixels_.size(), end_of({first_byte, image.width, image.height})));
    rows_of(image).copy_to(&pixels_[first_byte]);
    orb_.build_pyramid({&image, 1});
    auto* bytes = reinterpret_cast<uchar*>(&descriptors_[which * features_ * kOrbWords]);
    orb_.detect(found_, std::span(bytes, features_ * kOrbBytes), {&counts_[which], 1});
    std::ranges::transform(found_, &keypoints_[which * features_],
                           [](const Keypoint& found) { return std::bit_cast<OrbKeypoint>(found); });
  }

  [[nodiscard]] DescriptorView descriptors_of(int which) const {
    return {.data = &descriptors_[which * features_ * kOrbWords],
            .count = counts_[which],
            .length = kOrbBytes};
  }

  [[nodiscard]] PointPair track(const PairOrder& order, const PlaneMap& guess, int index) const {
    Site site = make_site(order, guess, keypoints_.data(), counts_[kFirstImage], index);
    if (site.is_seen == 0) return site_result(order.second, site, {});

    std::array<float, kPatchNodes> greys{};
    const Footprint first_footprint = footprint_of(site.first);
    for (int node = 0; node < kPatchNodes; ++node) {
      greys[node] = node_grey(pixels_.data(), order.first, site.first, first_footprint, node);
    }
    std::array<float, kFirstSums> first_sums{};
    for (int node = 0; node < kPatchNodes; ++node) {
      if (is_inner_node(node)) add_first_node(node_terms(greys.data(), node), first_sums.data());
    }
    const Pattern pattern = make_pattern(first_sums.data());
    site.is_seen = is_distinct(pattern) ? 1 : 0;

    int guide = kNoGuide;
    for (int row = 0; row < (site.row >= 0 ? counts_[kSecondImage] : 0); ++row) {
      guide = std::min(guide, guide_key(site.second.origin, site.row, keypoints_.data(),
                                        descriptors_.data(), row));
    }
    site.second.origin = guided_start(site.second.origin, keypoints_.data(), guide);

    const Footprint footprint = footprint_of(site.second);
    Progress progress = start_sliding(site);
    for (int turn = 0; turn < kMaxSlides && progress.is_done == 0; ++turn) {
      std::array<float, kSecondSums> sums{};
      for (int node = 0; node < kPatchNodes; ++node) {
        if (!is_inner_node(node)) continue;
        add_second_node(node_terms(greys.data(), node),
                        node_grey(pixels_.data(), order.second, progress.patch, footprint, node),
                        sums.data());
      }
      progress = slide(pattern, sums.data(), progress.patch);
    }
    return site_result(order.second, site, progress);
  }

  ThreadPool& pool_;
  int features_;
  MatchFilter filter_;
  CpuOrb orb_;
  CpuMatcher matcher_{pool_};
  CpuHomography fitter_;
  std::vector<uchar> pixels_;
  std::vector<uchar> warp_source_;
  std::vector<Keypoint> found_;
  std::vector<OrbKeypoint> keypoints_;
  std::vector<uint> descriptors_;
  std::array<int, 2> counts_{};
  std::vector<Match> matches_;
  std::vector<PointPair> pairs_;
  std::vector<float> distances_;
  std::vector<PointPair> tracked_;
};

}  // namespace

std::unique_ptr<Stages> make_cpu_stages(ThreadPool& pool, const StageSettings& settings) {
  return std::make_unique<CpuStages>(pool, settings);
}

}  // namespace saccade::detail
