// How a search is divided among groups. Only the device knows the counts, so it decides.
#pragma once

#include "match/kernels/nearest.h"

BEGIN_SHARED_CODE

// The number of 32-bit words in a DescriptorChunk.
INT_CONSTANT(kChunkWords, 8);
INT_CONSTANT(kMatchTile, kGroupSize);  // The rows that a group owns: one for each work-item.
INT_CONSTANT(kSearchGroups, 528);      // Four for each multiprocessor of an H100.
INT_CONSTANT(kSearchStep, 32);         // The rows of the other set that a group takes at once.
INT_CONSTANT(kMinSliceRows, 128);      // Shorter slices cost more to merge than they save.

// A descriptor is a whole number of these, padded with zeros.
typedef union ALIGNED_16 {
  uint bits[kChunkWords];
  float values[kChunkWords];
} DescriptorChunk;

// Where a set lies in its buffers, which may hold the sets of a whole batch.
typedef struct {
  int first_row;
  int count_index;
  int capacity;  // A larger count is cut to this.
  int has_signs;
  uint address_low, address_high;  // The address of L2 rows that are read in place, or 0.
} MatchSet;

typedef struct {
  MatchSet queries, train;
  MatchFilter filter;
  // A long search takes several runs, so that no kernel trips a display's watchdog. The matches
  // are those of the last round.
  int round, rounds;
  int groups;                      // The number of groups that the search is divided for.
  int first_partial, first_match;  // Its offsets in the buffers that a batch shares.
  int spans;  // Under L2, the spans in an FP16 row if tensor cores may screen it, or else 0.
} MatchParams;
ASSERT_SIZE(MatchParams, 80);

// The pairs of sets in a batch take the groups round-robin. This is a group's pair, its index among
// that pair's groups, and their number.
typedef struct {
  int pair, group, groups;
} BatchShare;

DEVICE BatchShare batch_share(int pairs) {
  const BatchShare share = {group_id() % pairs, group_id() / pairs, group_count() / pairs};
  return share;
}

DEVICE bool is_signed(const GLOBAL MatchParams* params) {
  return params->queries.has_signs && params->train.has_signs;
}

// One direction of the search. Each tile of its own set meets each slice of the other in a group,
// which leaves a partial result for each of the tile's rows.
typedef struct {
  int count, other_count;
  int slices, slice_rows;
  int first_partial;
} SearchSplit;

DEVICE int rows_in(MatchSet set, const GLOBAL int* counts) {
  return min_int(counts[set.count_index], set.capacity);
}

// The tiles times the slices are at most `groups`, unless there is only one slice.
DEVICE SearchSplit split_search(int count, int other_count, int groups, int first_partial) {
  const int most_slices = max_int(groups / max_int(divide_up(count, kMatchTile), 1), 1);
  const int slice_rows =
      max_int(divide_up(other_count, most_slices * kSearchStep) * kSearchStep, kMinSliceRows);
  const SearchSplit split = {count, other_count, divide_up(other_count, slice_rows), slice_rows,
                             first_partial};
  return split;
}

DEVICE SearchSplit split_forward(const GLOBAL MatchParams* params, const GLOBAL int* query_counts,
                                 const GLOBAL int* train_counts) {
  return split_search(rows_in(params->queries, query_counts), rows_in(params->train, train_counts),
                      params->filter.mutual ? params->groups / 2 : params->groups,
                      params->first_partial);
}

DEVICE SearchSplit split_reverse(const GLOBAL MatchParams* params, SearchSplit forward) {
  return split_search(params->filter.mutual ? forward.other_count : 0, forward.count,
                      params->groups / 2, forward.first_partial + forward.slices * forward.count);
}

DEVICE int partial_index(SearchSplit split, int slice, int row) {
  return split.first_partial + slice * split.count + row;
}

// What a group compares at a time: a tile of `own` with rows `begin` to `end` of `others`.
typedef struct {
  const GLOBAL DescriptorChunk* own;
  const GLOBAL DescriptorChunk* others;
  int chunks;
  int own_rows;  // The rows from `own` on. Work-items past them repeat the last.
  int begin, end;
} SearchTask;

// A key packs a Hamming distance above `row_bits` bits of row index, so one comparison orders by
// both.
INT_CONSTANT(kNoKey, 0x7fffffff);

typedef struct {
  int least, second;
} LeastKeys;

DEVICE void offer_key(LeastKeys* keys, int key) {
  keys->second = min_int(keys->second, max_int(keys->least, key));
  keys->least = min_int(keys->least, key);
}

DEVICE void offer_keyed_row(Nearest* nearest, int key, int row_bits, int first_row, int offset) {
  offer_row(nearest, first_row + (key & ((1 << row_bits) - 1)),
            key == kNoKey ? INFINITY : (float)((key >> row_bits) + offset));
}

END_SHARED_CODE
