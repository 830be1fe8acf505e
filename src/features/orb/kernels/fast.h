// FAST-9 on every level at once. A group owns a tile and filters it in steps: a quick rejection
// test, the full segment test, and non-maximum suppression. Each step compacts its survivors into a
// list, so that the next keeps all its lanes busy.
#pragma once

#include "features/orb/kernels/corner_maths.h"

BEGIN_SHARED_CODE

// A tile scores this many pixels, starting at a column that is a multiple of 4.
INT_CONSTANT(kScoredWidth, 64);
INT_CONSTANT(kScoredHeight, 32);
INT_CONSTANT(kScoredPixels, kScoredWidth* kScoredHeight);
// It owns the corners among this many pixels, starting at its second row and column.
INT_CONSTANT(kFastTileWidth, kScoredWidth - 4);
INT_CONSTANT(kFastTileHeight, kScoredHeight - 2);
INT_CONSTANT(kWindowWords, kScoredWidth / 4 + 2);
INT_CONSTANT(kWindowRows, kScoredHeight + 2 * kFastRadius);

typedef struct {
  uint window[kWindowRows * kWindowWords];
  uint scores[kScoredPixels / 4];
  ushort candidates[2 * kScoredPixels];  // Each is 2 * offset, plus 1 if the arc would be dark.
  ushort corners[kScoredPixels];
  ushort peaks[kScoredPixels / 4];
  int candidate_count, corner_count, peak_count, first_peak;
} FastTile;

DEVICE void load_window(const GLOBAL uchar* pyramid, const GLOBAL OrbLevel* level, OrbTile tile,
                        LOCAL FastTile* work) {
  const GLOBAL uint* words = (const GLOBAL uint*)(pyramid + level->pixels);
  const int row_words = level->pitch / 4;
  UNROLL for (int first = 0; first < kWindowRows * kWindowWords; first += kGroupSize) {
    const int at = first + item_id();
    const int row =
        min_int(max_int(tile.y - kFastRadius + at / kWindowWords, 0), level->height - 1);
    const int column = min_int(max_int(tile.x / 4 - 1 + at % kWindowWords, 0), row_words - 1);
    if (at < kWindowRows * kWindowWords) work->window[at] = words[row * row_words + column];
  }
  if (item_id() == 0) work->candidate_count = work->corner_count = work->peak_count = 0;
}

// Returns the four pixels from byte `first` of `words`, each halved to leave a bit for a carry.
DEVICE uint halved_pixels(const LOCAL uint* words, int first) {
  // One wide shift, since Oclgrind cannot run what Clang makes of two narrow ones.
  const unsigned long pixels = (unsigned long)(first == 0 ? 0 : words[1]) << 32 | words[0];
  return (uint)(pixels >> (8 * first + 1)) & 0x7f7f7f7fU;
}

// Returns max(byte, 127) for each of the four bytes.
DEVICE uint at_least_127(uint bytes) {
  const uint high = bytes & 0x80808080U;
  return (bytes | 0x7f7f7f7fU) - (~bytes & (high - (high >> 7)));
}

// The quick rejection test. An arc of nine holds one of every two opposite pixels. This tests four
// such pairs for four centres at once (SWAR), and never rejects a corner. Bit 8n says that centre n
// may have a bright arc, and the next bit a dark one.
DEVICE uint candidate_bits(const LOCAL uint* centre, int threshold) {
  const uint margin = (uint)(128 - (threshold + 1) / 2) * 0x01010101U;
  const uint halves = halved_pixels(centre, 0);
  const uint bright_bias = at_least_127(margin + (halves ^ 0x7f7f7f7fU)) - 0x7f7f7f7fU;
  const uint dark_bias = at_least_127(margin + halves);
  const LOCAL uint* above = centre - 2 * kWindowWords;
  const LOCAL uint* below = centre + 2 * kWindowWords;
  const uint ring[8] = {halved_pixels(above - kWindowWords, 0),
                        halved_pixels(below + kWindowWords, 0),
                        halved_pixels(centre - 1, 1),
                        halved_pixels(centre, 3),
                        halved_pixels(above - 1, 2),
                        halved_pixels(below, 2),
                        halved_pixels(above, 2),
                        halved_pixels(below - 1, 2)};
  uint bright = 0x80808080U;
  uint dark = 0x80808080U;
  UNROLL for (int at = 0; at < 8; at += 2) {
    bright &= (bright_bias + ring[at]) | (bright_bias + ring[at + 1]);
    dark &= (dark_bias - ring[at]) | (dark_bias - ring[at + 1]);
  }
  return bright >> 7 | dark >> 6;
}

