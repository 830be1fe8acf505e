#include "robust/cpu_homography.hpp"

#include <algorithm>

namespace saccade::detail {
namespace {

// The samples in the first round. Each round's best hypothesis is locally optimised.
constexpr int kFirstRoundSize = 32;
// The most samples in a round.
constexpr int kMaxCpuRoundSize = 1024;

}  // namespace

FitReport CpuHomography::fit(const FitParams& params, std::span<const PointPair> matches,
                             std::span<const float> distances, InterruptWatch* watch) {
  params_ = params;
  select_subset(matches, distances);
  best_ = no_hypothesis();
  FitReport report = report_after(
      lo_ransac(*this, {kFirstRoundSize, kMaxCpuRoundSize, params.max_iterations}, watch));
  if (report.status != kFitFound) return report;

  if (subset_.size() < matches.size()) blocks_.assign(matches, 1);
  IrlsState state{};
  start_final(&params_, &best_, &state);
  FitSums sums{};
  for (int pass = 0; state.is_done == 0; ++pass) {
    sums = sum_blocks(state, blocks_);
    advance_final(&params_, pass, sums.data(), &state);
  }
  report_final_fit(&state, sums.data(), &report);
  return report;
}

FitReport CpuHomography::report_after(int samples_drawn) const {
  FitReport report{};
  apply_stopping_rule(&params_, &best_, subset_count(), samples_drawn, &report);
  return report;
}

bool CpuHomography::is_confident(int samples_drawn) const {
  return report_after(samples_drawn).needs_more_samples == 0;
}

void CpuHomography::select_subset(std::span<const PointPair> matches,
                                  std::span<const float> distances) {
  const int count = static_cast<int>(matches.size());
  const int stride = subset_stride(count);
  const bool has_distances = params_.has_distances != 0;
  order_.resize(subset_size(count));
  for (int index = 0; index < std::ssize(order_); ++index) {
    const int match = subset_match(index, stride);
    order_[index] = {has_distances ? sortable_distance(distances[match]) : 0.0F, match};
  }
  if (has_distances) std::ranges::sort(order_);
  subset_.resize(order_.size());
  std::ranges::transform(order_, subset_.begin(),
                         [&](auto entry) { return matches[entry.second]; });
  blocks_.assign(subset_, shuffling_step(subset_.size()));
  ordered_.assign(subset_, 1);
}

std::array<Hypothesis, 1> CpuHomography::draw(int first, int end, float score_to_beat) {
  Hypothesis best = no_hypothesis();
  Hypothesis sample{};
  std::array<Sample, kSampleRun> room;
  for (; first < end; first += kSampleRun) {
    for (const Sample& drawn :
         draw_unfolded_samples(params_, subset_, first, std::min(first + kSampleRun, end), room)) {
      if (!solve_sample(&params_, subset_.data(), subset_count(), drawn, &sample)) continue;
      if (params_.method == kMethodLmeds) {
        score_lmeds(sample, score_to_beat);
      } else {
        sample.score = score_map(sample.map, blocks_, params_.threshold,
                                 params_.method == kMethodMsac, score_to_beat);
      }
      if (sample.score > score_to_beat) {
        best = sample;
        score_to_beat = sample.score;
      }
    }
  }
  return {best};
}

void CpuHomography::score_lmeds(Hypothesis& sample, float score_to_beat) {
  // Counting inliers is far cheaper than selecting the median, and rejects most hypotheses.
  const int rank = median_rank(params_.sample_size, subset_count());
  const auto needed = static_cast<float>(rank);
  if (score_to_beat > 0 &&
      score_map(sample.map, blocks_, 1 / score_to_beat, false, needed) < needed)
    return;
  find_squared_errors(sample.map, ordered_, errors_);
  std::ranges::nth_element(errors_, errors_.begin() + rank - 1);
  set_lmeds_score(&params_, subset_count(), errors_[rank - 1], &sample);
}

void CpuHomography::optimize_locally(const Hypothesis& sample) {
  IrlsState state = start_lo(sample);
  for (int pass = 0; state.is_done == 0; ++pass) {
    advance_lo(&params_, pass, sum_blocks(state, blocks_).data(), &state);
  }
  if (best_.rejection == kFitAccepted && best_.score >= state.best.score) return;
  state.best.rejection = validate_model(state);
  if (is_better(state.best, best_)) best_ = state.best;
}

int CpuHomography::validate_model(const IrlsState& state) {
  const float radius = nfa_radius(&params_, &state);
  SupportStats stats{};
  inliers_.resize(subset_.size());
  find_squared_errors(state.best.map, ordered_, errors_);
  for (int index = 0; index < subset_count(); ++index) {
    inliers_[stats.inliers] = index;
    stats.inliers += errors_[index] < square(radius) ? 1 : 0;
  }
  stats.sampled_inliers = std::min(stats.inliers, kMaxSampledInliers);
  std::array<PointPair, kMaxSampledInliers> inlier_sample{};
  for (int slot = 0; slot < stats.sampled_inliers; ++slot) {
    inlier_sample[slot] = subset_[inliers_[slot * stats.inliers / stats.sampled_inliers]];
    stats.duplicates += is_duplicate_inlier(inlier_sample.data(), slot, radius) ? 1 : 0;
  }
  stats.is_collinear = is_support_collinear(&params_, &state.best, inlier_sample.data(), stats,
                                            subset_count(), radius);
  // Most models are so weak or so strong that no count of chance hits would change the verdict.
  const int at_best = rejection_reason(&params_, stats, subset_count(), radius);
  stats.chance_hits = null_pair_count(subset_count()) * (kNearHitUnit + 1);
  if (rejection_reason(&params_, stats, subset_count(), radius) == at_best) return at_best;
  stats.chance_hits = count_chance_hits(state.best.map, subset_, radius);
  return rejection_reason(&params_, stats, subset_count(), radius);
}

}  // namespace saccade::detail
