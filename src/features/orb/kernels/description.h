// Angles and descriptors. A team owns a keypoint, and a lane one byte of its descriptor.
//
// Only the keypoint's own patch is blurred: down the columns into local memory, and along the
// rows at the sampled points alone. A larger patch, or one across the border, is sampled directly.
#pragma once

#include "features/orb/kernels/patch_maths.h"
#include "features/orb/kernels/selection.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kGroupTeams, kMaxGroupSize / kTeamSize);
INT_CONSTANT(kLocalReach, 18);      // That of the learned pairs.
INT_CONSTANT(kLocalHalfPatch, 15);  // A lane for each column.
INT_CONSTANT(kStripRows, kLocalReach + 1);
INT_CONSTANT(kPatchColumns, 2 * (kLocalReach + kBlurRadius) + 1);
INT_CONSTANT(kPatchValues, 2 * kStripRows * kPatchColumns);

DEVICE int lane_id(void) { return item_id() % kTeamSize; }

DEVICE bool fits_locally(OrbSettings settings, const GLOBAL OrbLevel* level, int x, int y) {
  return settings.reach <= kLocalReach && is_inside(level, x, y, kStripRows + kBlurRadius);
}

// A lane slides down half a column at a time.
DEVICE void blur_patch(const GLOBAL uchar* pyramid, const GLOBAL OrbLevel* level, int x, int y,
                       LOCAL ushort* patch) {
  const int pitch = level->pitch;
  const int margin = kLocalReach + kBlurRadius;
  const GLOBAL uchar* corner = pyramid + level->pixels + (y - margin) * pitch + x - margin;
  for (int strip = lane_id(); strip < 2 * kPatchColumns; strip += kTeamSize) {
    const int column = strip % kPatchColumns;
    const int first_row = strip / kPatchColumns * kStripRows;
    int pixels[kStripRows + 2 * kBlurRadius];
    UNROLL for (int row = 0; row < kStripRows + 2 * kBlurRadius; ++row) {
      pixels[row] = corner[(first_row + row) * pitch + column];
    }
    UNROLL for (int row = 0; row < kStripRows; ++row) {
      patch[(first_row + row) * kPatchColumns + column] = (ushort)blur_pixels(pixels + row);
    }
  }
}

DEVICE uchar byte_from_patch(const LOCAL ushort* patch, const GLOBAL OrbPattern* pattern, Turn turn,
                             int wta_k) {
  int byte = 0;
  UNROLL for (int tuple = 0; tuple < 4; ++tuple) {
    int values[kOrbTuplePoints];
    UNROLL for (int point = 0; point < kOrbTuplePoints; ++point) {
      const int at = (tuple * kOrbTuplePoints + point) * kOrbBytes + lane_id();
      const int column = turned_x(turn, pattern->x[at], pattern->y[at]) + kLocalReach;
      const int row = turned_y(turn, pattern->x[at], pattern->y[at]) + kLocalReach;
      int seven[7];
      UNROLL for (int i = 0; i < 7; ++i) seven[i] = patch[row * kPatchColumns + column + i];
      values[point] = blur_columns(seven);
    }
    byte |= tuple_bits(wta_k, values[0], values[1], values[2], values[3]) << 2 * tuple;
  }
  return (uchar)byte;
}

DEVICE uchar descriptor_byte(const GLOBAL uchar* pyramid, const GLOBAL OrbLevel* level,
                             const GLOBAL OrbPattern* pattern, OrbSettings settings, OrbSite site,
                             const LOCAL ushort* patch) {
  const Turn turn = turn_by(site.angle);
  if (fits_locally(settings, level, site.x, site.y)) {
    return byte_from_patch(patch, pattern, turn, settings.wta_k);
  }
  return byte_from_level(pyramid, level, pattern, settings.wta_k, site, turn, lane_id());
}

// This lane's share of the disc's two moments.
DEVICE void add_moments(const GLOBAL uchar* pyramid, const GLOBAL OrbLevel* level,
                        const GLOBAL OrbPattern* pattern, int half_patch, int x, int y,
                        int* moments) {
  if (half_patch > kLocalHalfPatch || !is_inside(level, x, y, kLocalHalfPatch)) {
    for (int dx = lane_id() - half_patch; dx <= half_patch; dx += kTeamSize) {
      add_column_moments(pyramid, level, pattern, x, y, dx, moments);
    }
    return;
  }
  const int dx = lane_id() - half_patch;
  if (dx > half_patch) return;
  const GLOBAL uchar* centre = pyramid + level->pixels + y * level->pitch + x + dx;
  const int half_height = pattern->disc[max_int(dx, -dx)];
  int sum = centre[0];
  UNROLL for (int dy = 1; dy <= kLocalHalfPatch; ++dy) {
    const int below = centre[dy * level->pitch];
    const int above = centre[-dy * level->pitch];
    sum += dy <= half_height ? below + above : 0;
    moments[1] += dy <= half_height ? dy * (below - above) : 0;
  }
  moments[0] = dx * sum;
}

