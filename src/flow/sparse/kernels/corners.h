// Finds corners, spaces them and ranks them.
#pragma once

#include "flow/sparse/kernels/corner_maths.h"
#include "imgproc/kernels/border.h"
#include "runtime/dialect/group.h"

BEGIN_SHARED_CODE

// A tile's scores reach a pixel beyond it on each side, which makes them 32 x 20.
INT_CONSTANT(kCornerTileWidth, 30);
INT_CONSTANT(kCornerTileHeight, 18);
INT_CONSTANT(kScoreColumns, kCornerTileWidth + 2);
INT_CONSTANT(kScoreRows, kCornerTileHeight + 2);
INT_CONSTANT(kMaxGradientRows, kScoreRows + kMaxCornerBlock - 1);
INT_CONSTANT(kMaxGradientColumns, kScoreColumns + kMaxCornerBlock - 1);
INT_CONSTANT(kSquaresInTile, kCornerTileWidth* kCornerTileHeight / 4);

// The stronger neighbours that a peak watches at a time, and how often one launch looks at them.
INT_CONSTANT(kMaxWatched, 16);
INT_CONSTANT(kSpacingRounds, 48);

enum { kUndecidedPeak, kKeptPeak, kDroppedPeak };

// The host uploads it with zeros for all but the first two.
typedef struct {
  CornerParams params;
  int first_mask_byte;  // It is negative if there is no mask.
  int highest_bits;     // The highest score. Floats above 0 are ordered as their bits are.
  int peaks;
  int undecided;  // The peaks whose spacing is not settled.
  int kept;
} CornerRun;
ASSERT_SIZE(CornerRun, 52);

DEVICE int square_of(int x, int y, int width) { return y / 2 * divide_up(width, 2) + x / 2; }

// Sobel's gradient, with x in the upper half of the result.
DEVICE int packed_gradient(const GLOBAL uchar* pixels, int width, int height, int x, int y) {
  const int left = x > 0 ? x - 1 : 1;
  const int right = x < width - 1 ? x + 1 : x - 1;
  const GLOBAL uchar* above = pixels + (y > 0 ? y - 1 : 1) * width;
  const GLOBAL uchar* middle = pixels + y * width;
  const GLOBAL uchar* below = pixels + (y < height - 1 ? y + 1 : y - 1) * width;
  const int falling = below[right] - above[left];
  const int rising = above[right] - below[left];
  const int across = falling + rising + 2 * (middle[right] - middle[left]);
  const int down = falling - rising + 2 * (below[x] - above[x]);
  return (across + 1024) << 16 | (down + 1024);
}

