// Orientations and descriptors. A team owns a keypoint, and a lane one byte of its descriptor.
//
// Only the keypoint's own patch is blurred: vertically into local memory, and horizontally at the
// sampled points alone. A larger patch, or one across the border, is sampled from the level.
#pragma once

#include "features/orb/kernels/patch_maths.h"
#include "features/orb/kernels/selection.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kGroupTeams, kGroupSize / kTeamSize);
INT_CONSTANT(kLocalPatternRadius, 18);  // In pixels. It fits ORB's learned pattern.
// In pixels. A disc this size has at most one column for each lane.
INT_CONSTANT(kLocalHalfPatch, 15);
INT_CONSTANT(kStripRows, kLocalPatternRadius + 1);
INT_CONSTANT(kPatchColumns, 2 * (kLocalPatternRadius + kBlurRadius) + 1);
INT_CONSTANT(kPatchValues, 2 * kStripRows * kPatchColumns);

DEVICE int lane_id(void) { return item_id() % kTeamSize; }

DEVICE bool fits_locally(OrbParams params, const GLOBAL OrbLevel* level, int x, int y) {
  return params.pattern_radius <= kLocalPatternRadius &&
         is_inside(level, x, y, kStripRows + kBlurRadius);
}

// The blur's vertical pass. A lane owns half a column of the patch at a time.
DEVICE void blur_patch(const GLOBAL uchar* pyramid, const GLOBAL OrbLevel* level, int x, int y,
                       LOCAL ushort* patch) {
  const int pitch = level->pitch;
  const int margin = kLocalPatternRadius + kBlurRadius;
  const GLOBAL uchar* corner = pyramid + level->pixels + (y - margin) * pitch + x - margin;
  for (int strip = lane_id(); strip < 2 * kPatchColumns; strip += kTeamSize) {
    const int column = strip % kPatchColumns;
    const int first_row = strip / kPatchColumns * kStripRows;
    int pixels[kStripRows + 2 * kBlurRadius];
    UNROLL for (int row = 0; row < kStripRows + 2 * kBlurRadius; ++row) {
      pixels[row] = corner[(first_row + row) * pitch + column];
    }
    UNROLL for (int row = 0; row < kStripRows; ++row) {
      patch[(first_row + row) * kPatchColumns + column] = (ushort)gaussian7_vertical(pixels + row);
    }
  }
}

DEVICE uchar byte_from_patch(const LOCAL ushort* patch, const GLOBAL OrbPattern* pattern,
                             FixedRotation rotation, int wta_k) {
  int byte = 0;
  UNROLL for (int tuple = 0; tuple < 4; ++tuple) {
    int values[kOrbTuplePoints];
    UNROLL for (int point = 0; point < kOrbTuplePoints; ++point) {
      const int at = (tuple * kOrbTuplePoints + point) * kOrbBytes + lane_id();
      const int column = rotated_x(rotation, pattern->x[at], pattern->y[at]) + kLocalPatternRadius;
      const int row = rotated_y(rotation, pattern->x[at], pattern->y[at]) + kLocalPatternRadius;
      int window[7];
      UNROLL for (int i = 0; i < 7; ++i) window[i] = patch[row * kPatchColumns + column + i];
      values[point] = gaussian7_horizontal(window);
    }
    byte |= tuple_bits(wta_k, values[0], values[1], values[2], values[3]) << 2 * tuple;
  }
  return (uchar)byte;
}

DEVICE uchar descriptor_byte(const GLOBAL uchar* pyramid, const GLOBAL OrbLevel* level,
                             const GLOBAL OrbPattern* pattern, OrbParams params, OrbPatchPose pose,
                             const LOCAL ushort* patch) {
  const FixedRotation rotation = fixed_rotation(pose.angle);
  if (fits_locally(params, level, pose.x, pose.y)) {
    return byte_from_patch(patch, pattern, rotation, params.wta_k);
  }
  return byte_from_level(pyramid, level, pattern, params.wta_k, pose, rotation, lane_id());
}

// Adds this lane's share of the intensity moments m10 and m01 of the disc about (x, y).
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
DEVICE int count_earlier(const GLOBAL OrbLevel* levels, const GLOBAL int* counters,
                         const GLOBAL OrbSlot* slots, OrbSlot slot) {
  const GLOBAL OrbLevel* level = levels + slot.level;
  int earlier = 0;
  if (lane_id() < level->octave)
    earlier = chosen_count(levels, counters, slot.level - 1 - lane_id());
  const int count = chosen_count(levels, counters, slot.level);
  for (int at = lane_id(); at < count; at += kTeamSize) {
    earlier += corner_key(slots[level->first_slot + at].corner) > corner_key(slot.corner) ? 1 : 0;
  }
  return earlier;
}