// A work-item owns a word in each of two rows.
DEVICE void list_candidates(int threshold, int item, LOCAL FastTile* work) {
  const int column = item % (kScoredWidth / 4);
  const int row = item / (kScoredWidth / 4) * 2;
  const LOCAL uint* centre = work->window + (row + kFastRadius) * kWindowWords + column + 1;
  uint bits = candidate_bits(centre, threshold) | candidate_bits(centre + kWindowWords, threshold)
                                                      << 2;
  work->scores[item] = work->scores[item + kMaxGroupSize] = 0;
  if (bits == 0) return;
  int at = atomic_add_int(&work->candidate_count, count_bits(bits));
  const int first = 2 * (row * kScoredWidth + column * 4);
  for (; bits != 0; bits &= bits - 1) {
    const int bit = count_bits(~bits & (bits - 1));
    work->candidates[at++] = (ushort)(first + (bit >> 2) + (bit & 2) * kScoredWidth + (bit & 1));
  }
}

// The full segment test. A ring of 16 cannot hold both a bright and a dark arc of nine, so no pixel
// is listed twice.
DEVICE void list_corners(const GLOBAL OrbLevel* level, OrbTile tile, int threshold,
                         LOCAL FastTile* work) {
  const int pitch = 4 * kWindowWords;
  for (int at = item_id(); at < work->candidate_count; at += kGroupSize) {
    const uint offset = work->candidates[at] >> 1;
    const int inversion = (work->candidates[at] & 1) * 255;
    const int x = offset % kScoredWidth;
    const int y = offset / kScoredWidth;
    const LOCAL uchar* centre =
        (const LOCAL uchar*)work->window + (y + kFastRadius) * pitch + x + 4;
    int ring[16];
    UNROLL for (int on = 0; on < 16; ++on) ring[on] = centre[ring_offset(on, pitch)] ^ inversion;
    const int contrast = brightest_arc(ring) - (centre[0] ^ inversion);
    if (contrast > threshold && is_inside(level, tile.x + x, tile.y + y, kFastRadius)) {
      ((LOCAL uchar*)work->scores)[offset] = (uchar)(contrast - 1);
      work->corners[atomic_add_int(&work->corner_count, 1)] = (ushort)offset;
    }
  }
}

DEVICE bool is_owned_peak(const LOCAL FastTile* work, uint offset) {
  if (offset % kScoredWidth - 1 >= kFastTileWidth || offset / kScoredWidth - 1 >= kFastTileHeight) {
    return false;
  }
  const LOCAL uchar* score = (const LOCAL uchar*)work->scores + offset;
  int around = max_int(score[-1], score[1]);
  UNROLL for (int dx = -1; dx <= 1; ++dx) {
    around = max_int(around, max_int(score[dx - kScoredWidth], score[dx + kScoredWidth]));
  }
  return score[0] > around;
}

// A group owns one tile at a time. Corners are listed in no fixed order; later kernels order them
// by their keys.
KERNEL find_corners(OrbParams params, const GLOBAL OrbBatchParams* batch,
                    const GLOBAL OrbLevel* levels, const GLOBAL OrbTile* tiles,
                    const GLOBAL uchar* pyramid, GLOBAL int* counters, GLOBAL int* quadrants,
                    GLOBAL OrbCorner* found) {
  await_earlier_launches();
  LOCAL_STORAGE FastTile work;
  const int end = batch->first_tile[kOrbCornerStage + 1];
  for (int index = batch->first_tile[kOrbCornerStage] + group_id(); index < end;
       index += group_count()) {
    const OrbTile tile = tiles[index];
    const GLOBAL OrbLevel* level = levels + tile.level;
    GLOBAL int* level_counters = counters + tile.level * kLevelCounters;
    load_window(pyramid, level, tile, &work);
    group_barrier();
    FOR_EACH_ROLE(role) { list_candidates(params.threshold, role_id(role), &work); }
    group_barrier();
    list_corners(level, tile, params.threshold, &work);
    group_barrier();
    for (int at = item_id(); at < work.corner_count; at += kGroupSize) {
      const uint offset = work.corners[at];
      const int x = tile.x + offset % kScoredWidth;
      const int y = tile.y + offset / kScoredWidth;
      if (is_owned_peak(&work, offset) && is_inside(level, x, y, params.border) &&
          passes_mask(pyramid, levels, level, params, x, y)) {
        work.peaks[atomic_add_int(&work.peak_count, 1)] = (ushort)offset;
      }
    }
    group_barrier();
    const int peak_count = work.peak_count;
    if (item_id() == 0 && peak_count > 0) {
      work.first_peak = level->corners + atomic_add_int(level_counters + kFoundCounter, peak_count);
    }
    group_barrier();
    for (int at = item_id(); at < peak_count; at += kGroupSize) {
      const uint offset = work.peaks[at];
      OrbCorner corner;
      corner.position =
          corner_position(tile.x + offset % kScoredWidth, tile.y + offset / kScoredWidth);
      corner.rank = ((const LOCAL uchar*)work.scores)[offset];
      found[work.first_peak + at] = corner;
      atomic_add_int(level_counters + corner.rank, 1);
      if (params.spread) {
        atomic_max_int(quadrants + quadrant_index(level, params.border, corner),
                       quadrant_key(level, params.border, corner));
      }
    }
  }
}

END_SHARED_CODE
