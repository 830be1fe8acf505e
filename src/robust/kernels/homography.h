// The RANSAC estimator's program, and the second half of a round. The best hypotheses get local
// optimisation (LO-RANSAC) and validation in parallel, and the best result gets the final fit.
#pragma once

#include "robust/kernels/search.h"
#include "robust/kernels/validation.h"

BEGIN_SHARED_CODE

// The most hypotheses of one problem that are locally optimised in a round.
INT_CONSTANT(kLoRuns, 16);

// The scratch of group_sums, in floats. Its full size would fill the 32 kB of local memory, so only
// the rows in use are kept.
INT_CONSTANT(kFitSumsScratch, kFitSumCount*(kGroupSize + 1));

// Accumulates the normal equations over the pairs into `totals`, which the whole group may then
// read.
DEVICE void sum_pairs(const IrlsState* state, const GLOBAL PointPair* pairs, int count,
                      LOCAL float* scratch, LOCAL float* totals) {
  float sums[kFitSumCount];
  UNROLL for (int index = 0; index < kFitSumCount; ++index) sums[index] = 0.0f;
  // The prefetch overlaps each load with the arithmetic on the pair before it.
  PointPair next = pairs[min_int(item_id(), count - 1)];
  for (int index = item_id(); index < count; index += group_size()) {
    const PointPair pair = next;
    next = pairs[min_int(index + group_size(), count - 1)];
    const Point transferred = transfer_point(state->current.map, pair);
    add_residual(&state->current, state->gate, transferred.x, transferred.y,
                 pair.x2 - transferred.x, pair.y2 - transferred.y, sums);
  }
  const float total = group_sums(sums, kFitSumCount, scratch);
  if (item_id() < kFitSumCount) totals[item_id()] = total;
  group_barrier();
}

DEVICE void copy_sums(const LOCAL float* totals, float* sums) {
  UNROLL for (int index = 0; index < kFitSumCount; ++index) sums[index] = totals[index];
}

// Returns the chunk with the highest score among every step-th, or -1 if none has a hypothesis.
DEVICE int best_chunk(const LOCAL float* scores, int first, int step, int chunks) {
  int best = -1;
  float most = 0.0f;
  for (int chunk = first; chunk < chunks; chunk += step) {
    if (scores[chunk] > most) {
      most = scores[chunk];
      best = chunk;
    }
  }
  return best;
}

// Returns the chunk whose hypothesis this LO run starts from, or -1 if it scores far below another
// run's.
DEVICE int lo_start_chunk(const LOCAL float* scores, const LOCAL int* choices, int lo_run) {
  float most = 0.0f;
  for (int other = 0; other < kLoRuns; ++other) {
    if (choices[other] >= 0) most = fmaxf(scores[choices[other]], most);
  }
  const int chunk = choices[lo_run];
  return chunk >= 0 && scores[chunk] >= kMinLoScoreRatio * most ? chunk : -1;
}

// Runs the degeneracy and NFA tests on the refinement's best model. The whole group calls it, but
// only the first work-item's result is valid. `tally` holds two ints.
DEVICE int validate_model(const FitParams* params, const IrlsState* state,
                          const GLOBAL PointPair* subset, int size, LOCAL PointPair* inlier_sample,
                          LOCAL int* scratch, LOCAL int* tally) {
  const PlanarTransform map = state->best.map;
  const float radius = nfa_radius(params, state);
  uint inlier_bits[kRoles];  // Bit masks, since a role has at most 32 of the matches.
  int inliers = 0;
  FOR_EACH_ROLE(role) {
    inlier_bits[role] = 0;
    for (int bit = 0; bit * kMaxGroupSize + role_id(role) < size; ++bit) {
      if (squared_error(map, subset[bit * kMaxGroupSize + role_id(role)]) < square(radius)) {
        inlier_bits[role] |= 1U << bit;
      }
    }
    inliers += count_bits(inlier_bits[role]);
  }
  if (item_id() < 2) tally[item_id()] = 0;
  SupportStats stats = {0, 0, 0, 0, 0};
  int rank = group_exclusive_scan(inliers, scratch, &stats.inliers);
  stats.sampled_inliers = min_int(stats.inliers, kMaxSampledInliers);
  FOR_EACH_ROLE(role) {
    uint bits = inlier_bits[role];
    for (int index = role_id(role); bits != 0; index += kMaxGroupSize, bits >>= 1) {
      const int slot = (bits & 1U) != 0 ? inlier_sample_slot(rank++, stats.inliers) : -1;
      if (slot >= 0) inlier_sample[slot] = subset[index];
    }
  }
  group_barrier();

  // The first team runs the serial collinearity test, while the others count duplicates and chance
  // hits. With an `else` here, PoCL 6 sends all the way of the first, and so accepts any model.
  const int worker = item_id() - kTeamSize;
  if (item_id() == 0) {
    stats.is_collinear =
        is_support_collinear(params, &state->best, inlier_sample, stats, size, radius);
  }
  if (worker >= 0) {
    int chance_hits = 0;
    for (int number = worker; number < null_pair_count(size); number += group_size() - kTeamSize) {
      const NullPair null_pair = draw_null_pair(subset, size, number);
      chance_hits += packed_hits(squared_error(map, null_pair.pair), null_pair.gap, radius);
    }
    for (int slot = worker; slot < stats.sampled_inliers; slot += kGroupSize - kTeamSize) {
      if (is_duplicate_inlier(inlier_sample, slot, radius)) atomic_add_int(&tally[0], 1);
    }
    if (chance_hits > 0) atomic_add_int(&tally[1], chance_hits);
  }
  group_barrier();
  stats.duplicates = tally[0];
  stats.chance_hits = tally[1];
  return rejection_reason(params, stats, size, radius);
}

