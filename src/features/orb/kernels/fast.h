// FAST on every level at once. A group owns a tile and thins it out in steps, listing the
// survivors of each so that the next keeps all its lanes busy.
#pragma once

#include "features/orb/kernels/corner_maths.h"

BEGIN_SHARED_CODE

// A tile scores this many pixels, from a column that four divides...
INT_CONSTANT(kScoredWidth, 64);
INT_CONSTANT(kScoredHeight, 32);
INT_CONSTANT(kScoredPixels, kScoredWidth* kScoredHeight);
// ...and owns the corners among this many, from the second row and column.
INT_CONSTANT(kFastTileWidth, kScoredWidth - 4);
INT_CONSTANT(kFastTileHeight, kScoredHeight - 2);
INT_CONSTANT(kWindowWords, kScoredWidth / 4 + 2);
INT_CONSTANT(kWindowRows, kScoredHeight + 2 * kFastRadius);

typedef struct {
  uint window[kWindowRows * kWindowWords];
  uint scores[kScoredPixels / 4];
  ushort suspects[2 * kScoredPixels];  // Twice the place, and 1 if the arc would be dark.
  ushort corners[kScoredPixels];
  ushort peaks[kScoredPixels / 4];
  int suspect_count, corner_count, peak_count, first_peak;
} FastTile;

DEVICE void load_window(const GLOBAL uchar* pyramid, const GLOBAL OrbLevel* level, OrbTile tile,
                        LOCAL FastTile* work) {
  const GLOBAL uint* words = (const GLOBAL uint*)(pyramid + level->pixels);
  const int row_words = level->pitch / 4;
  UNROLL for (int first = 0; first < kWindowRows * kWindowWords; first += kMaxGroupSize) {
    const int at = first + item_id();
    const int row =
        min_int(max_int(tile.y - kFastRadius + at / kWindowWords, 0), level->height - 1);
    const int column = min_int(max_int(tile.x / 4 - 1 + at % kWindowWords, 0), row_words - 1);
    if (at < kWindowRows * kWindowWords) work->window[at] = words[row * row_words + column];
  }
  if (item_id() == 0) work->suspect_count = work->corner_count = work->peak_count = 0;
}

// Halves of the four pixels from byte `first` of `words`. That frees a bit of each for a carry.
DEVICE uint halves_from(const LOCAL uint* words, int first) {
  // One wide shift, since Oclgrind cannot run what Clang makes of two narrow ones.
  const unsigned long pixels = (unsigned long)(first == 0 ? 0 : words[1]) << 32 | words[0];
  return (uint)(pixels >> (8 * first + 1)) & 0x7f7f7f7fU;
}

DEVICE uint at_least_127(uint bytes) {
  const uint high = bytes & 0x80808080U;
  return (bytes | 0x7f7f7f7fU) - (~bytes & (high - (high >> 7)));
}

// An arc of nine holds one of every two opposite pixels. This tests four such pairs for four
// centres at once, and errs towards a corner. Bit 8 n says that centre n may have a bright arc,
// and the next bit a dark one.
DEVICE uint suspect_bits(const LOCAL uint* centre, int threshold) {
  const uint margin = (uint)(128 - (threshold + 1) / 2) * 0x01010101U;
  const uint halves = halves_from(centre, 0);
  const uint bright_bias = at_least_127(margin + (halves ^ 0x7f7f7f7fU)) - 0x7f7f7f7fU;
  const uint dark_bias = at_least_127(margin + halves);
  const LOCAL uint* above = centre - 2 * kWindowWords;
  const LOCAL uint* below = centre + 2 * kWindowWords;
  const uint ring[8] = {halves_from(above - kWindowWords, 0),
                        halves_from(below + kWindowWords, 0),
                        halves_from(centre - 1, 1),
                        halves_from(centre, 3),
                        halves_from(above - 1, 2),
                        halves_from(below, 2),
                        halves_from(above, 2),
                        halves_from(below - 1, 2)};
  uint bright = 0x80808080U;
  uint dark = 0x80808080U;
  UNROLL for (int at = 0; at < 8; at += 2) {
    bright &= (bright_bias + ring[at]) | (bright_bias + ring[at + 1]);
    dark &= (dark_bias - ring[at]) | (dark_bias - ring[at + 1]);
  }
  return bright >> 7 | dark >> 6;
}

