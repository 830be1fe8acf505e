// Operations of a whole group, which every work-item must reach. Each adds in a fixed order, so
// its result repeats bit for bit.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

// The sum of the values of all earlier work-items; `total` gets the whole group's.
// `scratch` holds one int for each work-item.
DEVICE int group_exclusive_scan(int value, LOCAL int* scratch, int* total) {
  const int within_team = team_scan(value, scratch);
  const int team = item_id() / kTeamSize;
  group_barrier();
  if (item_id() % kTeamSize == kTeamSize - 1) scratch[team] = within_team;
  group_barrier();
  int before = within_team - value;
  *total = 0;
  for (int other = 0; other < group_size() / kTeamSize; ++other) {
    if (other < team) before += scratch[other];
    *total += scratch[other];
  }
  return before;
}

// Sums across the teams, lane by lane: every work-item gets the total for its own lane. `scratch`
// holds one float for each work-item.
DEVICE float group_sum_by_lane(float value, LOCAL float* scratch) {
  group_barrier();
  scratch[item_id()] = value;
  group_barrier();
  float sum = 0.0f;
  for (int item = item_id() % kTeamSize; item < group_size(); item += kTeamSize) {
    sum += scratch[item];
  }
  return sum;
}

// The most values that group_sums can reduce at once.
INT_CONSTANT(kMaxGroupSums, 31);
// The floats of scratch that group_sums needs. The odd row length avoids bank conflicts.
INT_CONSTANT(kGroupSumsScratch, kMaxGroupSums*(kGroupSize + 1));

// Reduces many values for about the cost of two. Each work-item gives `count` values, and lane n of
// every team gets the group's sum of value n (0 from lane `count` on). `scratch` holds
// kGroupSumsScratch floats.
DEVICE float group_sums(const float* values, int count, LOCAL float* scratch) {
  const int row_length = kGroupSize + 1;
  group_barrier();
  UNROLL for (int row = 0; row < kMaxGroupSums; ++row) {
    if (row < count) scratch[row * row_length + item_id()] = values[row];
  }
  group_barrier();
  const int lane = item_id() % kTeamSize;
  float over_team = 0.0f;
  if (lane < count) {
    const LOCAL float* team_values = scratch + lane * row_length + (item_id() - lane);
    UNROLL for (int other = 0; other < kTeamSize; ++other) over_team += team_values[other];
  }
  return group_sum_by_lane(over_team, scratch);
}

END_SHARED_CODE
