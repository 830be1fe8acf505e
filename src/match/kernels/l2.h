// The L2 search's program, and its last pass, which measures exactly what the screen leaves. Two
// runs' worth of work-items, a crew, own a row. They measure its two best runs, whose runner-up
// sets the limit, and then the other runs under that. If a slice's last key is under it, those that
// were not kept may be too, so the whole group measures all of that slice.
#pragma once

#include "match/kernels/l2_copy.h"
#include "match/kernels/l2_screen.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kCrewSize, 2 * kRunRows);
INT_CONSTANT(kCrews, kMatchTile / kCrewSize);

// One row, and the set that it is sought in.
typedef struct {
  ScreenSplit split;
  const GLOBAL DescriptorChunk* own;
  const GLOBAL DescriptorChunk* others;
  const GLOBAL float* other_signs;
  const GLOBAL RunKeys* keys;  // Its first slice's.
  int own_copy;
  float sign;
  int chunks;
} Ranking;

// Sums of squared differences: unlike |a|^2 + |b|^2 - 2ab, they keep small distances accurate.
DEVICE float exact_distance(Ranking ranking, int row) {
  if (row >= ranking.split.end || signs_clash(ranking.sign, ranking.other_signs[row])) {
    return INFINITY;
  }
  float sum = 0.0f;
  for (int chunk = 0; chunk < ranking.chunks; ++chunk) {
    const DescriptorChunk own = ranking.own[chunk];
    const DescriptorChunk other = ranking.others[row * ranking.chunks + chunk];
    UNROLL for (int word = 0; word < kChunkWords; ++word) {
      const float difference = own.values[word] - other.values[word];
      sum += difference * difference;
    }
  }
  return sum;
}

DEVICE int first_row_of(ScreenSplit split, int slice, int key) {
  return split.begin + slice * split.slice_rows + key % kMaxSliceRuns * kRunRows;
}

// The rows are the runs' first, and the distances their keys.
DEVICE Nearest best_runs(Ranking ranking) {
  Nearest runs = no_nearest();
  for (int slice = 0; slice < ranking.split.slices; ++slice) {
    const RunKeys least = ranking.keys[slice * ranking.split.count];
    UNROLL for (int rank = 0; rank < 2; ++rank) {
      offer_row(&runs, first_row_of(ranking.split, slice, least.keys[rank]),
                bits_to_float((uint)least.keys[rank]));
    }
  }
  return runs;
}

// What is left for a row once its best runs are measured.
typedef struct {
  Nearest runs;
  float rival;   // The runner-up's distance.
  int most_key;  // Under the limit.
  int needs_group;
} Remainder;

DEVICE void measure_unless_done(Ranking ranking, Remainder left, int row, Nearest* nearest) {
  const int run = row / kRunRows * kRunRows;
  if (run == left.runs.row || run == left.runs.second_row) return;
  const float distance = exact_distance(ranking, row);
  if (distance <= left.rival) offer_row(nearest, row, distance);
}

// Returns whether some slice needs the whole group.
DEVICE bool measure_kept_runs(Ranking ranking, Remainder left, int member, Nearest* nearest) {
  bool needs_group = false;
  for (int slice = 0; slice < ranking.split.slices; ++slice) {
    const GLOBAL int* keys = ranking.keys[slice * ranking.split.count].keys;
    if (keys[kKeptKeys - 1] <= left.most_key) {
      needs_group = true;
      continue;
    }
    for (int rank = member / kRunRows; rank < kKeptKeys && keys[rank] <= left.most_key; rank += 2) {
      measure_unless_done(ranking, left,
                          first_row_of(ranking.split, slice, keys[rank]) + member % kRunRows,
                          nearest);
    }
  }
  return needs_group;
}

DEVICE Nearest measure_whole_slices(Ranking ranking, Remainder left) {
  const ScreenSplit split = ranking.split;
  Nearest nearest = no_nearest();
  for (int slice = 0; slice < split.slices; ++slice) {
    if (ranking.keys[slice * split.count].keys[kKeptKeys - 1] > left.most_key) continue;
    for (int row = item_id(); row < split.slice_rows; row += kMatchTile) {
      measure_unless_done(ranking, left, first_row_of(split, slice, 0) + row, &nearest);
    }
  }
  return nearest;
}

