// The first half of a RANSAC round on a GPU: it selects the subset of the matches, and then
// generates and scores thousands of hypotheses.
#pragma once

#include "robust/kernels/sample.h"
#include "runtime/dialect/group.h"

BEGIN_SHARED_CODE

// A round is cut into at most this many chunks of samples. Each yields its best hypothesis.
INT_CONSTANT(kMaxChunks, 256);
// The most samples in a round: one for each work-item of each chunk.
INT_CONSTANT(kMaxRoundSize, kMaxChunks* kMaxGroupSize);
// The number of matches that a group holds in local memory at a time.
INT_CONSTANT(kPairsInTile, 1024);
// The fixed-point value of a score of 1. Atomic sums of integers do not depend on their order.
INT_CONSTANT(kScoreUnit, 256);

DEVICE int chunk_size(const FitParams* params) {
  // LMedS gets smaller chunks, because selecting a median takes 31 passes over the subset.
  const int least = params->method == kMethodLmeds ? 8 : 64;
  return max_int(divide_up(params->round_size, kMaxChunks), least);
}

DEVICE int chunk_count(const FitParams* params) {
  return divide_up(params->round_size, chunk_size(params));
}

// A team owns one match at a time, and sorts it by counting the matches with a lesser distance.
// Without distances, a work-item copies one match at a time. Each problem's subset starts at the
// same index as its matches.
KERNEL select_subsets(const GLOBAL FitParams* all_params, const GLOBAL PointPair* matches,
                      const GLOBAL float* distances, const GLOBAL int* counts,
                      GLOBAL PointPair* subsets) {
  await_earlier_launches();
  LOCAL_STORAGE int scratch[kMaxGroupSize];
  const int problems = all_params->problem_count;
  const int parts = max_int(group_count() / problems, 1);
  const int teams = group_size() / kTeamSize;
  for (int task = group_id(); task < problems * parts; task += group_count()) {
    const FitParams params = all_params[task / parts];
    const int stride = subset_stride(counts[task / parts]);
    const int size =
        params.round_size > 0 && params.samples_drawn == 0 ? subset_size(counts[task / parts]) : 0;
    const int ranked = params.has_distances ? size : 0;
    for (int index = ranked + task % parts * group_size() + item_id(); index < size;
         index += parts * group_size()) {
      subsets[params.first + index] = matches[params.first + subset_match(index, stride)];
    }
    for (int start = task % parts * teams; start < ranked; start += parts * teams) {
      const int index = start + item_id() / kTeamSize;
      const int match = params.first + subset_match(min_int(index, size - 1), stride);
      const float own = sortable_distance(distances[match]);
      float before = 0.0f;
      for (int other = item_id() % kTeamSize; other < size; other += kTeamSize) {
        const float distance =
            sortable_distance(distances[params.first + subset_match(other, stride)]);
        before += distance < own || (distance == own && other < index) ? 1.0f : 0.0f;
      }
      const int rank = (int)team_sum(before, scratch);
      if (index < size && item_id() % kTeamSize == 0) subsets[params.first + rank] = matches[match];
    }
  }
}

// The MSAC score or the inlier count of every step-th pair, times kScoreUnit.
DEVICE int score_pairs(PlanarTransform map, float squared_radius, bool is_msac,
                       const LOCAL PointPair* pairs, int first, int end, int step) {
  float score = 0.0f;
  if (is_msac) {
    const float slope = -1.0f / squared_radius;
    for (int index = first; index < end; index += step) {
      score += fmaxf(1.0f + slope * squared_error(map, pairs[index]), 0.0f);
    }
  } else {
    for (int index = first; index < end; index += step) {
      score += squared_error(map, pairs[index]) < squared_radius ? 1.0f : 0.0f;
    }
  }
  return (int)(score * (float)kScoreUnit);
}

