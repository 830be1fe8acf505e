// Orients and describes keypoints. Histograms are summed in fixed point, so that the order of the
// atomic additions does not matter. Each has several copies, which spares them most conflicts.
#pragma once

#include "features/common/kernels/ranking.h"
#include "features/sift/kernels/extremum_maths.h"
#include "features/sift/kernels/gradient_maths.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kSiftOrientItems, 64);
INT_CONSTANT(kSiftAngleCopies, 8);
// The units in a grey level. With them, the largest window's votes still fit an int.
CONSTANT float kSiftVoteUnits = 1024.0f;

INT_CONSTANT(kSiftDescribeItems, 128);
INT_CONSTANT(kSiftRowItems, 8);  // The work-items that share a row of a descriptor's window.
CONSTANT float kSiftMaxMagnitude = 361.0f;

CONSTANT float kLog2E = 1.44269504f;

typedef struct {
  float magnitude, degrees;
} Gradient;

DEVICE Gradient gradient_at(const GLOBAL float* at, int pitch) {
  const float dx = at[1] - at[-1];
  const float dy = at[-pitch] - at[pitch];
  const float ratio = fminf(fabsf(dx), fabsf(dy)) / (fmaxf(fabsf(dx), fabsf(dy)) + 1e-16f);
  const Gradient gradient = {
      sqrtf(square(dx) + square(dy)),
      fast_atan2_of_ratio(ratio, fabsf(dy) > fabsf(dx), dx < 0.0f, dy < 0.0f)};
  return gradient;
}

// Rounds a product below 2^22 with one fused addition, which is quicker than a conversion.
DEVICE int rounded_product(float a, float b) {
  const float shifter = 12582912.0f;
  return (int)(float_to_bits(fmaf(a, b, shifter)) - float_to_bits(shifter));
}

typedef struct ALIGNED_16 {
  int at[4];
} IntQuad;

// Sums a bin's copies, and clears them. Neighbouring bins start at different banks.
DEVICE float take_bin(LOCAL IntQuad* histogram, int bin, int copies) {
  const uint quads = (uint)copies / 4U;
  const IntQuad zeros = {{0, 0, 0, 0}};
  int sum = 0;
  for (uint quad = 0; quad < quads; ++quad) {
    LOCAL IntQuad* place = histogram + bin * quads + (quad + bin * quads / 8U) % quads;
    const IntQuad counts = *place;
    *place = zeros;
    sum += counts.at[0] + counts.at[1] + counts.at[2] + counts.at[3];
  }
  return (float)sum;
}

DEVICE void clear_histogram(LOCAL IntQuad* histogram, int quads) {
  const IntQuad zeros = {{0, 0, 0, 0}};
  for (int quad = item_id(); quad < quads; quad += group_size()) histogram[quad] = zeros;
}

