// The two nearest neighbours, Lowe's ratio test and the cross-check, which every back end shares. A
// row is one descriptor of a set.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kNoRow, -1);
// A ratio of 1, in the thousandths that MatchFilter uses.
INT_CONSTANT(kRatioOfOne, 1000);

// Under L2 the distances are squared.
typedef struct ALIGNED_16 {
  int row;
  float distance;
  int second_row;
  float second_distance;
} Nearest;
ASSERT_SIZE(Nearest, 16);

typedef struct {
  int ratio;  // In thousandths; kRatioOfOne turns the test off.
  int mutual;
} MatchFilter;

// This has the layout of the public Match.
typedef struct {
  int query;
  int train;
  float distance;
  int second_train;
  float second_distance;
} MatchRecord;
ASSERT_SIZE(MatchRecord, 20);

DEVICE Nearest no_nearest(void) {
  const Nearest none = {kNoRow, INFINITY, kNoRow, INFINITY};
  return none;
}

// This is a total order, so rows may be offered in any order. A distance that is not finite never
// wins.
DEVICE bool is_nearer(int row, float distance, int other_row, float other_distance) {
  return distance < other_distance || (distance == other_distance && row < other_row);
}

DEVICE void offer_row(Nearest* nearest, int row, float distance) {
  const bool first = is_nearer(row, distance, nearest->row, nearest->distance);
  const bool second = is_nearer(row, distance, nearest->second_row, nearest->second_distance);
  nearest->second_row = first ? nearest->row : second ? row : nearest->second_row;
  nearest->second_distance = first    ? nearest->distance
                             : second ? distance
                                      : nearest->second_distance;
  nearest->row = first ? row : nearest->row;
  nearest->distance = first ? distance : nearest->distance;
}

DEVICE void offer_both(Nearest* nearest, Nearest other) {
  offer_row(nearest, other.row, other.distance);
  offer_row(nearest, other.second_row, other.second_distance);
}

DEVICE MatchRecord to_match(int query, Nearest nearest, bool squared) {
  const MatchRecord match = {
      query, nearest.row, squared ? sqrtf(nearest.distance) : nearest.distance, nearest.second_row,
      squared ? sqrtf(nearest.second_distance) : nearest.second_distance};
  return match;
}

// With Hamming distances both products are whole numbers below 2^24, so the test is exact.
DEVICE bool passes_ratio(MatchRecord match, MatchFilter filter) {
  return match.train != kNoRow &&
         (filter.ratio == kRatioOfOne ||
          match.distance * (float)kRatioOfOne < match.second_distance * (float)filter.ratio);
}

// The cross-check. `reverse` is the result of the search from the match's train row.
DEVICE bool is_mutual(MatchRecord match, Nearest reverse, bool squared, MatchFilter filter) {
  return reverse.row == match.query &&
         passes_ratio(to_match(match.train, reverse, squared), filter);
}

END_SHARED_CODE
