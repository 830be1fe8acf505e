// Registration's program: the glue between ORB, the matcher and the fit, and the kernels that
// sample the images.
#pragma once

#include "imgproc/kernels/resampling.h"
#include "registration/kernels/patches.h"
#include "registration/kernels/views.h"
#include "runtime/dialect/group.h"

BEGIN_SHARED_CODE

// Looks up the two points of each match. A work-item owns one match at a time.
KERNEL pair_keypoints(const GLOBAL PairParams* params, const GLOBAL OrbKeypoint* keypoints,
                      const GLOBAL MatchRecord* matches, const GLOBAL int* count,
                      GLOBAL PointPair* pairs, GLOBAL float* distances) {
  await_earlier_launches();
  for (int index = global_id(); index < count[0]; index += global_size()) {
    const MatchRecord match = matches[index];
    pairs[index] = matched_points(keypoints, params->first_row + match.query, match.train);
    distances[index] = match.distance;
  }
}

// Leaves the group's sums in `totals` for every work-item to read. It must be inlined: as a call it
// has the address of `totals` baked in, and PoCL then moves the kernel's array but not this one.
__attribute__((always_inline)) DEVICE void broadcast_sums(const float* values, int count,
                                                          LOCAL float* scratch,
                                                          LOCAL float* totals) {
  const float total = group_sums(values, count, scratch);
  if (item_id() < count) totals[item_id()] = total;
  group_barrier();
}

// A group owns a pair of patches, and a work-item one sample. One work-item solves for each step.
KERNEL track_patches(const GLOBAL PairParams* params, const GLOBAL FitReport* guess,
                     const GLOBAL uchar* pixels, const GLOBAL OrbKeypoint* keypoints,
                     const GLOBAL uint* descriptors, const GLOBAL int* counts,
                     GLOBAL PointPair* results) {
  await_earlier_launches();
  LOCAL_STORAGE float scratch[kTemplateSums * (kGroupSize + 1)];
  LOCAL_STORAGE float totals[kTemplateSums];
  LOCAL_STORAGE float greys[kPatchSamples];
  LOCAL_STORAGE int best_key[1];
  LOCAL_STORAGE PatchPair patches;
  LOCAL_STORAGE TemplateModel model;
  LOCAL_STORAGE PatchAlignment alignment;
  if (item_id() == 0) {
    patches = make_patch_pair(*params, guess->map, keypoints, counts[kFirstImage], group_id());
    if (guess->status != kFitFound) patches.is_usable = 0;
    best_key[0] = kNoGuidedMatch;
  }
  group_barrier();

  if (patches.is_usable) {
    FOR_EACH_ROLE(role) {
      greys[role_id(role)] = patch_grey(pixels, params->first, patches.first,
                                        footprint_of(patches.first), role_id(role));
    }
    for (int row = item_id(); row < (patches.row >= 0 ? counts[kSecondImage] : 0);
         row += kGroupSize) {
      const int key =
          guided_match_key(patches.second.origin, patches.row, keypoints, descriptors, row);
      if (key < kNoGuidedMatch) atomic_min_int(&best_key[0], key);
    }
  }
  group_barrier();
  bool is_used[kRoles];
  Point terms[kRoles];
  float template_sums[kTemplateSums];
  UNROLL for (int index = 0; index < kTemplateSums; ++index) template_sums[index] = 0.0f;
  FOR_EACH_ROLE(role) {
    is_used[role] = patches.is_usable && is_inner_sample(role_id(role));
    terms[role] =
        is_used[role] ? template_sample_terms(greys, role_id(role)) : point(0.0f, 0.0f, 0.0f);
    add_template_sample(terms[role], template_sums);
  }
  broadcast_sums(template_sums, kTemplateSums, scratch, totals);
  if (item_id() == 0) {
    model = make_template_model(totals);
    patches.second.origin = guided_start(patches.second.origin, keypoints, best_key[0]);
    patches.is_usable = is_trackable(model);
    alignment = start_alignment(patches);
  }
  group_barrier();

  for (int iteration = 0; iteration < kMaxAlignmentSteps; ++iteration) {
    if (alignment.is_done) break;
    float sums[kTargetSums];
    UNROLL for (int index = 0; index < kTargetSums; ++index) sums[index] = 0.0f;
    const SampleGrid patch = alignment.patch;
    FOR_EACH_ROLE(role) {
      const float grey = is_used[role] ? patch_grey(pixels, params->second, patch,
                                                    footprint_of(patch), role_id(role))
                                       : 0.0f;
      add_target_sample(terms[role], grey, sums);
    }
    broadcast_sums(sums, kTargetSums, scratch, totals);
    if (item_id() == iteration) alignment = lucas_kanade_step(model, totals, patch);
    group_barrier();
  }
  if (item_id() == 0) results[group_id()] = tracked_points(params->second, patches, alignment);
}