// Adds a keypoint for each of an extremum's orientations. A group owns one extremum at a time, and
// a work-item some pixels of its window, and then a bin.
KERNEL orient_extrema(const GLOBAL SiftLevel* levels, const GLOBAL float* pyramid,
                      const GLOBAL int* extremum_count, const GLOBAL SiftExtremum* extrema,
                      const GLOBAL RankingParams* ranking, GLOBAL KeypointCounts* counts,
                      GLOBAL int* bins, GLOBAL BatchKeypoint* found) {
  await_earlier_launches();
  LOCAL_STORAGE IntQuad histogram[kSiftAngleBins * kSiftAngleCopies / 4];
  LOCAL_STORAGE float votes[kSiftAngleBins];
  LOCAL_STORAGE float smoothed[kSiftAngleBins];
  // Extrema that did not fit count as keypoints that did not, and the host makes room for both.
  const bool fits = *extremum_count <= ranking->capacity;
  if (!fits && global_id() == 0) counts->found = *extremum_count;
  clear_histogram(histogram, kSiftAngleBins * kSiftAngleCopies / 4);
  group_barrier();
  for (int index = group_id(); index < (fits ? *extremum_count : 0); index += group_count()) {
    const SiftExtremum extremum = extrema[index];
    const GLOBAL SiftLevel* level =
        levels + sift_level_index(extremum.image, sift_octave_of(extremum.keypoint.octave));
    const PixelBox box =
        gradient_box(level, extremum.column, extremum.row, orientation_radius(extremum.scale));
    const int pitch = level->pitch;
    const GLOBAL float* corner = pyramid + sift_sample(level, box.left, box.top, extremum.layer);
    const int width = box.right - box.left + 1;
    const float per_row = 1.0f / (float)width;
    const float falloff = -0.5f * kLog2E / square(kSiftAngleSigma * extremum.scale);
    for (int pixel = item_id(); pixel < width * (box.bottom - box.top + 1);
         pixel += kSiftOrientItems) {
      const int y = (int)(((float)pixel + 0.5f) * per_row);
      const int x = pixel - y * width;
      const Gradient gradient = gradient_at(corner + (y * pitch + x), pitch);
      const int dx = box.left + x - extremum.column;
      const int dy = box.top + y - extremum.row;
      const float weight = kSiftVoteUnits * exp2f(falloff * (float)(dx * dx + dy * dy));
      const int bin = rounded_product(gradient.degrees, kSiftAngleBins / 360.0f);
      atomic_add_int((LOCAL int*)histogram + ((bin < kSiftAngleBins ? bin : 0) * kSiftAngleCopies +
                                              item_id() % kSiftAngleCopies),
                     rounded_product(gradient.magnitude, weight));
    }
    group_barrier();
    const int own = item_id();
    if (own < kSiftAngleBins) votes[own] = take_bin(histogram, own, kSiftAngleCopies);
    group_barrier();
    if (own < kSiftAngleBins) smoothed[own] = smoothed_bin(votes, own);
    group_barrier();
    if (own < kSiftAngleBins) {
      float highest = 0.0f;
      UNROLL for (int bin = 0; bin < kSiftAngleBins; ++bin) highest = fmaxf(highest, smoothed[bin]);
      BatchKeypoint oriented = {extremum.keypoint, extremum.image};
      oriented.keypoint.angle = peak_angle(smoothed, own, highest);
      if (oriented.keypoint.angle >= 0.0f) {
        add_keypoint(oriented, ranking->capacity, counts, bins, found);
      }
    }
  }
}

// Shares a gradient among the nearest two cells each way and the nearest two directions. `copy` is
// this work-item's copy of the first bin.
DEVICE void add_to_cells(const SiftWindow* window, float units, float dx, float dy,
                         Gradient gradient, LOCAL int* copy) {
  const float u = dx * window->cosine - dy * window->sine;
  const float v = dx * window->sine + dy * window->cosine;
  const float weight = units * exp2f(-0.125f * kLog2E * (u * u + v * v)) * gradient.magnitude;
  const float turn = (gradient.degrees - window->direction) * (8.0f / 360.0f);
  // Rounding what is a half less gives the cell before, or the same with a share of exactly 1.
  const int column = rounded_product(u + 1.0f, 1.0f);
  const int row = rounded_product(v + 1.0f, 1.0f);
  const int direction = rounded_product(turn - 0.5f, 1.0f);
  const float right = u + 1.5f - (float)column;
  const float lower = v + 1.5f - (float)row;
  const float later = turn - (float)direction;
  // A cell beyond the descriptor's edge wraps round, with no weight.
  const float across[2] = {column >= 0 && column < 4 ? 1.0f - right : 0.0f,
                           column >= -1 && column < 3 ? right : 0.0f};
  const float down[2] = {row >= 0 && row < 4 ? weight - weight * lower : 0.0f,
                         row >= -1 && row < 3 ? weight * lower : 0.0f};
  UNROLL for (int corner = 0; corner < 4; ++corner) {
    const float share = across[corner % 2] * down[corner / 2];
    LOCAL int* cell =
        copy + (((row + corner / 2) & 3) * 4 + ((column + corner % 2) & 3)) * 8 * kTeamSize;
    atomic_add_int(cell + (direction & 7) * kTeamSize, rounded_product(share, 1.0f - later));
    atomic_add_int(cell + ((direction + 1) & 7) * kTeamSize, rounded_product(share, later));
  }
}