// A group owns one LO run, which starts from the best hypothesis of every kLoRuns-th chunk. Its
// work-items share out the matches.
KERNEL optimize_locally(const GLOBAL FitParams* all_params, const GLOBAL PointPair* subsets,
                        const GLOBAL int* counts, const GLOBAL Hypothesis* chunk_bests,
                        GLOBAL Hypothesis* lo_results) {
  await_earlier_launches();
  LOCAL_STORAGE float scratch[kFitSumsScratch];
  LOCAL_STORAGE float totals[kFitSumCount];
  LOCAL_STORAGE float scores[kMaxChunks];
  LOCAL_STORAGE int scan_scratch[kMaxGroupSize];
  LOCAL_STORAGE int tally[2];
  LOCAL_STORAGE int choices[kLoRuns];
  LOCAL_STORAGE PointPair inlier_sample[kMaxSampledInliers];
  LOCAL_STORAGE IrlsState shared;
  for (int task = group_id(); task < all_params->problem_count * kLoRuns; task += group_count()) {
    const int problem = task / kLoRuns;
    const FitParams params = all_params[problem];
    const int size = subset_size(counts[problem]);
    const int chunks = size < params.sample_size ? 0 : chunk_count(&params);
    const GLOBAL PointPair* subset = subsets + params.first;

    group_barrier();
    FOR_EACH_ROLE(role) {
      const int chunk = role_id(role);
      if (chunk < chunks) scores[chunk] = chunk_bests[problem * kMaxChunks + chunk].score;
    }
    group_barrier();
    if (item_id() < kLoRuns) choices[item_id()] = best_chunk(scores, item_id(), kLoRuns, chunks);
    group_barrier();
    if (item_id() == 0) {
      const int chunk = lo_start_chunk(scores, choices, task % kLoRuns);
      shared = start_lo(chunk < 0 ? no_hypothesis() : chunk_bests[problem * kMaxChunks + chunk]);
      lo_results[task] = shared.best;
    }
    group_barrier();
    if (shared.best.score == 0.0f) continue;

    for (int pass = 0; pass < kMaxLoPasses; ++pass) {
      IrlsState state = shared;
      if (state.is_done) break;
      sum_pairs(&state, subset, size, scratch, totals);
      // Any one work-item will do. PoCL 3.1 loses the branch if it is the same one in every pass.
      if (item_id() == pass) {
        float sums[kFitSumCount];
        copy_sums(totals, sums);
        advance_lo(&params, pass, sums, &state);
        shared = state;
      }
      group_barrier();
    }
    IrlsState state = shared;
    state.best.rejection =
        validate_model(&params, &state, subset, size, inlier_sample, scan_scratch, tally);
    if (item_id() == 0) lo_results[task] = state.best;
    group_barrier();
  }
}

// It orders hypotheses as is_better does. A score is never negative, so its bits are in order.
DEVICE int rank_of(const LOCAL Hypothesis* hypothesis) {
  return (int)(float_to_bits(hypothesis->score) |
               (hypothesis->rejection == kFitAccepted ? 0U : 1U << 31));
}

// A group owns a problem. It keeps the best model of all rounds so far, and refines it on every
// match by IRLS. Its work-items share out the matches.
KERNEL finish_fits(const GLOBAL FitParams* all_params, const GLOBAL PointPair* matches,
                   const GLOBAL int* counts, const GLOBAL Hypothesis* lo_results,
                   GLOBAL FitReport* reports) {
  await_earlier_launches();
  LOCAL_STORAGE float scratch[kFitSumsScratch];
  LOCAL_STORAGE float totals[kFitSumCount];
  LOCAL_STORAGE Hypothesis contenders[kLoRuns];
  LOCAL_STORAGE IrlsState shared;
  for (int problem = group_id(); problem < all_params->problem_count; problem += group_count()) {
    const FitParams params = all_params[problem];
    const int count = counts[problem];
    group_barrier();
    if (item_id() < kLoRuns) contenders[item_id()] = lo_results[problem * kLoRuns + item_id()];
    group_barrier();
    if (item_id() == 0) {
      int winner = 0;
      int top_rank = rank_of(&contenders[0]);
      UNROLL for (int contender = 1; contender < kLoRuns; ++contender) {
        const int rank = rank_of(&contenders[contender]);
        winner = rank > top_rank ? contender : winner;
        top_rank = max_int(rank, top_rank);
      }
      Hypothesis best = params.samples_drawn > 0 ? reports[problem].best : no_hypothesis();
      if (is_better(contenders[winner], best)) best = contenders[winner];
      IrlsState start;
      start_final(&params, &best, &start);
      shared = start;
    }
    group_barrier();

    const bool is_found = params.round_size > 0 && shared.best.rejection == kFitAccepted;
    float sums[kFitSumCount];
    for (int pass = 0; pass < (is_found ? kMaxFinalPasses : 0); ++pass) {
      IrlsState state = shared;
      if (state.is_done) break;
      sum_pairs(&state, matches + params.first, count, scratch, totals);
      if (item_id() == pass) {
        copy_sums(totals, sums);
        advance_final(&params, pass, sums, &state);
        shared = state;
      }
      group_barrier();
    }
    if (item_id() == 0 && params.round_size > 0) {
      const IrlsState state = shared;
      FitReport report;
      apply_stopping_rule(&params, &state.best, subset_size(count),
                          params.samples_drawn + params.round_size, &report);
      if (is_found) {
        copy_sums(totals, sums);
        report_final_fit(&state, sums, &report);
      }
      reports[problem] = report;
    }
  }
}

END_SHARED_CODE