// This lane's share of the number of features that come before a slot's in the result.
DEVICE int count_earlier(const GLOBAL OrbLevel* levels, const GLOBAL int* tallies,
                         const GLOBAL OrbSlot* slots, OrbSlot slot) {
  const GLOBAL OrbLevel* level = levels + slot.level;
  int earlier = 0;
  if (lane_id() < level->octave)
    earlier = chosen_count(levels, tallies, slot.level - 1 - lane_id());
  const int count = chosen_count(levels, tallies, slot.level);
  for (int at = lane_id(); at < count; at += kTeamSize) {
    earlier += corner_key(slots[level->first_slot + at].corner) > corner_key(slot.corner) ? 1 : 0;
  }
  return earlier;
}

typedef struct {
  int moment_x, moment_y, earlier;
  int cross[kCrossPixels];
} TeamNotes;

KERNEL describe_corners(OrbSettings settings, const GLOBAL OrbBatch* batch,
                        const GLOBAL OrbLevel* levels, const GLOBAL OrbPattern* pattern,
                        const GLOBAL uchar* pyramid, const GLOBAL int* tallies,
                        const GLOBAL OrbSlot* slots, GLOBAL OrbKeypoint* keypoints,
                        GLOBAL uint* descriptors) {
  await_earlier_launches();
  LOCAL_STORAGE ushort patches[kGroupTeams * kPatchValues];
  LOCAL_STORAGE TeamNotes all_notes[kGroupTeams];
  LOCAL_STORAGE int scratch[kMaxGroupSize];
  const int team = item_id() / kTeamSize;
  LOCAL ushort* patch = patches + team * kPatchValues;
  LOCAL TeamNotes* notes = all_notes + team;
  for (int first = group_id() * kGroupTeams; first < batch->slots;
       first += group_count() * kGroupTeams) {
    const OrbSlot slot = slots[min_int(first + team, batch->slots - 1)];
    const bool busy = first + team < batch->slots && slot.level != kOrbAbsent;
    const GLOBAL OrbLevel* level = levels + max_int(slot.level, 0);
    OrbSite site = {slot.level, corner_x(slot.corner), corner_y(slot.corner), 0.0f};
    int moments[2] = {0, 0};
    int earlier = 0;
    if (busy) {
      earlier = count_earlier(levels, tallies, slots, slot);
      add_moments(pyramid, level, pattern, settings.patch_size / 2, site.x, site.y, moments);
      if (fits_locally(settings, level, site.x, site.y)) {
        blur_patch(pyramid, level, site.x, site.y, patch);
      }
      if (lane_id() < kCrossPixels && is_refined(settings, level, slot.corner)) {
        notes->cross[lane_id()] = cross_contrast(pyramid, level, slot.corner, lane_id());
      }
    }
    const int moment_x = team_scan(moments[0], scratch);
    const int moment_y = team_scan(moments[1], scratch);
    earlier = team_scan(earlier, scratch);
    if (lane_id() == kTeamSize - 1) {
      notes->moment_x = moment_x;
      notes->moment_y = moment_y;
      notes->earlier = earlier;
    }
    group_barrier();
    if (busy) {
      const int row = level->image * settings.max_features + notes->earlier;
      site.angle = centroid_angle(notes->moment_x, notes->moment_y);
      ((GLOBAL uchar*)descriptors)[row * kOrbBytes + lane_id()] =
          descriptor_byte(pyramid, level, pattern, settings, site, patch);
      if (lane_id() == 0) {
        keypoints[row] =
            make_keypoint(pyramid, levels, level, settings, slot.corner, notes->cross, site.angle);
      }
    }
    group_barrier();
  }
}

KERNEL describe_sites(OrbSettings settings, const GLOBAL OrbLevel* levels,
                      const GLOBAL OrbPattern* pattern, const GLOBAL uchar* pyramid,
                      const GLOBAL int* count, const GLOBAL OrbSite* sites,
                      GLOBAL uint* descriptors) {
  await_earlier_launches();
  LOCAL_STORAGE ushort patches[kGroupTeams * kPatchValues];
  const int team = item_id() / kTeamSize;
  LOCAL ushort* patch = patches + team * kPatchValues;
  for (int first = group_id() * kGroupTeams; first < *count; first += group_count() * kGroupTeams) {
    const int row = first + team;
    const OrbSite site = sites[min_int(row, *count - 1)];
    const bool busy = site.level != kOrbAbsent;
    const GLOBAL OrbLevel* level = levels + max_int(site.level, 0);
    if (busy && fits_locally(settings, level, site.x, site.y)) {
      blur_patch(pyramid, level, site.x, site.y, patch);
    }
    group_barrier();
    if (row < *count) {
      ((GLOBAL uchar*)descriptors)[row * kOrbBytes + lane_id()] =
          busy ? descriptor_byte(pyramid, level, pattern, settings, site, patch) : 0;
    }
    group_barrier();
  }
}

END_SHARED_CODE
