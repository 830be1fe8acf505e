// The first half of a wave: the pool, then thousands of samples solved and scored.
#pragma once

#include "robust/kernels/sample.h"
#include "runtime/dialect/group.h"

BEGIN_SHARED_CODE

// A wave is cut into chunks of samples, each of which yields its best.
INT_CONSTANT(kMaxChunks, 256);
INT_CONSTANT(kMaxWave, kMaxChunks* kMaxGroupSize);
INT_CONSTANT(kPairsInTile, 1024);
INT_CONSTANT(kScoreUnit, 256);  // Scores are integers, so that atomics add them the same each time.

DEVICE int chunk_size(const FitParams* request) {
  // A median takes 31 passes over the pool.
  const int least = request->method == kByMedian ? 8 : 64;
  return max_int(divide_up(request->wave, kMaxChunks), least);
}

DEVICE int chunk_count(const FitParams* request) {
  return divide_up(request->wave, chunk_size(request));
}

// A team owns one match at a time, and finds its rank by counting those with a lesser distance.
// Each problem's pool starts where its matches do.
KERNEL fill_pools(const GLOBAL FitParams* requests, const GLOBAL PointPair* matches,
                  const GLOBAL float* distances, const GLOBAL int* counts,
                  GLOBAL PointPair* pools) {
  await_earlier_launches();
  LOCAL_STORAGE int scratch[kMaxGroupSize];
  const int problems = requests->problem_count;
  const int parts = max_int(group_count() / problems, 1);
  const int teams = group_size() / kTeamSize;
  for (int task = group_id(); task < problems * parts; task += group_count()) {
    const FitParams request = requests[task / parts];
    const int stride = pool_stride(counts[task / parts]);
    const int size = request.wave > 0 && request.drawn == 0 ? pool_size(counts[task / parts]) : 0;
    const int ranked = request.has_distances ? size : 0;
    for (int index = ranked + task % parts * group_size() + item_id(); index < size;
         index += parts * group_size()) {
      pools[request.first + index] = matches[request.first + pooled_match(index, stride)];
    }
    for (int start = task % parts * teams; start < ranked; start += parts * teams) {
      const int index = start + item_id() / kTeamSize;
      const int match = request.first + pooled_match(min_int(index, size - 1), stride);
      const float own = sortable_distance(distances[match]);
      float before = 0.0f;
      for (int other = item_id() % kTeamSize; other < size; other += kTeamSize) {
        const float distance =
            sortable_distance(distances[request.first + pooled_match(other, stride)]);
        before += distance < own || (distance == own && other < index) ? 1.0f : 0.0f;
      }
      const int rank = (int)team_sum(before, scratch);
      if (index < size && item_id() % kTeamSize == 0) pools[request.first + rank] = matches[match];
    }
  }
}

// In kScoreUnits, over every step-th pair.
DEVICE int score_pairs(PlaneMap map, float squared_radius, bool is_graded,
                       const LOCAL PointPair* pairs, int first, int end, int step) {
  float score = 0.0f;
  if (is_graded) {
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

// A group owns a chunk. Each work-item solves a sample, and most samples fail; then the work-items
// share out the models that are left, several to a model.
KERNEL search_samples(const GLOBAL FitParams* requests, const GLOBAL PointPair* pools,
                      const GLOBAL int* counts, GLOBAL Candidate* winners) {
  await_earlier_launches();
  LOCAL_STORAGE PointPair tile[kPairsInTile];
  LOCAL_STORAGE PlaneMap maps[kMaxGroupSize];
  LOCAL_STORAGE int scores[kMaxGroupSize];
  LOCAL_STORAGE int scratch[kMaxGroupSize];
  LOCAL_STORAGE int best_key;
  const int problems = requests->problem_count;
  // Chunks vary slowest, so that a short wave still spreads over all the groups.
  for (int task = group_id(); task < problems * kMaxChunks; task += group_count()) {
    const int problem = task % problems;
    const int chunk = task / problems;
    const FitParams request = requests[problem];
    const int size = pool_size(counts[problem]);
    if (chunk >= chunk_count(&request) || size < request.sample_size) continue;
    const GLOBAL PointPair* pool = pools + request.first;

    const int number = chunk * chunk_size(&request) + item_id();
    Candidate own = no_candidate();
    const bool is_solved = item_id() < chunk_size(&request) && number < request.wave &&
                           solve_sample(&request, pool, size, request.drawn + number, &own);
    int models = 0;
    const int slot = group_exclusive_scan(is_solved ? 1 : 0, scratch, &models);
    if (is_solved) maps[slot] = own.map;
    if (item_id() == 0) best_key = 0;

    const int model = item_id() % max_int(models, 1);
    const int share = item_id() / max_int(models, 1);
    const int shares = group_size() / max_int(models, 1);
    // LMedS selects its median bit by bit, by counting the errors below a trial value.
    const bool by_median = request.method == kByMedian;
    int median_bits = 0;
    int score = 0;
    for (int bit = models == 0 ? -1 : by_median ? 30 : 0; bit >= 0; --bit) {
      const float squared_radius =
          by_median ? bits_to_float(median_bits | 1 << bit) : square(request.threshold);
      scores[item_id()] = 0;
      for (int start = 0; start < size; start += kPairsInTile) {
        const int length = min_int(size - start, kPairsInTile);
        for (int index = item_id(); index < length; index += group_size()) {
          tile[index] = pool[start + index];
        }
        group_barrier();
        if (share < shares) {
          atomic_add_int(&scores[model],
                         score_pairs(maps[model], squared_radius, request.method == kByCloseness,
                                     tile, share, length, shares));
        }
        group_barrier();
      }
      score = scores[model];
      if (score < median_rank(request.sample_size, size) * kScoreUnit) median_bits |= 1 << bit;
      group_barrier();
    }

    // The first of equals wins. A median that is not finite has all its bits set, and scores 0.
    const int rating = by_median ? (0x7fffffff - median_bits) >> 8 : score;
    const int key = rating << 8 | (kMaxGroupSize - 1 - item_id());
    scores[item_id()] = by_median ? median_bits : score;
    group_barrier();
    if (item_id() < models && rating > 0) atomic_max_int(&best_key, key);
    group_barrier();
    GLOBAL Candidate* winner = winners + problem * kMaxChunks + chunk;
    if (best_key == 0) {
      if (item_id() == 0) *winner = no_candidate();
    } else if (is_solved && slot == kMaxGroupSize - 1 - best_key % kMaxGroupSize) {
      own.merit = (float)scores[slot] / (float)kScoreUnit;
      if (by_median) rate_by_median(&request, size, bits_to_float(scores[slot]), &own);
      *winner = own;
    }
    group_barrier();
  }
}

END_SHARED_CODE