// The queries are numbered first, and then the train rows.
DEVICE Ranking ranking_of(int index, ScreenSplits splits, int chunks,
                          const GLOBAL DescriptorChunk* queries,
                          const GLOBAL DescriptorChunk* train, const GLOBAL float* signs,
                          const GLOBAL RunKeys* keys) {
  const bool is_forward = index < splits.forward.count;
  const ScreenSplit split = is_forward ? splits.forward : splits.reverse;
  const int row = is_forward ? index : index - splits.forward.count;
  const Ranking ranking = {split,
                           (is_forward ? queries : train) + row * chunks,
                           is_forward ? train : queries,
                           signs + split.other_copies,
                           keys + split.first_keys + row,
                           split.own_copies + row,
                           signs[split.own_copies + row],
                           chunks};
  return ranking;
}

DEVICE void offer_crew(Nearest* nearest, const LOCAL Nearest* found) {
  for (int member = 0; member < kCrewSize; ++member) {
    if (found[member].row != kNoRow) offer_both(nearest, found[member]);
  }
}

// Leaves the queries' results in `nearest`, and then the train rows'.
KERNEL rank_l2(const GLOBAL MatchParams* request, int chunks, const GLOBAL uint* queries,
               const GLOBAL int* query_counts, const GLOBAL uint* train,
               const GLOBAL int* train_counts, const GLOBAL float* half_norms,
               const GLOBAL float* signs, const GLOBAL float* scale, const GLOBAL RunKeys* keys,
               GLOBAL Nearest* nearest) {
  await_earlier_launches();
  LOCAL_STORAGE float distances[kMatchTile];
  LOCAL_STORAGE Nearest shares[kMatchTile];
  LOCAL_STORAGE Remainder remainders[kCrews];
  const ScreenSplits splits = split_screens(request, query_counts, train_counts);
  const GLOBAL DescriptorChunk* query_rows = l2_rows(request->queries, queries, chunks);
  const GLOBAL DescriptorChunk* train_rows = l2_rows(request->train, train, chunks);
  const int rows = splits.forward.count + splits.reverse.count;
  const int member = item_id() % kCrewSize;
  const int crew = item_id() / kCrewSize;

  for (int first = group_id() * kCrews; first < rows; first += group_count() * kCrews) {
    const int index = first + crew;
    const bool is_real = index < rows;
    const bool leads = member == index % kCrewSize;
    const Ranking ranking =
        ranking_of(min_int(index, rows - 1), splits, chunks, query_rows, train_rows, signs, keys);
    const float squared_norm = 2.0f * half_norms[ranking.own_copy];
    Remainder left = {best_runs(ranking), 0.0f, 0, 0};
    const int own_run = member < kRunRows ? left.runs.row : left.runs.second_row;
    distances[item_id()] =
        own_run == kNoRow ? INFINITY : exact_distance(ranking, own_run + member % kRunRows);
    Nearest found = is_real && request->round > 0 ? nearest[index] : no_nearest();
    group_barrier();

    UNROLL_FOUR for (int other = 0; other < kCrewSize; ++other) {
      offer_row(&found,
                (other < kRunRows ? left.runs.row : left.runs.second_row) + other % kRunRows,
                distances[crew * kCrewSize + other]);
    }
    left.rival = found.second_distance;
    left.most_key = run_key(
        0.5f * screen_limit(left.rival, squared_norm, *scale, kCopyStep, chunks * kChunkWords),
        kMaxSliceRuns - 1);
    Nearest share = no_nearest();
    left.needs_group = is_real && measure_kept_runs(ranking, left, member, &share);
    if (leads) remainders[crew] = left;
    group_barrier();

    int needy = 0;
    for (int other = 0; other < kCrews; ++other) needy |= remainders[other].needs_group << other;
    for (; needy != 0; needy &= needy - 1) {
      const int helped = count_bits((uint)(~needy & (needy - 1)));
      shares[item_id()] = measure_whole_slices(
          ranking_of(first + helped, splits, chunks, query_rows, train_rows, signs, keys),
          remainders[helped]);
      group_barrier();
      if (crew == helped) offer_crew(&share, shares + member * kCrewSize);
      group_barrier();
    }

    shares[item_id()] = share;
    group_barrier();
    if (is_real && leads) {
      offer_crew(&found, shares + crew * kCrewSize);
      nearest[index] = found;
    }
  }
}

END_SHARED_CODE
