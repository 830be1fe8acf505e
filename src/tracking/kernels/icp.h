// ICP's kernels. Each launch is one pass of the search. Every group first adds up the last pass's
// partial sums and solves, all getting the same bits, so that none has to wait for another.
#pragma once

#include "runtime/dialect/group.h"
#include "tracking/kernels/pairs.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kIcpGroups, 128);  // At most.

// The groups that have pixels in a level.
DEVICE int groups_in(Pinhole camera) {
  return min_int(divide_up(camera.width * camera.height, kMaxGroupSize), group_count());
}

// Finishes the pass that `before` asked for, and gives every work-item the search after it.
DEVICE Search finish_pass(const GLOBAL TrackRequest* request, Search before,
                          const GLOBAL float* partials, GLOBAL TrackReport* report,
                          LOCAL float* scratch, LOCAL Search* shared) {
  const int count = groups_in(request->levels[level_of(before)].camera) * kTeamSize;
  float total = 0.0f;
  UNROLL for (int index = 0; index < kIcpGroups * kTeamSize; index += kMaxGroupSize) {
    if (index + item_id() < count) total += partials[index + item_id()];
  }
  total = group_sum_by_lane(total, scratch);
  LOCAL float* totals = scratch + kMaxGroupSize;
  if (item_id() < kSumCount) {
    totals[item_id()] = total;
    if (group_id() == 0) note_sum(report, before.stage, item_id(), total);
  }
  group_barrier();
  if (item_id() == 0) {
    float sums[kSumCount];
    UNROLL for (int index = 0; index < kSumCount; ++index) sums[index] = totals[index];
    *shared = advanced(request, before, sums);
  }
  group_barrier();
  return *shared;
}

// Launch number `pass` reads the search and partial sums of the one before it, in the other half
// of each buffer. A work-item owns one pixel at a time, and a group one row of partial sums.
KERNEL run_pass(const GLOBAL TrackRequest* request, const GLOBAL Surfel* pyramid,
                const GLOBAL Surfel* model, int pass, GLOBAL Search* searches,
                GLOBAL float* partials, GLOBAL TrackReport* report, GLOBAL Motion* motion) {
  LOCAL_STORAGE float scratch[kGroupSumsScratch];
  LOCAL_STORAGE Search shared;
  const int now = pass % 2;
  const int half_size = kIcpGroups * kTeamSize;
  Search search = pass == 0 ? first_search(request) : searches[1 - now];
  if (search.stage == kStageDone) {
    if (global_id() == 0) searches[now] = search;
    return;
  }
  if (pass > 0) {
    search =
        finish_pass(request, search, partials + (1 - now) * half_size, report, scratch, &shared);
  }
  if (global_id() == 0) {
    searches[now] = search;
    report->search = search;
    *motion = motion_of(request, search);
  }
  if (search.stage == kStageDone) return;
  const Level level = request->levels[level_of(search)];
  if (group_id() >= groups_in(level.camera)) return;

  float sums[kSumCount];
  UNROLL for (int index = 0; index < kSumCount; ++index) sums[index] = 0.0f;
  const int width = level.camera.width;
  for (int pixel = global_id(); pixel < width * level.camera.height; pixel += global_size()) {
    const int row = pixel / width;
    const Point ray = ray_through(level.camera, (float)(pixel % width), (float)row);
    add_pixel(request, search, level, ray, pyramid[level.offset + pixel], model, sums);
  }
  const float total = group_sums(sums, kSumCount, scratch);
  if (item_id() < kTeamSize) partials[now * half_size + group_id() * kTeamSize + item_id()] = total;
}

END_SHARED_CODE