// A group owns a chunk. Each work-item solves one sample, and most samples are degenerate. The
// surviving models are then compacted and scored, with several work-items to a model.
KERNEL score_hypotheses(const GLOBAL FitParams* all_params, const GLOBAL PointPair* subsets,
                        const GLOBAL int* counts, GLOBAL Hypothesis* chunk_bests) {
  await_earlier_launches();
  LOCAL_STORAGE PointPair tile[kPairsInTile];
  LOCAL_STORAGE PlanarTransform maps[kGroupSize];
  LOCAL_STORAGE int scores[kMaxGroupSize];
  LOCAL_STORAGE int scratch[kMaxGroupSize];
  LOCAL_STORAGE int best_key;
  const int problems = all_params->problem_count;
  // Chunks vary slowest, so that a short round still spreads over all the groups.
  for (int task = group_id(); task < problems * kMaxChunks; task += group_count()) {
    const int problem = task % problems;
    const int chunk = task / problems;
    const FitParams params = all_params[problem];
    const int size = subset_size(counts[problem]);
    if (chunk >= chunk_count(&params) || size < params.sample_size) continue;
    const GLOBAL PointPair* subset = subsets + params.first;

    GLOBAL Hypothesis* chunk_best = chunk_bests + problem * kMaxChunks + chunk;
    int best_rating = 0;
    for (int role = 0; role < kRoles && role * kGroupSize < chunk_size(&params); ++role) {
      const int number = chunk * chunk_size(&params) + role_id(role);
      Hypothesis own = no_hypothesis();
      const bool is_solved = role_id(role) < chunk_size(&params) && number < params.round_size &&
                             solve_sample(&params, subset, size,
                                          draw_sample(params.seed, params.samples_drawn + number,
                                                      size, prosac_doublings(size)),
                                          &own);
      int models = 0;
      const int slot = group_exclusive_scan(is_solved ? 1 : 0, scratch, &models);
      if (is_solved) maps[slot] = own.map;
      if (item_id() == 0) best_key = 0;

      const int model = item_id() % max_int(models, 1);
      const int part = item_id() / max_int(models, 1);
      const int parts = group_size() / max_int(models, 1);
      // LMedS finds its median by radix selection: for each bit, it counts the errors below a
      // bound.
      const bool is_lmeds = params.method == kMethodLmeds;
      int median_bits = 0;
      int score = 0;
      for (int bit = models == 0 ? -1 : is_lmeds ? 30 : 0; bit >= 0; --bit) {
        const float squared_radius =
            is_lmeds ? bits_to_float(median_bits | 1 << bit) : square(params.threshold);
        scores[item_id()] = 0;
        for (int start = 0; start < size; start += kPairsInTile) {
          const int length = min_int(size - start, kPairsInTile);
          for (int index = item_id(); index < length; index += group_size()) {
            tile[index] = subset[start + index];
          }
          group_barrier();
          if (part < parts) {
            atomic_add_int(&scores[model],
                           score_pairs(maps[model], squared_radius, params.method == kMethodMsac,
                                       tile, part, length, parts));
          }
          group_barrier();
        }
        score = scores[model];
        if (score < median_rank(params.sample_size, size) * kScoreUnit) median_bits |= 1 << bit;
        group_barrier();
      }

      // A tie goes to the lowest sample number. A median that is not finite has all its bits set,
      // and so rates 0.
      const int rating = is_lmeds ? (0x7fffffff - median_bits) >> 8 : score;
      const int key = rating << 8 | (kMaxGroupSize - 1 - item_id());
      scores[item_id()] = is_lmeds ? median_bits : score;
      group_barrier();
      if (item_id() < models && rating > 0) atomic_max_int(&best_key, key);
      group_barrier();
      if (best_key >> 8 <= best_rating) {
        if (role_id(role) == 0) *chunk_best = no_hypothesis();
      } else if (is_solved && slot == kMaxGroupSize - 1 - best_key % kMaxGroupSize) {
        own.score = (float)scores[slot] / (float)kScoreUnit;
        if (is_lmeds) set_lmeds_score(&params, size, bits_to_float(scores[slot]), &own);
        *chunk_best = own;
      }
      best_rating = max_int(best_rating, best_key >> 8);
      group_barrier();
    }
  }
}

END_SHARED_CODE
