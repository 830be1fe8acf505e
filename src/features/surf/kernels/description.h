// Describes keypoints in three launches: the orientation, the resampled patch, and the descriptor.
#pragma once

#include "features/surf/kernels/patch_maths.h"

BEGIN_SHARED_CODE

// The group sizes of orient_blobs and sample_windows.
INT_CONSTANT(kSurfOrientItems, kGroupSize < 128 ? kGroupSize : 128);
INT_CONSTANT(kSurfSampleItems, 64);
// The wavelets, and the sectors, that a work-item owns.
INT_CONSTANT(kSurfOrientRoles, 128 / kSurfOrientItems);

// A window's cost grows with its side squared, so a large one is split into bands of this many
// patch rows. A band's id is its keypoint's index times kSurfPatchSide, plus its first row.
DEVICE int band_rows(int side) { return side <= 96 ? 21 : side <= 192 ? 7 : side <= 320 ? 3 : 1; }

// The bands form a work queue. Those of large windows fill it from the front and are done first,
// and those of small windows fill it from the back.
DEVICE void add_bands(int ref, int keypoint_count, float size, GLOBAL SurfCounters* counters,
                      GLOBAL int* bands) {
  const int side = window_side(size);
  const int rows = band_rows(side);
  int position =
      side > kSurfSampleItems
          ? atomic_add_int(&counters->long_bands, kSurfPatchSide / rows)
          : keypoint_count * kSurfPatchSide - 1 - atomic_add_int(&counters->short_bands, 1);
  for (int row = 0; row < kSurfPatchSide; row += rows)
    bands[position++] = ref * kSurfPatchSide + row;
}

// Returns the next band of the queue, or -1 once all are taken.
DEVICE int take_band(int keypoint_count, GLOBAL SurfCounters* counters, const GLOBAL int* bands) {
  const int ticket = atomic_add_int(&counters->bands_taken, 1);
  const int short_ticket = ticket - counters->long_bands;
  if (short_ticket >= counters->short_bands) return -1;
  return bands[short_ticket < 0 ? ticket : keypoint_count * kSurfPatchSide - 1 - short_ticket];
}

// A work-item owns a keypoint.
KERNEL set_upright_angles(const GLOBAL int* keypoint_count, const GLOBAL KeypointRef* refs,
                          GLOBAL KernelKeypoint* keypoints, GLOBAL SurfCounters* counters,
                          GLOBAL int* bands) {
  await_earlier_launches();
  for (int index = global_id(); index < *keypoint_count; index += global_size()) {
    GLOBAL KernelKeypoint* keypoint = keypoints + refs[index].row;
    keypoint->angle = kSurfUprightAngle;
    add_bands(index, *keypoint_count, keypoint->size, counters, bands);
  }
}

