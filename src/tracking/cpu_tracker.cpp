#include "tracking/cpu_tracker.hpp"

#include "rgbd/conversions.hpp"

namespace saccade::detail {

void CpuTracker::preprocess(const TrackParams& params, const DepthView& depth) {
  frame_.set(pool_, depth, setup_.camera(), params.depth.nearest, params.depth.farthest);
  for (int index = 0; index < params.level_count; ++index) {
    const IcpLevelParams& level = params.levels[index];
    const Plane& finer = index == 0 ? metres() : depths_[index - 1];
    const int ratio = index == 0 ? params.ratio : 2;
    const bool filters = index == 0 && setup_.options().bilateral_filter;
    Plane& means = filters ? unfiltered_ : depths_[index];
    means.resize(level.camera.width, level.camera.height);
    for_each_band(pool_, level.camera.height, [&](int first, int end) {
      downsample_band(finer, ratio, level.max_spread, first, end, means);
    });
    if (filters) {
      depths_[index].resize(level.camera.width, level.camera.height);
      for_each_band(pool_, level.camera.height,
                    [&](int first, int end) { filter_band(means, first, end, depths_[index]); });
    }
    compute_surfel_planes(pool_, depths_[index], level.camera, levels_[index]);
  }
}

TrackReport CpuTracker::search(const TrackParams& params, std::span<const Surfel> model) {
  TrackReport report{.search = first_search(&params)};
  while (report.search.stage != kStageDone) {
    const SurfelPlanes& live = levels_[level_of(&params, report.search)];
    band_sums_.resize(band_count(live.depth.height()));
    for_each_band(pool_, live.depth.height(), [&](int first, int end) {
      band_sums_[first / kBandRows] =
          sum_band(params, report.search,
                   {live, model.data(), contrasts_.data(), reference_.data()}, first, end);
    });
    PassSums sums{};
    for (int index = 0; index < kSumCount; ++index) {
      for (const PassSums& band : band_sums_) sums[index] += band[index];
      store_sum(&report, report.search.stage, index, sums[index]);
    }
    report.search = advance_search(&params, report.search, sums.data());
  }
  return report;
}

std::vector<uchar> CpuTracker::classify(const TrackParams& params, const Search& search,
                                        std::span<const Surfel> model) {
  const Pinhole& camera = params.levels[0].camera;
  std::vector<uchar> outcomes(pixel_count(camera));
  for_each_band(pool_, camera.height, [&](int first, int end) {
    classify_band(params, search, levels_[0], model.data(), first, end, outcomes.data());
  });
  return outcomes;
}

}  // namespace saccade::detail