// A work-item owns a word in each of two rows.
DEVICE void list_suspects(int threshold, LOCAL FastTile* work) {
  const int column = item_id() % (kScoredWidth / 4);
  const int row = item_id() / (kScoredWidth / 4) * 2;
  const LOCAL uint* centre = work->window + (row + kFastRadius) * kWindowWords + column + 1;
  uint bits = suspect_bits(centre, threshold) | suspect_bits(centre + kWindowWords, threshold) << 2;
  work->scores[item_id()] = work->scores[item_id() + kMaxGroupSize] = 0;
  if (bits == 0) return;
  int at = atomic_add_int(&work->suspect_count, count_bits(bits));
  const int first = 2 * (row * kScoredWidth + column * 4);
  for (; bits != 0; bits &= bits - 1) {
    const int bit = count_bits(~bits & (bits - 1));
    work->suspects[at++] = (ushort)(first + (bit >> 2) + (bit & 2) * kScoredWidth + (bit & 1));
  }
}

// Nine and nine is more than sixteen, so no pixel is listed as a corner twice.
DEVICE void list_corners(const GLOBAL OrbLevel* level, OrbTile tile, int threshold,
                         LOCAL FastTile* work) {
  const int pitch = 4 * kWindowWords;
  for (int at = item_id(); at < work->suspect_count; at += kMaxGroupSize) {
    const uint place = work->suspects[at] >> 1;
    const int inversion = (work->suspects[at] & 1) * 255;
    const int x = place % kScoredWidth;
    const int y = place / kScoredWidth;
    const LOCAL uchar* centre =
        (const LOCAL uchar*)work->window + (y + kFastRadius) * pitch + x + 4;
    int ring[16];
    UNROLL for (int on = 0; on < 16; ++on) ring[on] = centre[ring_offset(on, pitch)] ^ inversion;
    const int contrast = brightest_arc(ring) - (centre[0] ^ inversion);
    if (contrast > threshold && is_inside(level, tile.x + x, tile.y + y, kFastRadius)) {
      ((LOCAL uchar*)work->scores)[place] = (uchar)(contrast - 1);
      work->corners[atomic_add_int(&work->corner_count, 1)] = (ushort)place;
    }
  }
}

DEVICE bool is_owned_peak(const LOCAL FastTile* work, uint place) {
  if (place % kScoredWidth - 1 >= kFastTileWidth || place / kScoredWidth - 1 >= kFastTileHeight) {
    return false;
  }
  const LOCAL uchar* score = (const LOCAL uchar*)work->scores + place;
  int around = max_int(score[-1], score[1]);
  UNROLL for (int dx = -1; dx <= 1; ++dx) {
    around = max_int(around, max_int(score[dx - kScoredWidth], score[dx + kScoredWidth]));
  }
  return score[0] > around;
}

// Corners are listed in no fixed order: what follows orders them by their keys.
KERNEL find_corners(OrbSettings settings, const GLOBAL OrbBatch* batch,
                    const GLOBAL OrbLevel* levels, const GLOBAL OrbTile* tiles,
                    const GLOBAL uchar* pyramid, GLOBAL int* tallies, GLOBAL int* quarters,
                    GLOBAL OrbCorner* found) {
  await_earlier_launches();
  LOCAL_STORAGE FastTile work;
  const int end = batch->first_tile[kOrbCornerStage + 1];
  for (int index = batch->first_tile[kOrbCornerStage] + group_id(); index < end;
       index += group_count()) {
    const OrbTile tile = tiles[index];
    const GLOBAL OrbLevel* level = levels + tile.level;
    GLOBAL int* tally = tallies + tile.level * kTallySize;
    load_window(pyramid, level, tile, &work);
    group_barrier();
    list_suspects(settings.threshold, &work);
    group_barrier();
    list_corners(level, tile, settings.threshold, &work);
    group_barrier();
    for (int at = item_id(); at < work.corner_count; at += kMaxGroupSize) {
      const uint place = work.corners[at];
      const int x = tile.x + place % kScoredWidth;
      const int y = tile.y + place / kScoredWidth;
      if (is_owned_peak(&work, place) && is_inside(level, x, y, settings.band) &&
          is_allowed(pyramid, levels, level, settings, x, y)) {
        work.peaks[atomic_add_int(&work.peak_count, 1)] = (ushort)place;
      }
    }
    group_barrier();
    const int peak_count = work.peak_count;
    if (item_id() == 0 && peak_count > 0) {
      work.first_peak = level->corners + atomic_add_int(tally + kTallyFound, peak_count);
    }
    group_barrier();
    for (int at = item_id(); at < peak_count; at += kMaxGroupSize) {
      const uint place = work.peaks[at];
      OrbCorner corner;
      corner.position =
          corner_position(tile.x + place % kScoredWidth, tile.y + place / kScoredWidth);
      corner.rank = ((const LOCAL uchar*)work.scores)[place];
      found[work.first_peak + at] = corner;
      atomic_add_int(tally + corner.rank, 1);
      if (settings.spread) {
        atomic_max_int(quarters + quarter_index(level, settings.band, corner),
                       quarter_bid(level, settings.band, corner));
      }
    }
  }
}

END_SHARED_CODE