// A group owns a keypoint, and a work-item first a wavelet and then a sector.
KERNEL orient_blobs(const GLOBAL SurfTables* tables, const GLOBAL SurfImage* images,
                    const GLOBAL uint* integral, const GLOBAL int* keypoint_count,
                    const GLOBAL KeypointRef* refs, GLOBAL KernelKeypoint* keypoints,
                    GLOBAL SurfCounters* counters, GLOBAL int* bands) {
  await_earlier_launches();
  // The x and y sums of each bin, interleaved. The bins at the ends are duplicated, so that no
  // sector wraps.
  LOCAL_STORAGE int votes[2 * (kSurfAngleBins + 2 * kSurfSectorRadius)];
  LOCAL_STORAGE int strongest;
  LOCAL_STORAGE int winner;
  for (int index = group_id(); index < *keypoint_count; index += group_count()) {
    const KeypointRef ref = refs[index];
    const SurfImage image = images[ref.image];
    KernelKeypoint keypoint;
    keypoint.x = keypoints[ref.row].x;
    keypoint.y = keypoints[ref.row].y;
    keypoint.size = keypoints[ref.row].size;
    for (int i = item_id(); i < 2 * (kSurfAngleBins + 2 * kSurfSectorRadius);
         i += kSurfOrientItems) {
      votes[i] = 0;
    }
    group_barrier();
    if (item_id() == index % kSurfOrientItems) {
      strongest = 0;
      winner = kSurfSectors;
    }
    const float scale = surf_scale(keypoint.size);
    const int side = wavelet_side(scale);
    UNROLL for (int role = 0; role < kSurfOrientRoles; ++role) {
      const int wavelet = role_id(role);
      const int corner = wavelet < kSurfWavelets
                             ? wavelet_corner(tables, wavelet, image, keypoint, scale, side)
                             : -1;
      if (corner < 0) continue;
      const HaarResponse haar = haar_response(integral, image.integral + corner, image.pitch, side);
      const float weight = tables->wavelet_weight[wavelet] * vote_scale(side);
      for (int bin = (orientation_bin(haar) + kSurfSectorRadius) % kSurfAngleBins;
           bin < kSurfAngleBins + 2 * kSurfSectorRadius; bin += kSurfAngleBins) {
        atomic_add_int(&votes[2 * bin], weighted_vote(haar.x, weight));
        atomic_add_int(&votes[2 * bin + 1], weighted_vote(haar.y, weight));
      }
    }
    group_barrier();
    int x = 0;
    int y = 0;
    int strength = -1;
    int sector = -1;  // It is the first of the work-item's strongest.
    UNROLL for (int role = 0; role < kSurfOrientRoles; ++role) {
      if (role_id(role) >= kSurfSectors) continue;
      int sum_x = 0;
      int sum_y = 0;
      UNROLL for (int i = 0; i <= 2 * kSurfSectorRadius; ++i) {
        sum_x += votes[2 * (2 * role_id(role) + i)];
        sum_y += votes[2 * (2 * role_id(role) + i) + 1];
      }
      const int own = (int)float_to_bits(vote_strength(sum_x, sum_y));
      if (own <= strength) continue;
      x = sum_x;
      y = sum_y;
      strength = own;
      sector = role_id(role);
      atomic_max_int(&strongest, strength);
    }
    group_barrier();
    if (strength == strongest) atomic_min_int(&winner, sector);
    group_barrier();
    if (sector == winner) {
      keypoints[ref.row].angle = direction_of(x, -y);
      add_bands(index, *keypoint_count, keypoint.size, counters, bands);
    }
  }
}

DEVICE float lerp_scaled(float from, float to, float to_scale, float fraction) {
  return fmaf(fmaf(to, to_scale, -from), fraction, from);
}

// A bilinear sample, rounded to a grey level. Beyond the centres of the outer pixels, it is the
// nearest pixel.
DEVICE int window_sample(const GLOBAL uint* quads, SurfImage image, float x, float y, bool inside) {
  const float right = (float)(image.width - 1);
  const float bottom = (float)(image.height - 1);
  if (!inside && !(x >= 0.0f && y >= 0.0f && x < right && y < bottom)) {
    x = rintf(fminf(fmaxf(x, 0.0f), right));
    y = rintf(fminf(fmaxf(y, 0.0f), bottom));
  }
  const int column = (int)x;
  const int row = (int)y;
  const uint quad = quads[(uint)(image.integral + row * image.pitch + column)];
  // The bytes are masked but not shifted, because the multiplications scale them for free.
  const float across = x - (float)column;
  const float upper = lerp_scaled((float)(quad & 0xffU), (float)(quad & 0xff00U), 0x1p-8f, across);
  const float lower =
      lerp_scaled((float)(quad & 0xff0000U), (float)(quad & 0xff000000U), 0x1p-8f, across);
  const float value = lerp_scaled(upper, lower, 0x1p-16f, y - (float)row);
  return (int)(float_to_bits(value + kSurfRoundingBias) - float_to_bits(kSurfRoundingBias));
}

