// Selects each level's quota of corners, first by FAST score and then by rank. Both steps use
// histograms instead of sorting.
#pragma once

#include "features/orb/kernels/corner_maths.h"
#include "runtime/dialect/group.h"

BEGIN_SHARED_CODE

typedef struct {
  OrbCorner corner;
  int level;  // It is kOrbAbsent if the slot is empty.
} OrbSlot;
ASSERT_SIZE(OrbSlot, 12);

typedef struct {
  int bin;
  int wanted;   // How many of that bin's values are kept.
  int surplus;  // How many of them are dropped.
} HistogramCut;

// A histogram has a bin for each byte. A work-item owns kRoles neighbours, from the top down.
DEVICE int item_bin(int role) { return kMaxGroupSize - 1 - kRoles * item_id() - role; }

// Finds where the `wanted` largest values end. Each work-item gives the counts of its bins.
DEVICE void cut_histogram(const int* counts, int wanted, LOCAL int* scratch,
                          LOCAL HistogramCut* cut) {
  int own = 0;
  FOR_EACH_ROLE(role) { own += counts[role]; }
  int total;
  int left = max_int(wanted, 1) - group_exclusive_scan(own, scratch, &total);
  FOR_EACH_ROLE(role) {
    if (left > 0 && (counts[role] >= left || item_bin(role) == 0)) {
      cut->bin = item_bin(role);
      cut->wanted = left;
      cut->surplus = counts[role] - left;
    }
    left -= counts[role];
  }
  group_barrier();
}

// Preselects corners by FAST score, and ranks those that pass. The groups share out the levels, and
// a work-item owns one corner at a time.
KERNEL rank_corners(OrbParams params, const GLOBAL OrbBatchParams* batch,
                    const GLOBAL OrbLevel* levels, const GLOBAL uchar* pyramid,
                    const GLOBAL int* quadrants, const GLOBAL OrbCorner* found,
                    GLOBAL int* counters, GLOBAL OrbCorner* ranked) {
  await_earlier_launches();
  LOCAL_STORAGE int scratch[kMaxGroupSize];
  LOCAL_STORAGE HistogramCut cut;
  const int parts = max_int(group_count() / batch->levels, 1);
  for (int unit = group_id(); unit < batch->levels * parts; unit += group_count()) {
    const GLOBAL OrbLevel* level = levels + unit % batch->levels;
    GLOBAL int* level_counters = counters + unit % batch->levels * kLevelCounters;
    const int count = level_counters[kFoundCounter];
    int bins[kRoles];
    FOR_EACH_ROLE(role) { bins[role] = level_counters[item_bin(role)]; }
    cut_histogram(bins, preselection_count(params, level->quota), scratch, &cut);
    const int step = parts * kGroupSize;
    for (int at = unit / batch->levels * kGroupSize + item_id(); at < count; at += step) {
      // Most corners are dropped. Each lane skips to one that is kept, so that the lanes compute
      // their responses together.
      OrbCorner corner = {0, 0};
      int tier = 0;
      for (; at < count; at += step) {
        corner = found[level->corners + at];
        tier = params.spread ? spread_tier(quadrants, level, params.border, corner) : 0;
        if (tier > 0 || (int)corner.rank >= cut.bin) break;
      }
      if (at >= count) break;
      corner.rank = corner_rank(
          tier, params.harris ? harris_response(pyramid, level, corner_x(corner), corner_y(corner))
                              : (float)corner.rank);
      ranked[level->corners + atomic_add_int(level_counters + kRankedCounter, 1)] = corner;
    }
  }
}

DEVICE int chosen_count(const GLOBAL OrbLevel* levels, const GLOBAL int* counters, int level) {
  return min_int(levels[level].quota, counters[level * kLevelCounters + kRankedCounter]);
}

// Keeps the best-ranked corners by radix select, which finds the smallest kept key a byte at a
// time. A group owns a level.
KERNEL choose_corners(OrbParams params, const GLOBAL OrbBatchParams* batch,
                      const GLOBAL OrbLevel* levels, const GLOBAL int* counters,
                      const GLOBAL OrbCorner* ranked, GLOBAL OrbSlot* slots, GLOBAL int* counts) {
  await_earlier_launches();
  LOCAL_STORAGE int scratch[kMaxGroupSize];
  LOCAL_STORAGE int histogram[kMaxGroupSize];
  LOCAL_STORAGE HistogramCut cut;
  LOCAL_STORAGE int filled;
  for (int index = group_id(); index < batch->levels; index += group_count()) {
    const GLOBAL OrbLevel* level = levels + index;
    const GLOBAL OrbCorner* corners = ranked + level->corners;
    const int count = counters[index * kLevelCounters + kRankedCounter];
    unsigned long min_key = 0;
    int wanted = level->quota;
    int shift = 64;
    int surplus;
    do {
      FOR_EACH_ROLE(role) { histogram[role_id(role)] = 0; }
      group_barrier();
      shift -= 8;
      for (int at = item_id(); at < count; at += kGroupSize) {
        const unsigned long differing = (corner_key(corners[at]) ^ min_key) >> shift;
        if (differing < 256) atomic_add_int(histogram + differing, 1);
      }
      if (item_id() == 0) filled = 0;
      group_barrier();
      int bins[kRoles];
      FOR_EACH_ROLE(role) { bins[role] = histogram[item_bin(role)]; }
      cut_histogram(bins, wanted, scratch, &cut);
      min_key |= (unsigned long)cut.bin << shift;
      wanted = cut.wanted;
      surplus = cut.surplus;
    } while (surplus > 0);

    OrbSlot slot;
    slot.level = index;
    for (int at = item_id(); at < count; at += kGroupSize) {
      slot.corner = corners[at];
      if (corner_key(slot.corner) < min_key) continue;
      slots[level->first_slot + atomic_add_int(&filled, 1)] = slot;
    }
    for (int at = count + item_id(); at < level->quota; at += kGroupSize) {
      slots[level->first_slot + at].level = kOrbAbsent;
    }
    if (level->octave == 0 && item_id() == 0) {
      int total = 0;
      for (int octave = 0; octave < params.levels; ++octave) {
        total += chosen_count(levels, counters, index + octave);
      }
      counts[level->image] = total;
    }
  }
}

END_SHARED_CODE