// A group owns one keypoint at a time, and kSiftRowItems work-items a row of its window. Each lane
// has its own copy of the histogram.
KERNEL describe_keypoints(SiftParams params, const GLOBAL SiftLevel* levels,
                          const GLOBAL float* pyramid, const GLOBAL int* keypoint_count,
                          const GLOBAL KeypointRef* refs, const GLOBAL KernelKeypoint* keypoints,
                          const GLOBAL HostRows* on_host, GLOBAL float* descriptors) {
  await_earlier_launches();
  LOCAL_STORAGE IntQuad histogram[kSiftLength * kTeamSize / 4];
  LOCAL_STORAGE FloatQuad totals[kTeamSize];
  LOCAL_STORAGE int scratch[kSiftDescribeItems];
  const int lane = item_id() % kTeamSize;
  clear_histogram(histogram, kSiftLength * kTeamSize / 4);
  group_barrier();
  for (int index = group_id(); index < *keypoint_count; index += group_count()) {
    const KeypointRef ref = refs[index];
    const KernelKeypoint keypoint = keypoints[ref.row];
    const GLOBAL SiftLevel* level =
        levels + sift_level_index(ref.image, sift_octave_of(keypoint.octave));
    const SiftWindow window = make_sift_window(level, keypoint);
    const int pitch = level->pitch;
    const GLOBAL float* plane = pyramid + sift_sample(level, 0, 0, sift_layer_of(keypoint.octave));
    // A sample must fit rounded_product, and a cell's sum an int.
    const float units =
        fminf(8192.0f, 2e9f / (kSiftMaxMagnitude * square(window.cell_width + 2.0f)));
    for (int y = window.box.top + item_id() / kSiftRowItems; y <= window.box.bottom;
         y += group_size() / kSiftRowItems) {
      const ColumnSpan span = window_span(&window, y);
      for (int x = span.first + item_id() % kSiftRowItems; x <= span.last; x += kSiftRowItems) {
        add_to_cells(&window, units, (float)(x - window.column), (float)(y - window.row),
                     gradient_at(plane + (y * pitch + x), pitch), (LOCAL int*)histogram + lane);
      }
    }
    group_barrier();
    for (int bin = item_id(); bin < kSiftLength; bin += group_size()) {
      totals[bin / 4].at[bin % 4] = fmaxf(take_bin(histogram, bin, kTeamSize), 0.0f);
    }
    group_barrier();
    FloatQuad values = totals[lane];
    float squares = 0.0f;
    UNROLL for (int at = 0; at < 4; ++at) squares += square(values.at[at]);
    const float most = kSiftClip * sqrtf(team_sum(squares, scratch));
    float total = 0.0f;
    UNROLL for (int at = 0; at < 4; ++at) {
      values.at[at] = fminf(values.at[at], most);
      total += params.root != 0 ? values.at[at] : square(values.at[at]);
    }
    total = team_sum(total, scratch);
    if (item_id() < kTeamSize) {
      UNROLL for (int at = 0; at < 4; ++at) {
        values.at[at] = quantised(values.at[at], total, params.root);
      }
      ((GLOBAL FloatQuad*)descriptors)[ref.row * kTeamSize + lane] = values;
      if (ref.row < on_host->rows) {
        ((GLOBAL FloatQuad*)in_place_or(on_host->low, on_host->high,
                                        descriptors))[ref.row * kTeamSize + lane] = values;
      }
    }
  }
}

END_SHARED_CODE