// Adds one column of a band's samples to the patch pixels that it lies in.
DEVICE __attribute__((always_inline)) void add_window_column(const GLOBAL uint* quads,
                                                             SurfImage image, SurfWindow window,
                                                             int column, int first, int end,
                                                             bool inside, LOCAL int* pixel_sums) {
  const int side = window.side;
  const int first_pixel = (uint)(column * kSurfPatchSide) / (uint)side;
  const int first_weight =
      min_int((first_pixel + 1) * side - column * kSurfPatchSide, kSurfPatchSide);
  const float x = fmaf((float)column, window.across_x, window.x);
  const float y = fmaf((float)column, window.across_y, window.y);
  float row = (float)(first * side / kSurfPatchSide);  // NOLINT(bugprone-integer-division)
  int value =
      window_sample(quads, image, fmaf(row, window.down_x, x), fmaf(row, window.down_y, y), inside);
  int spent = value * (first * side % kSurfPatchSide);
  const int shift = patch_sum_shift(side);
  LOCAL int* first_sum = pixel_sums + first * kSurfPatchSide + first_pixel;
  for (int bottom = (first + 1) * side; bottom <= end * side; bottom += side) {
    const int last = (uint)bottom / kSurfPatchSide;
    int whole = 0;
    while (row < (float)last) {
      whole += value;
      row += 1.0f;
      value = window_sample(quads, image, fmaf(row, window.down_x, x), fmaf(row, window.down_y, y),
                            inside);
    }
    const int part = value * (bottom - last * kSurfPatchSide);
    const int sum = (whole * kSurfPatchSide + part - spent) >> shift;
    spent = part;
    LOCAL int* to = first_sum;
    first_sum += kSurfPatchSide;
    atomic_add_int(to, sum * first_weight);
    int left = kSurfPatchSide - first_weight;
    // Only a window that is enlarged has samples in more than two pixels.
    for (; left > side; left -= side) atomic_add_int(++to, sum * side);
    if (left > 0) atomic_add_int(to + 1, sum * left);
  }
}

// A group owns a band of a window, and a work-item one column of it at a time.
KERNEL sample_windows(SurfParams params, const GLOBAL SurfImage* images, const GLOBAL uint* quads,
                      GLOBAL SurfCounters* counters, const GLOBAL int* bands,
                      const GLOBAL int* keypoint_count, const GLOBAL KeypointRef* refs,
                      const GLOBAL KernelKeypoint* keypoints, GLOBAL uchar* patches) {
  await_earlier_launches();
  LOCAL_STORAGE int pixel_sums[kSurfPatchPixels];
  LOCAL_STORAGE int taken;
  for (int pass = 0;; ++pass) {
    if (item_id() == pass % kSurfSampleItems) taken = take_band(*keypoint_count, counters, bands);
    group_barrier();
    const int band = taken;
    if (band < 0) break;
    const int ref_index = band / kSurfPatchSide;
    const KeypointRef ref = refs[ref_index];
    const SurfImage image = images[ref.image];
    const SurfWindow window = window_of(keypoints[ref.row], params.upright);
    const int first = band % kSurfPatchSide;
    const int end = first + band_rows(window.side);
    const int first_pixel = first * kSurfPatchSide + item_id();
    for (int at = first_pixel; at < end * kSurfPatchSide; at += kSurfSampleItems)
      pixel_sums[at] = 0;
    group_barrier();
    const bool inside = rows_are_inside(window, image, first * window.side / kSurfPatchSide,
                                        end * window.side / kSurfPatchSide, window.side);
    for (int column = item_id(); column < window.side; column += kSurfSampleItems) {
      if (inside) {
        add_window_column(quads, image, window, column, first, end, true, pixel_sums);
      } else {
        add_window_column(quads, image, window, column, first, end, false, pixel_sums);
      }
    }
    group_barrier();
    GLOBAL uchar* patch = patches + (long)ref_index * kSurfPatchPixels;
    for (int at = first_pixel; at < end * kSurfPatchSide; at += kSurfSampleItems) {
      patch[at / kSurfPatchSide * window.patch_down + at % kSurfPatchSide * window.patch_across] =
          patch_pixel(pixel_sums[at], window.side);
    }
  }
}

