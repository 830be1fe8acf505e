#include "robust/cpu_homography.hpp"

#include <algorithm>
#include <numeric>

#include "robust/kernels/verdict.h"

namespace saccade::detail {
namespace {

// Waves double in size between these, and each wave's best sample is optimised.
constexpr int kFirstWave = 32;
constexpr int kLargestWave = 1024;

/// A step near the golden section, so that any run of blocks draws evenly on the whole pool.
std::size_t shuffling_step(std::size_t count) {
  std::size_t step = count * 382 / 1000 + 1;
  while (std::gcd(step, count) != 1) ++step;
  return step;
}

}  // namespace

FitReport CpuHomography::fit(const FitParams& request, std::span<const PointPair> matches,
                             std::span<const float> distances) {
  request_ = request;
  fill_pool(matches, distances);
  draw_swaps();
  Candidate best = no_candidate();
  FitReport report{};
  conclude(&request_, &best, pool_count(), 0, &report);
  float best_sample = 0;
  while (report.is_unsure != 0) {
    const int drawn = report.iterations;
    const int end =
        std::min(drawn + std::clamp(drawn, kFirstWave, kLargestWave), request.max_iterations);
    const Candidate sample = search(drawn, end, kPromisingShare * best_sample);
    best_sample = std::max(best_sample, sample.merit);
    if (sample.merit > 0) best = optimise(sample, best);
    conclude(&request_, &best, pool_count(), end, &report);
  }
  if (report.status != kFitFound) return report;

  if (pool_.size() < matches.size()) blocks_.assign(matches, 1);
  Refinement state{};
  start_final(&request_, &best, &state);
  FitSums sums{};
  for (int pass = 0; state.is_done == 0; ++pass) {
    sums = sum_blocks(state, blocks_);
    advance_final(&request_, pass, sums.data(), &state);
  }
  report_final_fit(&state, sums.data(), &report);
  return report;
}

void CpuHomography::fill_pool(std::span<const PointPair> matches,
                              std::span<const float> distances) {
  const int count = static_cast<int>(matches.size());
  const int stride = pool_stride(count);
  const bool has_distances = request_.has_distances != 0;
  order_.resize(pool_size(count));
  for (int index = 0; index < std::ssize(order_); ++index) {
    const int match = pooled_match(index, stride);
    order_[index] = {has_distances ? sortable_distance(distances[match]) : 0.0F, match};
  }
  if (has_distances) std::ranges::sort(order_);
  pool_.resize(order_.size());
  std::ranges::transform(order_, pool_.begin(), [&](auto entry) { return matches[entry.second]; });
  blocks_.assign(pool_, shuffling_step(pool_.size()));
  ordered_.assign(pool_, 1);
}

void CpuHomography::draw_swaps() {
  swapped_pairs_.resize(swap_count(pool_count()));
  swap_gaps_.resize(swapped_pairs_.size());
  for (int number = 0; number < std::ssize(swap_gaps_); ++number) {
    const Swap swap = draw_swap(pool_.data(), pool_count(), number);
    swapped_pairs_[number] = swap.pair;
    swap_gaps_[number] = swap.gap;
  }
  swaps_.assign(swapped_pairs_, 1);
}

Candidate CpuHomography::search(int first, int end, float bar) {
  Candidate best = no_candidate();
  Candidate sample{};
  for (int number = first; number < end; ++number) {
    if (!solve_sample(&request_, pool_.data(), pool_count(), number, &sample)) continue;
    if (request_.method == kByMedian) {
      rate_median(sample, bar);
    } else {
      sample.merit =
          score_map(sample.map, blocks_, request_.threshold, request_.method == kByCloseness, bar);
    }
    if (sample.merit > bar) {
      best = sample;
      bar = sample.merit;
    }
  }
  return best;
}

void CpuHomography::rate_median(Candidate& sample, float bar) {
  // Counting is far cheaper than selecting, and settles most samples.
  const int rank = median_rank(request_.sample_size, pool_count());
  const auto needed = static_cast<float>(rank);
  if (bar > 0 && score_map(sample.map, blocks_, 1 / bar, false, needed) < needed) return;
  find_errors(sample.map, ordered_, errors_);
  std::ranges::nth_element(errors_, errors_.begin() + rank - 1);
  rate_by_median(&request_, pool_count(), errors_[rank - 1], &sample);
}

Candidate CpuHomography::optimise(const Candidate& sample, const Candidate& rival) {
  Refinement state = start_local(sample);
  for (int pass = 0; pass < kLocalPasses; ++pass) {
    advance_local(&request_, pass, sum_blocks(state, blocks_).data(), &state);
  }
  if (rival.flaw == kFitIsSound && rival.merit >= state.best.merit) return rival;
  state.best.flaw = judge(state);
  return is_better(state.best, rival) ? state.best : rival;
}

int CpuHomography::judge(const Refinement& state) {
  const float radius = trial_radius(&request_, &state);
  Evidence evidence{};
  inliers_.resize(pool_.size());
  find_errors(state.best.map, ordered_, errors_);
  for (int index = 0; index < pool_count(); ++index) {
    inliers_[evidence.inliers] = index;
    evidence.inliers += errors_[index] < square(radius) ? 1 : 0;
  }
  evidence.witnesses = std::min(evidence.inliers, kMaxWitnesses);
  std::array<PointPair, kMaxWitnesses> witnesses{};
  for (int slot = 0; slot < evidence.witnesses; ++slot) {
    witnesses[slot] = pool_[inliers_[slot * evidence.inliers / evidence.witnesses]];
    evidence.repeats += is_repeat(witnesses.data(), slot, radius) ? 1 : 0;
  }
  evidence.is_flat =
      is_flat(&request_, &state.best, witnesses.data(), evidence, pool_count(), radius);
  find_errors(state.best.map, swaps_, errors_);
  for (std::size_t number = 0; number < swap_gaps_.size(); ++number) {
    evidence.misses += count_miss(errors_[number], swap_gaps_[number], radius);
  }
  return find_flaw(&request_, evidence, pool_count(), radius);
}

}  // namespace saccade::detail
