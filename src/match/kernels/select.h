// The two kernels that turn the slices' partial results into a list of matches.
#pragma once

#include "match/kernels/split.h"
#include "runtime/dialect/group.h"

BEGIN_SHARED_CODE

// The number of slices whose partial results are loaded together.
INT_CONSTANT(kMergedAtOnce, 8);

// Loads several slices before it uses any, to hide the loads' latency.
DEVICE Nearest merge_slices(SearchSplit split, const GLOBAL Nearest* partials, int row) {
  Nearest nearest = no_nearest();
  for (int first = 0; first < split.slices; first += kMergedAtOnce) {
    Nearest loaded[kMergedAtOnce];
    UNROLL for (int slot = 0; slot < kMergedAtOnce; ++slot) {
      loaded[slot] = partials[partial_index(split, min_int(first + slot, split.slices - 1), row)];
    }
    UNROLL for (int slot = 0; slot < kMergedAtOnce; ++slot) {
      if (first + slot < split.slices) offer_both(&nearest, loaded[slot]);
    }
  }
  return nearest;
}

// A group owns a tile of queries, and a work-item a query. It applies the ratio test and the
// cross-check, and compacts the tile's matches to the start of its own part of `kept`.
KERNEL filter_matches(const GLOBAL MatchParams* all_params, int pairs, int squared,
                      const GLOBAL int* query_counts, const GLOBAL int* train_counts,
                      const GLOBAL Nearest* partials, GLOBAL MatchRecord* kept,
                      GLOBAL int* tile_counts) {
  await_earlier_launches();
  LOCAL_STORAGE int scratch[kMatchTile];
  const BatchShare share = batch_share(pairs);
  const GLOBAL MatchParams* params = all_params + share.pair;
  const MatchFilter filter = params->filter;
  // The L2 search has merged its own slices.
  SearchSplit forward = split_forward(params, query_counts, train_counts);
  if (squared) forward.slices = 1;
  SearchSplit reverse = split_reverse(params, forward);
  if (squared) reverse.slices = 1;
  kept += params->first_match;
  tile_counts += params->first_match / kMatchTile;
  for (int tile = share.group; tile * kMatchTile < forward.count; tile += share.groups) {
    const int query = tile * kMatchTile + item_id();
    const MatchRecord match = to_match(
        query, query < forward.count ? merge_slices(forward, partials, query) : no_nearest(),
        squared);
    bool keep = passes_ratio(match, filter);
    if (keep && filter.mutual) {
      keep = is_mutual(match, merge_slices(reverse, partials, match.train), squared, filter);
    }
    int total = 0;
    const int place = group_exclusive_scan(keep ? 1 : 0, scratch, &total);
    if (keep) kept[tile * kMatchTile + place] = match;
    if (item_id() == 0) tile_counts[tile] = total;
  }
}

// A group owns a tile, and a work-item copies one of its matches into the joined list. The prefix
// sum of one extra tile, after the last, gives the count.
KERNEL join_matches(const GLOBAL MatchParams* all_params, int pairs, const GLOBAL int* query_counts,
                    const GLOBAL MatchRecord* kept, const GLOBAL int* tile_counts,
                    GLOBAL MatchRecord* matches, GLOBAL int* match_count) {
  await_earlier_launches();
  LOCAL_STORAGE int scratch[kMatchTile];
  const BatchShare share = batch_share(pairs);
  const GLOBAL MatchParams* params = all_params + share.pair;
  const int tiles = divide_up(rows_in(params->queries, query_counts), kMatchTile);
  kept += params->first_match;
  tile_counts += params->first_match / kMatchTile;
  matches += params->first_match;
  for (int tile = share.group; tile <= tiles; tile += share.groups) {
    int part = 0;
    for (int other = item_id(); other < tile; other += kMatchTile) part += tile_counts[other];
    int before = 0;
    group_exclusive_scan(part, scratch, &before);
    if (tile < tiles && item_id() < tile_counts[tile]) {
      matches[before + item_id()] = kept[tile * kMatchTile + item_id()];
    }
    if (tile == tiles && item_id() == 0) match_count[share.pair] = before;
  }
}

END_SHARED_CODE
