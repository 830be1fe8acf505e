// ICP's kernels. Each launch is one pass of the search. Every group first reduces the last pass's
// partial sums and solves the step. All get the same bits, so none has to wait for another.
#pragma once

#include "runtime/dialect/group.h"
#include "tracking/kernels/photometric.h"

BEGIN_SHARED_CODE

// The number of groups that have pixels in a level.
DEVICE int groups_in(Pinhole camera) {
  return min_int(divide_up(camera.width * camera.height, group_size()), group_count());
}

// A work-item has this many loads of partial sums in flight at once.
INT_CONSTANT(kPartialsAtOnce, 20);

// Finishes the pass that `before` asked for, and gives every work-item the search after it.
DEVICE Search finish_pass(const GLOBAL TrackParams* params, Search before,
                          const GLOBAL float* partials, GLOBAL TrackReport* report,
                          LOCAL float* scratch, LOCAL Search* shared) {
  const int count = groups_in(params->levels[level_of(params, before)].camera) * kTeamSize;
  float total = 0.0f;
  for (int first = item_id(); first < count; first += kPartialsAtOnce * group_size()) {
    UNROLL for (int step = 0; step < kPartialsAtOnce; ++step) {
      const int index = first + step * group_size();
      total += index < count ? partials[index] : 0.0f;
    }
  }
  total = group_sum_by_lane(total, scratch);
  LOCAL float* totals = scratch + kMaxGroupSize;
  if (item_id() < kSumCount) {
    totals[item_id()] = total;
    if (group_id() == 0) store_sum(report, before.stage, item_id(), total);
  }
  group_barrier();
  if (item_id() == 0) {
    float sums[kSumCount];
    UNROLL for (int index = 0; index < kSumCount; ++index) sums[index] = totals[index];
    *shared = advance_search(params, before, sums);
  }
  group_barrier();
  return *shared;
}

// A work-item owns one pixel at a time, and a group one row of partial sums. `searches` and
// `partials` are double-buffered: launch number `pass` reads the half that the one before it wrote.
KERNEL icp_pass(const GLOBAL TrackParams* params, const GLOBAL Surfel* pyramid,
                const GLOBAL Surfel* model, const GLOBAL short* contrasts,
                const GLOBAL short* reference, int pass, GLOBAL Search* searches,
                GLOBAL float* partials, GLOBAL TrackReport* report, GLOBAL Motion* motion) {
  await_earlier_launches();
  LOCAL_STORAGE float scratch[kGroupSumsScratch];
  LOCAL_STORAGE Search shared;
  const int now = pass % 2;
  const int half_size = group_count() * kTeamSize;
  Search search = pass == 0 ? first_search(params) : searches[1 - now];
  if (search.stage == kStageDone) {
    if (global_id() == 0) searches[now] = search;
    return;
  }
  if (pass > 0) {
    search =
        finish_pass(params, search, partials + (1 - now) * half_size, report, scratch, &shared);
  }
  if (global_id() == 0) {
    searches[now] = search;
    report->search = search;
    *motion = motion_of(params, search);
  }
  if (search.stage == kStageDone) return;
  const IcpLevelParams level = params->levels[level_of(params, search)];
  if (group_id() >= groups_in(level.camera)) return;

  float sums[kSumCount];
  UNROLL for (int index = 0; index < kSumCount; ++index) sums[index] = 0.0f;
  const int pixels = level.camera.width * level.camera.height;
  for (int pixel = global_id(); pixel < pixels; pixel += global_size()) {
    const Point ray = ray_of_pixel(level.camera, pixel);
    const Surfel reading = pyramid[level.offset + pixel];
    if (search.stage == kStageColorCheck) {
      sums[kSumReadings] += reading.depth != 0.0f ? 1.0f : 0.0f;
    } else {
      add_point_to_plane_term(
          params, search, level, ray, reading,
          find_pair(params, search.model_from_camera, level, ray, reading, model), sums);
    }
    if (uses_color(params, search.stage) && reading.depth != 0.0f) {
      add_photometric_term(params, search, level.camera, pixel, ray, reading.depth,
                           contrasts + level.offset, reference + level.offset, sums);
    }
  }
  const float total = group_sums(sums, kSumCount, scratch);
  if (item_id() < kTeamSize) partials[now * half_size + group_id() * kTeamSize + item_id()] = total;
}

// A work-item owns one pixel of the finest level at a time. It writes that pixel's outcome at the
// pose that the search ended on.
KERNEL classify_pixels(const GLOBAL TrackParams* params, const GLOBAL TrackReport* report,
                       const GLOBAL Surfel* pyramid, const GLOBAL Surfel* model,
                       GLOBAL uchar* outcomes) {
  await_earlier_launches();
  const IcpLevelParams level = params->levels[0];
  const int pixels = level.camera.width * level.camera.height;
  for (int pixel = global_id(); pixel < pixels; pixel += global_size()) {
    const DepthPair pair = find_pair(params, report->search.model_from_camera, level,
                                     ray_of_pixel(level.camera, pixel), pyramid[pixel], model);
    outcomes[pixel] = (uchar)pair.outcome;
  }
}

// A work-item owns one pixel at a time of the model that starts at `offset`.
KERNEL copy_model_depths(const GLOBAL Surfel* models, const GLOBAL int* offset, int pixels,
                         GLOBAL float* depths) {
  await_earlier_launches();
  for (int pixel = global_id(); pixel < pixels; pixel += global_size())
    depths[pixel] = models[*offset + pixel].depth;
}

END_SHARED_CODE
