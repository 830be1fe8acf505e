// The L2 search's program, and its last pass, which re-ranks by exact distance what the screen
// leaves. A row team, with a work-item for each row of two runs, owns one row. It measures the
// row's two best runs, whose second-nearest distance sets the limit, and then the other runs under
// that limit. If a slice's last kept key is under it, keys that were not kept may be too, so the
// whole group measures all of that slice.
#pragma once

#include "match/kernels/l2_copy.h"
#include "match/kernels/l2_screen.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kRowTeamSize, 2 * kRunRows);
INT_CONSTANT(kRowTeams, kMatchTile / kRowTeamSize);

// One row, and the set in which its neighbours are sought.
typedef struct {
  ScreenSplit split;
  const GLOBAL DescriptorChunk* own;
  const GLOBAL DescriptorChunk* others;
  const GLOBAL float* other_signs;
  const GLOBAL RunKeys* keys;  // The row's keys in the first slice.
  int own_copy;
  float sign;
  int chunks;
} RerankTask;

// Sums of squared differences: unlike |a|^2 + |b|^2 - 2ab, they keep small distances accurate.
DEVICE float exact_distance(RerankTask task, int row) {
  if (row >= task.split.end || signs_clash(task.sign, task.other_signs[row])) {
    return INFINITY;
  }
  float sum = 0.0f;
  for (int chunk = 0; chunk < task.chunks; ++chunk) {
    const DescriptorChunk own = task.own[chunk];
    const DescriptorChunk other = task.others[row * task.chunks + chunk];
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

// Returns the two runs with the least keys, as a Nearest of their first rows and their keys.
DEVICE Nearest best_runs(RerankTask task) {
  Nearest runs = no_nearest();
  for (int slice = 0; slice < task.split.slices; ++slice) {
    const RunKeys least = task.keys[slice * task.split.count];
    UNROLL for (int rank = 0; rank < 2; ++rank) {
      offer_row(&runs, first_row_of(task.split, slice, least.keys[rank]),
                bits_to_float((uint)least.keys[rank]));
    }
  }
  return runs;
}

// The bounds on the rest of a row's search, once its two best runs are measured.
typedef struct {
  Nearest runs;
  float second_distance;  // The second-nearest distance so far.
  int max_key;            // A run with a greater key cannot beat that.
  int needs_group;
} RerankBounds;

DEVICE void measure_unless_done(RerankTask task, RerankBounds bounds, int row, Nearest* nearest) {
  const int run = row / kRunRows * kRunRows;
  if (run == bounds.runs.row || run == bounds.runs.second_row) return;
  const float distance = exact_distance(task, row);
  if (distance <= bounds.second_distance) offer_row(nearest, row, distance);
}

// Returns whether some slice needs the whole group.
DEVICE bool measure_kept_runs(RerankTask task, RerankBounds bounds, int member, Nearest* nearest) {
  bool needs_group = false;
  for (int slice = 0; slice < task.split.slices; ++slice) {
    const GLOBAL int* keys = task.keys[slice * task.split.count].keys;
    if (keys[kKeptKeys - 1] <= bounds.max_key) {
      needs_group = true;
      continue;
    }
    for (int rank = member / kRunRows; rank < kKeptKeys && keys[rank] <= bounds.max_key;
         rank += 2) {
      measure_unless_done(task, bounds,
                          first_row_of(task.split, slice, keys[rank]) + member % kRunRows, nearest);
    }
  }
  return needs_group;
}

DEVICE Nearest measure_whole_slices(RerankTask task, RerankBounds bounds) {
  const ScreenSplit split = task.split;
  Nearest nearest = no_nearest();
  for (int slice = 0; slice < split.slices; ++slice) {
    if (task.keys[slice * split.count].keys[kKeptKeys - 1] > bounds.max_key) continue;
    for (int row = item_id(); row < split.slice_rows; row += kMatchTile) {
      measure_unless_done(task, bounds, first_row_of(split, slice, 0) + row, &nearest);
    }
  }
  return nearest;
}

// The queries are numbered first, and then the train rows.
DEVICE RerankTask rerank_task(int index, ScreenSplits splits, int chunks,
                              const GLOBAL DescriptorChunk* queries,
                              const GLOBAL DescriptorChunk* train, const GLOBAL float* signs,
                              const GLOBAL RunKeys* keys) {
  const bool is_forward = index < splits.forward.count;
  const ScreenSplit split = is_forward ? splits.forward : splits.reverse;
  const int row = is_forward ? index : index - splits.forward.count;
  const RerankTask task = {split,
                           (is_forward ? queries : train) + row * chunks,
                           is_forward ? train : queries,
                           signs + split.other_copies,
                           keys + split.first_keys + row,
                           split.own_copies + row,
                           signs[split.own_copies + row],
                           chunks};
  return task;
}

DEVICE void merge_row_team(Nearest* nearest, const LOCAL Nearest* found) {
  for (int member = 0; member < kRowTeamSize; ++member) {
    if (found[member].row != kNoRow) offer_both(nearest, found[member]);
  }
}

// A row team owns one row at a time, and a group kRowTeams rows. `nearest` gets the queries'
// results, and then the train rows'.
KERNEL rank_l2(const GLOBAL MatchParams* params, int chunks, const GLOBAL uint* queries,
               const GLOBAL int* query_counts, const GLOBAL uint* train,
               const GLOBAL int* train_counts, const GLOBAL float* half_norms,
               const GLOBAL float* signs, const GLOBAL float* scale, const GLOBAL RunKeys* keys,
               GLOBAL Nearest* nearest) {
  await_earlier_launches();
  LOCAL_STORAGE float distances[kMatchTile];
  LOCAL_STORAGE Nearest partials[kMatchTile];
  LOCAL_STORAGE RerankBounds team_bounds[kRowTeams];
  const ScreenSplits splits = split_screens(params, query_counts, train_counts);
  const GLOBAL DescriptorChunk* query_rows = l2_rows(params->queries, queries, chunks);
  const GLOBAL DescriptorChunk* train_rows = l2_rows(params->train, train, chunks);
  const int rows = splits.forward.count + splits.reverse.count;
  const int member = item_id() % kRowTeamSize;
  const int row_team = item_id() / kRowTeamSize;

  for (int first = group_id() * kRowTeams; first < rows; first += group_count() * kRowTeams) {
    const int index = first + row_team;
    const bool is_real = index < rows;
    const bool is_leader = member == index % kRowTeamSize;
    const RerankTask task =
        rerank_task(min_int(index, rows - 1), splits, chunks, query_rows, train_rows, signs, keys);
    const float squared_norm = 2.0f * half_norms[task.own_copy];
    RerankBounds bounds = {best_runs(task), 0.0f, 0, 0};
    const int own_run = member < kRunRows ? bounds.runs.row : bounds.runs.second_row;
    distances[item_id()] =
        own_run == kNoRow ? INFINITY : exact_distance(task, own_run + member % kRunRows);
    Nearest found = is_real && params->round > 0 ? nearest[index] : no_nearest();
    group_barrier();

    UNROLL_FOUR for (int other = 0; other < kRowTeamSize; ++other) {
      offer_row(&found,
                (other < kRunRows ? bounds.runs.row : bounds.runs.second_row) + other % kRunRows,
                distances[row_team * kRowTeamSize + other]);
    }
    bounds.second_distance = found.second_distance;
    bounds.max_key = run_key(0.5f * screen_limit(bounds.second_distance, squared_norm, *scale,
                                                 kCopyStep, chunks * kChunkWords),
                             kMaxSliceRuns - 1);
    Nearest partial = no_nearest();
    bounds.needs_group = is_real && measure_kept_runs(task, bounds, member, &partial);
    if (is_leader) team_bounds[row_team] = bounds;
    group_barrier();

    int pending_teams = 0;
    for (int other = 0; other < kRowTeams; ++other)
      pending_teams |= team_bounds[other].needs_group << other;
    for (; pending_teams != 0; pending_teams &= pending_teams - 1) {
      const int served_team = count_bits((uint)(~pending_teams & (pending_teams - 1)));
      partials[item_id()] = measure_whole_slices(
          rerank_task(first + served_team, splits, chunks, query_rows, train_rows, signs, keys),
          team_bounds[served_team]);
      group_barrier();
      if (row_team == served_team && member < kRowTeams)
        merge_row_team(&partial, partials + member * kRowTeamSize);
      group_barrier();
    }

    partials[item_id()] = partial;
    group_barrier();
    if (is_real && is_leader) {
      merge_row_team(&found, partials + row_team * kRowTeamSize);
      nearest[index] = found;
    }
  }
}

END_SHARED_CODE
