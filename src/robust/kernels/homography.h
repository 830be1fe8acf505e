// The robust fit's program, and the second half of a wave: the best samples are optimised and
// judged side by side, and the best of those gets the final fit.
#pragma once

#include "robust/kernels/search.h"
#include "robust/kernels/verdict.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kFinalists, 16);

// The scratch of group_sums, which would fill the 32 kB, cut down to the rows in use.
INT_CONSTANT(kFitSumsScratch, kFitSumCount*(kMaxGroupSize + 1));

// Leaves the sums over the pairs in `totals`, for the whole group.
DEVICE void sum_pairs(const Refinement* state, const GLOBAL PointPair* pairs, int count,
                      LOCAL float* scratch, LOCAL float* totals) {
  float sums[kFitSumCount];
  UNROLL for (int index = 0; index < kFitSumCount; ++index) sums[index] = 0.0f;
  PointPair next = pairs[min_int(item_id(), count - 1)];  // It arrives during the sums before it.
  for (int index = item_id(); index < count; index += group_size()) {
    const PointPair pair = next;
    next = pairs[min_int(index + group_size(), count - 1)];
    const Point landed = landing(state->now.map, pair);
    add_miss(&state->now, state->gate, landed.x, landed.y, pair.x2 - landed.x, pair.y2 - landed.y,
             sums);
  }
  const float total = group_sums(sums, kFitSumCount, scratch);
  if (item_id() < kFitSumCount) totals[item_id()] = total;
  group_barrier();
}

DEVICE void copy_sums(const LOCAL float* totals, float* sums) {
  UNROLL for (int index = 0; index < kFitSumCount; ++index) sums[index] = totals[index];
}

// The chunk with the best winner among every step-th; -1 if there is none.
DEVICE int best_chunk(const LOCAL float* merits, int first, int step, int chunks) {
  int best = -1;
  float most = 0.0f;
  for (int chunk = first; chunk < chunks; chunk += step) {
    if (merits[chunk] > most) {
      most = merits[chunk];
      best = chunk;
    }
  }
  return best;
}

// The finalist's chunk, or -1 if another's sample is far better.
DEVICE int promising_choice(const LOCAL float* merits, const LOCAL int* choices, int finalist) {
  float most = 0.0f;
  for (int other = 0; other < kFinalists; ++other) {
    if (choices[other] >= 0) most = fmaxf(merits[choices[other]], most);
  }
  const int chunk = choices[finalist];
  return chunk >= 0 && merits[chunk] >= kPromisingShare * most ? chunk : -1;
}

// The first work-item gets the verdict on the refinement's best. `tally` holds two ints.
DEVICE int judge(const FitParams* request, const Refinement* state, const GLOBAL PointPair* pool,
                 int size, LOCAL PointPair* witnesses, LOCAL int* scratch, LOCAL int* tally) {
  const PlaneMap map = state->best.map;
  const float radius = trial_radius(request, state);
  uint are_inliers = 0;  // A work-item has at most 32 of the pool's matches.
  for (int turn = 0; turn * group_size() + item_id() < size; ++turn) {
    if (squared_error(map, pool[turn * group_size() + item_id()]) < square(radius)) {
      are_inliers |= 1U << turn;
    }
  }
  if (item_id() < 2) tally[item_id()] = 0;
  Evidence evidence = {0, 0, 0, 0, 0};
  int rank = group_exclusive_scan(count_bits(are_inliers), scratch, &evidence.inliers);
  evidence.witnesses = min_int(evidence.inliers, kMaxWitnesses);
  for (int index = item_id(); are_inliers != 0; index += group_size(), are_inliers >>= 1) {
    const int slot = (are_inliers & 1U) != 0 ? witness_slot(rank++, evidence.inliers) : -1;
    if (slot >= 0) witnesses[slot] = pool[index];
  }
  group_barrier();

  // The first team has the serial work, and the others share the rest.
  const int helper = item_id() - kTeamSize;
  if (item_id() == 0) {
    evidence.is_flat = is_flat(request, &state->best, witnesses, evidence, size, radius);
  } else if (helper >= 0) {
    int misses = 0;
    for (int number = helper; number < swap_count(size); number += group_size() - kTeamSize) {
      const Swap swap = draw_swap(pool, size, number);
      misses += count_miss(squared_error(map, swap.pair), swap.gap, radius);
    }
    if (helper < evidence.witnesses && is_repeat(witnesses, helper, radius)) {
      atomic_add_int(&tally[0], 1);
    }
    if (misses > 0) atomic_add_int(&tally[1], misses);
  }
  group_barrier();
  evidence.repeats = tally[0];
  evidence.misses = tally[1];
  return find_flaw(request, evidence, size, radius);
}

