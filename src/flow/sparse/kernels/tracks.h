// Builds the frames' pyramids, and follows points through them.
#pragma once

#include "flow/sparse/kernels/track_layout.h"

BEGIN_SHARED_CODE

typedef struct {
  PointTrackParams params;
  int count;                       // The points.
  int new_frames;                  // 2, or 1 if the first frame's pyramid is there already.
  int starts[2][kMaxTrackLevels];  // The first byte of each level of each frame.
} TrackRun;
ASSERT_SIZE(TrackRun, 88);

DEVICE int clamp_pixel(int index, int size) { return min_int(max_int(index, 0), size - 1); }

// A work-item owns one pixel of the level at a time.
KERNEL halve_level(const GLOBAL TrackRun* run, int level, GLOBAL uchar* pyramids) {
  await_earlier_launches();
  const int finer_width = run->params.width >> (level - 1);
  const int finer_height = run->params.height >> (level - 1);
  const int width = finer_width / 2;
  const int area = level < run->params.levels ? width * (finer_height / 2) : 0;
  for (int task = global_id(); task < run->new_frames * area; task += global_size()) {
    const int frame = task < area ? 1 : 0;
    const int index = task < area ? task : task - area;
    const int x = 2 * (index % width);
    const int y = 2 * (index / width);
    int sum = 32;
    UNROLL for (int row = 0; row < 4; ++row) {
      const GLOBAL uchar* at = pyramids + run->starts[frame][level - 1] +
                               clamp_pixel(y + row - 1, finer_height) * finer_width;
      sum += (row == 0 || row == 3 ? 1 : 3) * (at[max_int(x - 1, 0)] + 3 * (at[x] + at[x + 1]) +
                                               at[min_int(x + 2, finer_width - 1)]);
    }
    pyramids[run->starts[frame][level] + index] = (uchar)(sum >> 6);
  }
}

// A work-item has half of one column of the patch.
INT_CONSTANT(kTrackRows, kTrackSide* kTrackSide / kTeamSize);

typedef struct {
  const GLOBAL TrackRun* run;
  const GLOBAL uchar* pyramids;
  LOCAL float* scratch;
  float weight[kTrackRows], value[kTrackRows], across[kTrackRows], down[kTrackRows];
} Patch;

// Replaces each of up to ten values by its sum over the group, which is one team.
DEVICE void sum_over_patch(const Patch* patch, float* values, int count) {
#ifdef __CUDACC__
  UNROLL for (int index = 0; index < count; ++index) values[index] = team_sum(values[index], 0);
#else
  // Two barriers then serve all of the values, and each is added up by one work-item.
  const int row = kTeamSize + 1;
  UNROLL for (int index = 0; index < count; ++index) patch->scratch[index * row + item_id()] =
      values[index];
  group_barrier();
  const LOCAL float* own = patch->scratch + min_int(item_id(), count - 1) * row;
  float sum = 0.0f;
  UNROLL for (int lane = 0; lane < kTeamSize; ++lane) sum += own[lane];
  patch->scratch[10 * row + item_id()] = sum;
  group_barrier();
  UNROLL for (int index = 0; index < count; ++index) values[index] =
      patch->scratch[10 * row + index];
#endif
}

DEVICE TemplateSums load_template(Patch* patch, int frame, int level, PatchPlace place) {
  const int width = patch->run->params.width >> level;
  const int height = patch->run->params.height >> level;
  const GLOBAL uchar* pixels = patch->pyramids + patch->run->starts[frame][level];
  const int column = item_id() % kTrackSide;
  const int first_row = item_id() / kTrackSide * kTrackRows;
  const int x = place.left + column;
  float middle[kTrackRows + 2];
  UNROLL for (int row = 0; row < kTrackRows + 2; ++row) {
    middle[row] = (float)pixels[clamp_pixel(place.top + first_row + row - 1, height) * width +
                                clamp_pixel(x, width)];
  }
  float sums[10];
  UNROLL for (int index = 0; index < 10; ++index) sums[index] = 0.0f;
  UNROLL for (int row = 0; row < kTrackRows; ++row) {
    const GLOBAL uchar* at = pixels + clamp_pixel(place.top + first_row + row, height) * width;
    const float weight = patch_weight(column, place.first_column, place.end_column) *
                         patch_weight(first_row + row, place.first_row, place.end_row);
    const float value = middle[row + 1];
    const float across =
        0.5f * (float)(at[clamp_pixel(x + 1, width)] - at[clamp_pixel(x - 1, width)]);
    const float down = 0.5f * (middle[row + 2] - middle[row]);
    patch->weight[row] = weight;
    patch->value[row] = value;
    patch->across[row] = across;
    patch->down[row] = down;
    sums[0] += weight;
    sums[1] += weight * value;
    sums[2] += weight * across;
    sums[3] += weight * down;
    sums[4] += weight * value * value;
    sums[5] += weight * value * across;
    sums[6] += weight * value * down;
    sums[7] += weight * across * across;
    sums[8] += weight * across * down;
    sums[9] += weight * down * down;
  }
  sum_over_patch(patch, sums, 10);
  const TemplateSums total = {sums[0], sums[1], sums[2], sums[3], sums[4],
                              sums[5], sums[6], sums[7], sums[8], sums[9]};
  return total;
}

DEVICE WindowSums sum_window(const Patch* patch, int frame, int level, float left, float top) {
  const int width = patch->run->params.width >> level;
  const int height = patch->run->params.height >> level;
  const GLOBAL uchar* pixels = patch->pyramids + patch->run->starts[frame][level];
  const int x = (int)floorf(left) + item_id() % kTrackSide;
  const int y = (int)floorf(top) + item_id() / kTrackSide * kTrackRows;
  float along[kTrackRows + 1];
  UNROLL for (int row = 0; row <= kTrackRows; ++row) {
    const GLOBAL uchar* at = pixels + clamp_pixel(y + row, height) * width;
    const float near = (float)at[clamp_pixel(x, width)];
    along[row] = near + (left - floorf(left)) * ((float)at[clamp_pixel(x + 1, width)] - near);
  }
  float sums[5] = {0.0f, 0.0f, 0.0f, 0.0f, 0.0f};
  UNROLL for (int row = 0; row < kTrackRows; ++row) {
    const float value = along[row] + (top - floorf(top)) * (along[row + 1] - along[row]);
    const float weighted = patch->weight[row] * value;
    sums[0] += weighted;
    sums[1] += weighted * value;
    sums[2] += weighted * patch->value[row];
    sums[3] += weighted * patch->across[row];
    sums[4] += weighted * patch->down[row];
  }
  sum_over_patch(patch, sums, 5);
  const WindowSums total = {sums[0], sums[1], sums[2], sums[3], sums[4]};
  return total;
}

#include "flow/sparse/kernels/lucas_kanade.h"

// A group is one team, which owns a point at a time. So all of its work-items take the same steps.
KERNEL follow_points(const GLOBAL TrackRun* run, const GLOBAL uchar* pyramids,
                     const GLOBAL TrackStart* starts, GLOBAL TrackEnd* ends) {
  await_earlier_launches();
  LOCAL_STORAGE float scratch[11 * (kTeamSize + 1)];
  const PointTrackParams params = run->params;
  Patch patch;
  patch.run = run;
  patch.pyramids = pyramids;
  patch.scratch = scratch;
  for (int index = group_id(); index < run->count; index += group_count()) {
    const TrackEnd end = follow_point(&patch, &params, starts[index]);
    if (item_id() == index % kTeamSize) ends[index] = end;
  }
}

END_SHARED_CODE