typedef struct {
  int moment_x, moment_y, earlier;
  int cross[kCrossPixels];
} TeamResults;

// Orients and describes the selected corners, and writes them in order of level and then of key. A
// team owns one slot at a time.
KERNEL describe_corners(OrbParams params, const GLOBAL OrbBatchParams* batch,
                        const GLOBAL OrbLevel* levels, const GLOBAL OrbPattern* pattern,
                        const GLOBAL uchar* pyramid, const GLOBAL int* counters,
                        const GLOBAL OrbSlot* slots, GLOBAL OrbKeypoint* keypoints,
                        GLOBAL uint* descriptors) {
  await_earlier_launches();
  LOCAL_STORAGE ushort patches[kGroupTeams * kPatchValues];
  LOCAL_STORAGE TeamResults all_results[kGroupTeams];
  LOCAL_STORAGE int scratch[kMaxGroupSize];
  const int team = item_id() / kTeamSize;
  LOCAL ushort* patch = patches + team * kPatchValues;
  LOCAL TeamResults* team_results = all_results + team;
  for (int first = group_id() * kGroupTeams; first < batch->slots;
       first += group_count() * kGroupTeams) {
    const OrbSlot slot = slots[min_int(first + team, batch->slots - 1)];
    const bool active = first + team < batch->slots && slot.level != kOrbAbsent;
    const GLOBAL OrbLevel* level = levels + max_int(slot.level, 0);
    OrbPatchPose pose = {slot.level, corner_x(slot.corner), corner_y(slot.corner), 0.0f};
    int moments[2] = {0, 0};
    int earlier = 0;
    if (active) {
      earlier = count_earlier(levels, counters, slots, slot);
      add_moments(pyramid, level, pattern, params.patch_size / 2, pose.x, pose.y, moments);
      if (fits_locally(params, level, pose.x, pose.y)) {
        blur_patch(pyramid, level, pose.x, pose.y, patch);
      }
      if (lane_id() < kCrossPixels && has_subpixel_fit(params, level, slot.corner)) {
        team_results->cross[lane_id()] = cross_contrast(pyramid, level, slot.corner, lane_id());
      }
    }
    const int moment_x = team_scan(moments[0], scratch);
    const int moment_y = team_scan(moments[1], scratch);
    earlier = team_scan(earlier, scratch);
    if (lane_id() == kTeamSize - 1) {
      team_results->moment_x = moment_x;
      team_results->moment_y = moment_y;
      team_results->earlier = earlier;
    }
    group_barrier();
    if (active) {
      const int row = level->image * params.max_features + team_results->earlier;
      pose.angle = centroid_angle(team_results->moment_x, team_results->moment_y);
      ((GLOBAL uchar*)descriptors)[row * kOrbBytes + lane_id()] =
          descriptor_byte(pyramid, level, pattern, params, pose, patch);
      if (lane_id() == 0) {
        keypoints[row] = make_keypoint(pyramid, levels, level, params, slot.corner,
                                       team_results->cross, pose.angle);
      }
    }
    group_barrier();
  }
}

// Describes keypoints that the caller has given. A team owns one at a time.
KERNEL describe_keypoints(OrbParams params, const GLOBAL OrbLevel* levels,
                          const GLOBAL OrbPattern* pattern, const GLOBAL uchar* pyramid,
                          const GLOBAL int* count, const GLOBAL OrbPatchPose* poses,
                          GLOBAL uint* descriptors) {
  await_earlier_launches();
  LOCAL_STORAGE ushort patches[kGroupTeams * kPatchValues];
  const int team = item_id() / kTeamSize;
  LOCAL ushort* patch = patches + team * kPatchValues;
  for (int first = group_id() * kGroupTeams; first < *count; first += group_count() * kGroupTeams) {
    const int row = first + team;
    const OrbPatchPose pose = poses[min_int(row, *count - 1)];
    const bool active = pose.level != kOrbAbsent;
    const GLOBAL OrbLevel* level = levels + max_int(pose.level, 0);
    if (active && fits_locally(params, level, pose.x, pose.y)) {
      blur_patch(pyramid, level, pose.x, pose.y, patch);
    }
    group_barrier();
    if (row < *count) {
      ((GLOBAL uchar*)descriptors)[row * kOrbBytes + lane_id()] =
          active ? descriptor_byte(pyramid, level, pattern, params, pose, patch) : 0;
    }
    group_barrier();
  }
}

END_SHARED_CODE