// A group owns a tile at a time. It writes each 2 x 2 square's peak, and lists those that may pass.
KERNEL find_peaks(GLOBAL CornerRun* run, const GLOBAL uchar* pixels, GLOBAL Peak2x2* squares,
                  GLOBAL int* states, GLOBAL Peak2x2* listed, GLOBAL int* bins) {
  await_earlier_launches();
  LOCAL_STORAGE int gradients[kMaxGradientRows * kMaxGradientColumns];
  LOCAL_STORAGE int along_rows[3 * kMaxGradientRows * kScoreColumns];
  LOCAL_STORAGE float scores[kScoreRows * kScoreColumns];
  LOCAL_STORAGE Peak2x2 found[kSquaresInTile];
  LOCAL_STORAGE int tally[3];  // The highest score's bits, the peaks, and their place in the list.
  const CornerParams params = run->params;
  const int mask = run->first_mask_byte;
  for (int bin = global_id(); bin < 2 * kCornerBins; bin += global_size()) bins[bin] = 0;
  const int rows = kScoreRows + params.block - 1;
  const int columns = kScoreColumns + params.block - 1;
  const int tiles_across = divide_up(params.width, kCornerTileWidth);
  const int tiles = tiles_across * divide_up(params.height, kCornerTileHeight);
  for (int tile = group_id(); tile < tiles; tile += group_count()) {
    const int left = tile % tiles_across * kCornerTileWidth - 1;
    const int top = tile / tiles_across * kCornerTileHeight - 1;
    const float per_row = 1.0f / (float)columns;
    group_barrier();
    if (item_id() < 2) tally[item_id()] = 0;
    for (int index = item_id(); index < rows * columns; index += kGroupSize) {
      const int row = (int)(((float)index + 0.5f) * per_row);
      const int x = reflect_101(left - params.block / 2 + index - row * columns, params.width);
      const int y = reflect_101(top - params.block / 2 + row, params.height);
      gradients[index] = packed_gradient(pixels, params.width, params.height, x, y);
    }
    group_barrier();
    for (int index = item_id(); index < rows * kScoreColumns; index += kGroupSize) {
      const LOCAL int* first = gradients + index / kScoreColumns * columns + index % kScoreColumns;
      int xx = 0;
      int xy = 0;
      int yy = 0;
      for (int step = 0; step < params.block; ++step) {
        const int across = (first[step] >> 16) - 1024;
        const int down = (first[step] & 0xffff) - 1024;
        xx += across * across;
        xy += across * down;
        yy += down * down;
      }
      along_rows[3 * index] = xx;
      along_rows[3 * index + 1] = xy;
      along_rows[3 * index + 2] = yy;
    }
    group_barrier();
    float highest = 0.0f;
    for (int index = item_id(); index < kScoreRows * kScoreColumns; index += kGroupSize) {
      int xx = 0;
      int xy = 0;
      int yy = 0;
      for (int step = 0; step < params.block; ++step) {
        const LOCAL int* sums = along_rows + 3 * (index + step * kScoreColumns);
        xx += sums[0];
        xy += sums[1];
        yy += sums[2];
      }
      const float score = params.is_harris
                              ? harris_score((float)xx, (float)xy, (float)yy, params.harris_k)
                              : shi_tomasi_score((float)xx, (float)xy, (float)yy);
      scores[index] = score;
      const int x = left + index % kScoreColumns;
      const int y = top + index / kScoreColumns;
      if (x >= 0 && y >= 0 && x < params.width && y < params.height &&
          (mask < 0 || pixels[mask + y * params.width + x] != 0)) {
        highest = fmaxf(score, highest);
      }
    }
    atomic_max_int(&tally[0], (int)float_to_bits(highest));
    group_barrier();
    for (int index = item_id(); index < kSquaresInTile; index += kGroupSize) {
      const int column = 1 + 2 * (index % (kCornerTileWidth / 2));
      const int row = 1 + 2 * (index / (kCornerTileWidth / 2));
      if (left + column >= params.width || top + row >= params.height) continue;
      int best = row * kScoreColumns + column;
      UNROLL for (int other = 1; other < 4; ++other) {
        const int at = (row + other / 2) * kScoreColumns + column + other % 2;
        if (scores[at] >= scores[best]) best = at;
      }
      const LOCAL float* at = scores + best;
      const float earlier = fmaxf(fmaxf(at[-kScoreColumns - 1], at[-kScoreColumns]),
                                  fmaxf(at[-kScoreColumns + 1], at[-1]));
      const float later = fmaxf(fmaxf(at[kScoreColumns - 1], at[kScoreColumns]),
                                fmaxf(at[kScoreColumns + 1], at[1]));
      const int x = left + best % kScoreColumns;
      const int y = top + best / kScoreColumns;
      const bool is_peak = *at > params.quality * bits_to_float(tally[0]) && *at >= earlier &&
                           *at > later && x > 0 && y > 0 && x < params.width - 1 &&
                           y < params.height - 1 &&
                           (mask < 0 || pixels[mask + y * params.width + x] != 0);
      const Peak2x2 peak = {is_peak ? *at : 0.0f, y * params.width + x};
      squares[square_of(left + column, top + row, params.width)] = peak;
      states[square_of(left + column, top + row, params.width)] = kUndecidedPeak;
      if (is_peak) found[atomic_add_int(&tally[1], 1)] = peak;
    }
    group_barrier();
    if (item_id() == tile % kGroupSize) {
      atomic_max_int(&run->highest_bits, tally[0]);
      tally[2] = atomic_add_int(&run->peaks, tally[1]);
    }
    group_barrier();
    for (int index = item_id(); index < tally[1]; index += kGroupSize)
      listed[tally[2] + index] = found[index];
  }
}

// Lists the squares of stronger peaks within the spacing, other than dropped ones if it `asks`.
// Returns their number, which is kMaxWatched + 1 if they do not all fit.
DEVICE int list_rivals(const CornerParams* params, Peak2x2 peak, const GLOBAL Peak2x2* squares,
                       GLOBAL int* states, bool asks, int* watched) {
  const int x = peak.pixel % params->width;
  const int y = peak.pixel / params->width;
  const int reach = (int)params->spacing;
  const int last_column = min_int(x + reach, params->width - 1) / 2;
  int count = 0;
  for (int row = max_int(y - reach, 0) / 2; row <= min_int(y + reach, params->height - 1) / 2;
       ++row) {
    const int first = square_of(0, 2 * row, params->width);
    // The loads of a run go out together.
    for (int start = max_int(x - reach, 0) / 2; start <= last_column; start += 12) {
      Peak2x2 others[12];
      UNROLL for (int step = 0; step < 12; ++step) others[step] =
          squares[first + min_int(start + step, last_column)];
      UNROLL for (int step = 0; step < 12; ++step) {
        if (start + step > last_column || !is_stronger(others[step], peak)) continue;
        const int within = others[step].pixel - 2 * row * params->width;
        const int down = within >= params->width ? 1 : 0;
        if (square((float)(within - down * params->width - x)) +
                square((float)(2 * row + down - y)) >=
            square(params->spacing))
          continue;
        if (asks && atomic_or_int(&states[first + start + step], 0) == kDroppedPeak) continue;
        if (count == kMaxWatched) return count + 1;
        watched[count++] = first + start + step;
      }
    }
  }
  return count;
}