// A group owns one finalist: the best sample of every kFinalists-th chunk.
KERNEL optimise_finalists(const GLOBAL FitParams* requests, const GLOBAL PointPair* pools,
                          const GLOBAL int* counts, const GLOBAL Candidate* winners,
                          GLOBAL Candidate* finalists) {
  await_earlier_launches();
  LOCAL_STORAGE float scratch[kFitSumsScratch];
  LOCAL_STORAGE float totals[kFitSumCount];
  LOCAL_STORAGE float merits[kMaxChunks];
  LOCAL_STORAGE int scan_scratch[kMaxGroupSize];
  LOCAL_STORAGE int tally[2];
  LOCAL_STORAGE int choices[kFinalists];
  LOCAL_STORAGE PointPair witnesses[kMaxWitnesses];
  LOCAL_STORAGE Refinement shared;
  for (int task = group_id(); task < requests->problem_count * kFinalists; task += group_count()) {
    const int problem = task / kFinalists;
    const FitParams request = requests[problem];
    const int size = pool_size(counts[problem]);
    const int chunks = size < request.sample_size ? 0 : chunk_count(&request);
    const GLOBAL PointPair* pool = pools + request.first;

    group_barrier();
    if (item_id() < chunks) merits[item_id()] = winners[problem * kMaxChunks + item_id()].merit;
    group_barrier();
    if (item_id() < kFinalists)
      choices[item_id()] = best_chunk(merits, item_id(), kFinalists, chunks);
    group_barrier();
    if (item_id() == 0) {
      const int chunk = promising_choice(merits, choices, task % kFinalists);
      shared = start_local(chunk < 0 ? no_candidate() : winners[problem * kMaxChunks + chunk]);
      finalists[task] = shared.best;
    }
    group_barrier();
    if (shared.best.merit == 0.0f) continue;

    for (int pass = 0; pass < kLocalPasses; ++pass) {
      Refinement state = shared;
      sum_pairs(&state, pool, size, scratch, totals);
      // Any one work-item will do. PoCL 3.1 loses the branch if it is the same one in every pass.
      if (item_id() == pass) {
        float sums[kFitSumCount];
        copy_sums(totals, sums);
        advance_local(&request, pass, sums, &state);
        shared = state;
      }
      group_barrier();
    }
    Refinement state = shared;
    state.best.flaw = judge(&request, &state, pool, size, witnesses, scan_scratch, tally);
    if (item_id() == 0) finalists[task] = state.best;
    group_barrier();
  }
}

// A group owns a problem: it keeps the best model of all the waves, and fits it to every match.
KERNEL finish_fits(const GLOBAL FitParams* requests, const GLOBAL PointPair* matches,
                   const GLOBAL int* counts, const GLOBAL Candidate* finalists,
                   GLOBAL FitReport* reports) {
  await_earlier_launches();
  LOCAL_STORAGE float scratch[kFitSumsScratch];
  LOCAL_STORAGE float totals[kFitSumCount];
  LOCAL_STORAGE Candidate rivals[kFinalists];
  LOCAL_STORAGE Refinement shared;
  for (int problem = group_id(); problem < requests->problem_count; problem += group_count()) {
    const FitParams request = requests[problem];
    const int count = counts[problem];
    group_barrier();
    if (item_id() < kFinalists) rivals[item_id()] = finalists[problem * kFinalists + item_id()];
    group_barrier();
    if (item_id() == 0) {
      Candidate best = request.drawn > 0 ? reports[problem].best : no_candidate();
      for (int rival = 0; rival < kFinalists; ++rival) {
        if (is_better(rivals[rival], best)) best = rivals[rival];
      }
      Refinement start;
      start_final(&request, &best, &start);
      shared = start;
    }
    group_barrier();

    const bool is_found = request.wave > 0 && shared.best.flaw == kFitIsSound;
    float sums[kFitSumCount];
    for (int pass = 0; pass < (is_found ? kMostFinalPasses : 0); ++pass) {
      Refinement state = shared;
      if (state.is_done) break;
      sum_pairs(&state, matches + request.first, count, scratch, totals);
      if (item_id() == pass) {
        copy_sums(totals, sums);
        advance_final(&request, pass, sums, &state);
        shared = state;
      }
      group_barrier();
    }
    if (item_id() == 0 && request.wave > 0) {
      const Refinement state = shared;
      FitReport report;
      conclude(&request, &state.best, pool_size(count), request.drawn + request.wave, &report);
      if (is_found) {
        copy_sums(totals, sums);
        report_final_fit(&state, sums, &report);
      }
      reports[problem] = report;
    }
  }
}

END_SHARED_CODE