// One of a descriptor's 4x4 cells: four values, or eight if extended. Returns their squared length.
DEVICE float describe_cell(const GLOBAL uchar* patch, const GLOBAL SurfTables* tables, int cell,
                           int extended, float* values) {
  const int left = cell % 4 * 5;
  const int top = cell / 4 * 5;
  UNROLL for (int i = 0; i < 8; ++i) values[i] = 0.0f;
  UNROLL for (int row = 0; row < 5; ++row) {
    UNROLL for (int column = 0; column < 5; ++column) {
      const GLOBAL uchar* at = patch + (top + row) * kSurfPatchSide + left + column;
      const int diagonal = at[kSurfPatchSide + 1] - at[0];
      const int antidiagonal = at[1] - at[kSurfPatchSide];
      const float dx = (float)(diagonal + antidiagonal);
      const float dy = (float)(diagonal - antidiagonal);
      const float weight = tables->patch_weight[top + row] * tables->patch_weight[left + column];
      if (extended != 0) {
        UNROLL for (int negative = 0; negative < 2; ++negative) {
          const float x_weight = (dy < 0.0f) == (negative != 0) ? weight : 0.0f;
          const float y_weight = (dx < 0.0f) == (negative != 0) ? weight : 0.0f;
          values[2 * negative] = fmaf(dx, x_weight, values[2 * negative]);
          values[2 * negative + 1] = fmaf(fabsf(dx), x_weight, values[2 * negative + 1]);
          values[2 * negative + 4] = fmaf(dy, y_weight, values[2 * negative + 4]);
          values[2 * negative + 5] = fmaf(fabsf(dy), y_weight, values[2 * negative + 5]);
        }
      } else {
        values[0] = fmaf(dx, weight, values[0]);
        values[1] = fmaf(dy, weight, values[1]);
        values[2] = fmaf(fabsf(dx), weight, values[2]);
        values[3] = fmaf(fabsf(dy), weight, values[3]);
      }
    }
  }
  float squares = 0.0f;
  UNROLL for (int i = 0; i < 8; ++i) squares = fmaf(values[i], values[i], squares);
  return squares;
}

// A work-item owns one cell of a descriptor.
KERNEL describe_patches(SurfParams params, const GLOBAL SurfTables* tables,
                        const GLOBAL int* keypoint_count, const GLOBAL KeypointRef* refs,
                        const GLOBAL uchar* patches, GLOBAL float* descriptors) {
  await_earlier_launches();
  LOCAL_STORAGE float cell_squares[kMaxGroupSize];
  const int cell = item_id() % kSurfCells;
  const int per_cell = params.extended != 0 ? 8 : 4;
  for (int first = group_id() * (kGroupSize / kSurfCells); first < *keypoint_count;
       first += global_size() / kSurfCells) {
    const int index = first + item_id() / kSurfCells;
    float values[8];
    const float own =
        describe_cell(patches + (long)min_int(index, *keypoint_count - 1) * kSurfPatchPixels,
                      tables, cell, params.extended, values);
    group_barrier();
    cell_squares[item_id()] = own;
    group_barrier();
    float squares = 0.0f;
    for (int other = 0; other < kSurfCells; ++other) {
      squares += cell_squares[item_id() - cell + other];
    }
    if (index < *keypoint_count) {
      GLOBAL float* to = descriptors + ((long)refs[index].row * kSurfCells + cell) * per_cell;
      UNROLL for (int i = 0; i < 8; ++i) {
        if (i < per_cell) to[i] = values[i] * unit_length_factor(squares);
      }
    }
  }
}

END_SHARED_CODE