// This is what taking peaks strongest first would give: a peak is kept once all of its stronger
// neighbours are dropped, and dropped once one is kept. A work-item owns a peak at a time. It looks
// a bounded number of times, so it relies on no other running, and a later launch takes up the
// rest. A kept peak joins its bin's linked list. `bins` has the counts, and then the heads plus
// one.
KERNEL space_peaks(GLOBAL CornerRun* run, int is_last, const GLOBAL Peak2x2* squares,
                   const GLOBAL Peak2x2* listed, GLOBAL int* states, GLOBAL int* bins,
                   GLOBAL int* links) {
  await_earlier_launches();
  const CornerParams params = run->params;
  const float highest = bits_to_float(run->highest_bits);
  for (int index = global_id(); index < run->peaks; index += global_size()) {
    const Peak2x2 peak = listed[index];
    GLOBAL int* own =
        states + square_of(peak.pixel % params.width, peak.pixel / params.width, params.width);
    if (peak.score <= params.quality * highest || atomic_or_int(own, 0) != kUndecidedPeak) continue;
    int watched[kMaxWatched];
    int count = 0;
    bool has_more = true;
    int state = kUndecidedPeak;
    for (int round = 0; round < kSpacingRounds && state == kUndecidedPeak; ++round) {
      if (count == 0) {
        count = list_rivals(&params, peak, squares, states, round > 0, watched);
        has_more = count > kMaxWatched;
        count = min_int(count, kMaxWatched);
      }
      int seen[kMaxWatched];
      UNROLL for (int rival = 0; rival < kMaxWatched; ++rival) seen[rival] =
          rival < count ? atomic_or_int(&states[watched[rival]], 0) : kDroppedPeak;
      count = 0;
      UNROLL for (int rival = 0; rival < kMaxWatched; ++rival) {
        if (seen[rival] == kKeptPeak) state = kDroppedPeak;
        if (seen[rival] == kUndecidedPeak) watched[count++] = watched[rival];
      }
      if (state == kUndecidedPeak && count == 0 && !has_more) state = kKeptPeak;
      if (state != kUndecidedPeak) atomic_or_int(own, state);
    }
    if (state == kUndecidedPeak && is_last) atomic_add_int(&run->undecided, 1);
    if (state != kKeptPeak) continue;
    const int bin = corner_bin(peak.score, highest);
    atomic_add_int(&bins[bin], 1);
    links[index] = atomic_exchange_int(&bins[kCornerBins + bin], index + 1);
  }
}

// Writes each kept peak's x and y at its rank. Every group scans the bins for itself, and then a
// work-item owns a peak at a time.
KERNEL rank_peaks(GLOBAL CornerRun* run, const GLOBAL Peak2x2* listed, const GLOBAL int* states,
                  const GLOBAL int* bins, const GLOBAL int* links, GLOBAL float* corners) {
  await_earlier_launches();
  LOCAL_STORAGE int scratch[kMaxGroupSize];
  LOCAL_STORAGE int starts[kCornerBins];
  const CornerParams params = run->params;
  const int own_bins = kCornerBins / kGroupSize;
  int sum = 0;
  for (int bin = item_id() * own_bins; bin < (item_id() + 1) * own_bins; ++bin) sum += bins[bin];
  int total;
  int start = group_exclusive_scan(sum, scratch, &total);
  for (int bin = item_id() * own_bins; bin < (item_id() + 1) * own_bins; ++bin) {
    starts[bin] = start;
    start += bins[bin];
  }
  group_barrier();
  if (global_id() == 0) run->kept = min_int(total, params.max_corners);
  for (int index = global_id(); index < run->peaks; index += global_size()) {
    const Peak2x2 peak = listed[index];
    const int x = peak.pixel % params.width;
    const int y = peak.pixel / params.width;
    if (states[square_of(x, y, params.width)] != kKeptPeak) continue;
    const int bin = corner_bin(peak.score, bits_to_float(run->highest_bits));
    int rank = starts[bin];
    for (int other = bins[kCornerBins + bin]; other > 0 && rank < params.max_corners;
         other = links[other - 1]) {
      rank += is_stronger(listed[other - 1], peak) ? 1 : 0;
    }
    if (rank >= params.max_corners) continue;
    corners[2 * rank] = (float)x;
    corners[2 * rank + 1] = (float)y;
  }
}

END_SHARED_CODE