// One group compacts the tracked pairs, in order. `totals` gets their number, the number of them
// that are the keypoints', and the number of the grid's patches that are usable. One scan counts
// all three, in ten bits each.
KERNEL compact_tracked(const GLOBAL PointPair* results, GLOBAL PointPair* pairs,
                       GLOBAL int* totals) {
  await_earlier_launches();
  LOCAL_STORAGE int scratch[kMaxGroupSize];
  const int first = item_id() * (kPatchCount / kGroupSize);
  const int end = first + kPatchCount / kGroupSize;
  int counts = 0;
  for (int index = first; index < end; ++index) {
    const bool is_on_grid = index >= kKeypointPatches;
    counts += results[index].x1 < 0.0f ? 0 : is_on_grid ? 1 : 1 + (1 << 10);
    counts += is_on_grid && results[index].x1 != kPatchUntrackable ? 1 << 20 : 0;
  }
  int total = 0;
  int slot = group_exclusive_scan(counts, scratch, &total) & 1023;
  for (int index = first; index < end; ++index) {
    if (results[index].x1 >= 0.0f) pairs[slot++] = results[index];
  }
  if (item_id() < 3) totals[item_id()] = total >> 10 * item_id() & 1023;
}

// A work-item owns a pixel of each view.
KERNEL render_views(const GLOBAL ViewMatchParams* params, const GLOBAL uchar* pixels,
                    GLOBAL uchar* views) {
  await_earlier_launches();
  for (int view = 0; view < kViews; ++view) {
    const AffineWarpParams affine = params->views[view];
    const SampleFootprint footprint = footprint_of(affine.grid);
    const int width = affine.target.width;
    for (int index = global_id(); index < width * affine.target.height; index += global_size()) {
      views[affine.target.first_byte + index] =
          affine_warp_pixel(pixels, &affine, footprint, index % width, index / width);
    }
  }
}

// Maps matches from the views back to the images, and compacts those inside both, in order. A group
// owns a pair of views, and each pair's matches start `stride` after the last's.
KERNEL unwarp_matches(const GLOBAL ViewMatchParams* params, const GLOBAL OrbKeypoint* keypoints,
                      int features, const GLOBAL MatchRecord* matches,
                      const GLOBAL int* match_counts, int stride, GLOBAL PointPair* points,
                      GLOBAL float* distances, GLOBAL int* counts) {
  await_earlier_launches();
  LOCAL_STORAGE int scratch[kMaxGroupSize];
  const int pair = group_id();
  int count = 0;
  for (int first = 0; first < match_counts[pair]; first += kGroupSize) {
    const int index = min_int(first + item_id(), match_counts[pair] - 1);
    const MatchRecord match = matches[pair * stride + index];
    PointPair unwarped;
    const bool keep = unwarp_match(params, pair, keypoints, features, match, &unwarped) &&
                      index == first + item_id();
    int kept = 0;
    const int slot = pair * stride + count + group_exclusive_scan(keep ? 1 : 0, scratch, &kept);
    if (keep) {
      points[slot] = unwarped;
      distances[slot] = match.distance;
    }
    count += kept;
  }
  if (item_id() == 0) counts[pair] = count;
}

END_SHARED_CODE
