// Builds the levels. A group owns a tile, and a work-item four pixels in each of a few rows.
#pragma once

#include "features/orb/kernels/layout.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kResizeRows, 4);  // The rows of a work-item.
INT_CONSTANT(kResizeTileWidth, 4 * kTeamSize);
INT_CONSTANT(kResizeTileHeight, kResizeRows* kMaxGroupSize / kTeamSize);

DEVICE int tile_column(OrbTile tile) { return tile.x + item_id() % kTeamSize * 4; }
DEVICE int tile_row(OrbTile tile, int role) {
  return tile.y + role_id(role) / kTeamSize * kResizeRows;
}

DEVICE void store_rows(GLOBAL uchar* plane, const GLOBAL OrbLevel* level, int x, int y,
                       const uint* words) {
  UNROLL for (int row = 0; row < kResizeRows; ++row) {
    if (y + row < level->height) *(GLOBAL uint*)(plane + (y + row) * level->pitch + x) = words[row];
  }
}

DEVICE void import_plane(const GLOBAL uchar* from, const GLOBAL OrbLevel* level, int x, int y,
                         bool is_mask, GLOBAL uchar* to) {
  uint words[kResizeRows];
  UNROLL for (int row = 0; row < kResizeRows; ++row) {
    const GLOBAL uchar* pixels = from + min_int(y + row, level->height - 1) * level->width;
    words[row] = 0;
    UNROLL for (int byte = 0; byte < 4; ++byte) {
      const uint value = pixels[min_int(x + byte, level->width - 1)];
      words[row] |= (is_mask && value != 0 ? 255 : value) << 8 * byte;
    }
  }
  store_rows(to, level, x, y, words);
}

// Copies each image and mask into its base level, and clears the later kernels' counters. A group
// owns one tile at a time.
KERNEL import_images(const GLOBAL OrbBatchParams* batch, const GLOBAL OrbLevel* levels,
                     const GLOBAL OrbTile* tiles, const GLOBAL uchar* input, GLOBAL uchar* pyramid,
                     GLOBAL int* counters, GLOBAL int* quadrants) {
  await_earlier_launches();
  for (int at = global_id(); at < batch->levels * kLevelCounters; at += global_size())
    counters[at] = 0;
  for (int at = global_id(); at < batch->cells; at += global_size()) quadrants[at] = 0;
  for (int index = group_id(); index < batch->first_tile[1]; index += group_count()) {
    const OrbTile tile = tiles[index];
    const GLOBAL OrbLevel* level = levels + tile.level;
    const int x = tile_column(tile);
    if (x >= level->width) continue;
    FOR_EACH_ROLE(role) {
      const int y = tile_row(tile, role);
      import_plane(input + level->input, level, x, y, false, pyramid + level->pixels);
      if (level->mask == kOrbAbsent) continue;
      import_plane(input + level->input_mask, level, x, y, true, pyramid + level->mask);
    }
  }
}

// With `erodes`, a mask's pixel stays set only if it is resized to 255.
DEVICE void resize_plane(const GLOBAL uchar* from, const GLOBAL OrbLevel* source,
                         const GLOBAL OrbLevel* level, const GLOBAL ResizeTap* taps, int x, int y,
                         bool erodes, GLOBAL uchar* to) {
  const FourResizeTaps across = *(const GLOBAL FourResizeTaps*)(taps + x);
  const FourResizeTaps down = *(const GLOBAL FourResizeTaps*)(taps + level->pitch + y);
  uint words[kResizeRows];
  UNROLL for (int row = 0; row < kResizeRows; ++row) {
    const ResizeTap tap = down.taps[row];
    const GLOBAL uchar* upper = from + tap.index * source->pitch;
    const GLOBAL uchar* lower = upper + (tap.weight != 0 ? source->pitch : 0);
    words[row] = bilinear_resize_word(upper, lower, across, tap, erodes);
  }
  store_rows(to, level, x, y, words);
}

// Builds the levels of one stage. A group owns one tile at a time.
KERNEL resize_levels(const GLOBAL OrbBatchParams* batch, const GLOBAL OrbLevel* levels,
                     const GLOBAL OrbTile* tiles, const GLOBAL ResizeTap* taps, int stage,
                     GLOBAL uchar* pyramid) {
  await_earlier_launches();
  const int end = batch->first_tile[stage + 1];
  for (int index = batch->first_tile[stage] + group_id(); index < end; index += group_count()) {
    const OrbTile tile = tiles[index];
    const GLOBAL OrbLevel* level = levels + tile.level;
    const GLOBAL OrbLevel* source = levels + level->source;
    const int x = tile_column(tile);
    FOR_EACH_ROLE(role) {
      const int y = tile_row(tile, role);
      if (x >= level->width || y >= level->height) continue;
      resize_plane(pyramid + source->pixels, source, level, taps + level->taps, x, y, false,
                   pyramid + level->pixels);
      if (level->mask == kOrbAbsent) continue;
      resize_plane(pyramid + source->mask, source, level, taps + level->taps, x, y,
                   tile.level > level->base_level, pyramid + level->mask);
    }
  }
}

END_SHARED_CODE
