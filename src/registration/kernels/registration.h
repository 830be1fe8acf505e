// Registration's program: what joins ORB, the matcher and the fit, and what reads the images.
#pragma once

#include "registration/kernels/patches.h"
#include "registration/kernels/views.h"
#include "runtime/dialect/group.h"

BEGIN_SHARED_CODE

// A work-item owns a match.
KERNEL pair_keypoints(const GLOBAL PairParams* order, const GLOBAL OrbKeypoint* keypoints,
                      const GLOBAL MatchRecord* matches, const GLOBAL int* count,
                      GLOBAL PointPair* pairs, GLOBAL float* distances) {
  await_earlier_launches();
  for (int index = global_id(); index < count[0]; index += global_size()) {
    const MatchRecord match = matches[index];
    pairs[index] = matched_points(keypoints, order->first_row + match.query, match.train);
    distances[index] = match.distance;
  }
}

// Leaves the group's sums in `totals`, for all of it. Left as a call, it has the address of
// `totals` baked in, and PoCL then moves the kernel's array but not this one.
__attribute__((always_inline)) DEVICE void share_sums(const float* values, int count,
                                                      LOCAL float* scratch, LOCAL float* totals) {
  const float total = group_sums(values, count, scratch);
  if (item_id() < count) totals[item_id()] = total;
  group_barrier();
}

// A group owns a site, and a work-item one node of its patch. One work-item moves the patch.
KERNEL track_sites(const GLOBAL PairParams* orders, const GLOBAL FitReport* guess,
                   const GLOBAL uchar* pixels, const GLOBAL OrbKeypoint* keypoints,
                   const GLOBAL uint* descriptors, const GLOBAL int* counts,
                   GLOBAL PointPair* results) {
  await_earlier_launches();
  LOCAL_STORAGE float scratch[kFirstSums * (kMaxGroupSize + 1)];
  LOCAL_STORAGE float totals[kFirstSums];
  LOCAL_STORAGE float greys[kPatchNodes];
  LOCAL_STORAGE int guide[1];
  LOCAL_STORAGE Site site;
  LOCAL_STORAGE Pattern pattern;
  LOCAL_STORAGE Progress progress;
  const int node = item_id();
  if (node == 0) {
    site = make_site(*orders, guess->map, keypoints, counts[kFirstImage], group_id());
    if (guess->status != kFitFound) site.is_seen = 0;
    guide[0] = kNoGuide;
  }
  group_barrier();

  if (site.is_seen) {
    greys[node] = node_grey(pixels, orders->first, site.first, footprint_of(site.first), node);
    for (int row = node; row < (site.row >= 0 ? counts[kSecondImage] : 0); row += kPatchNodes) {
      const int key = guide_key(site.second.origin, site.row, keypoints, descriptors, row);
      if (key < kNoGuide) atomic_min_int(&guide[0], key);
    }
  }
  group_barrier();
  const bool is_used = site.is_seen && is_inner_node(node);
  const Point terms = is_used ? node_terms(greys, node) : point(0.0f, 0.0f, 0.0f);
  float first_sums[kFirstSums];
  UNROLL for (int index = 0; index < kFirstSums; ++index) first_sums[index] = 0.0f;
  add_first_node(terms, first_sums);
  share_sums(first_sums, kFirstSums, scratch, totals);
  if (node == 0) {
    pattern = make_pattern(totals);
    site.second.origin = guided_start(site.second.origin, keypoints, guide[0]);
    site.is_seen = is_distinct(pattern);
    progress = start_sliding(site);
  }
  group_barrier();

  for (int turn = 0; turn < kMaxSlides; ++turn) {
    if (progress.is_done) break;
    float sums[kSecondSums];
    UNROLL for (int index = 0; index < kSecondSums; ++index) sums[index] = 0.0f;
    const NodeGrid patch = progress.patch;
    const float grey =
        is_used ? node_grey(pixels, orders->second, patch, footprint_of(patch), node) : 0.0f;
    add_second_node(terms, grey, sums);
    share_sums(sums, kSecondSums, scratch, totals);
    if (node == turn) progress = slide(pattern, totals, patch);
    group_barrier();
  }
  if (node == 0) results[group_id()] = site_result(orders->second, site, progress);
}

// One group keeps the tracked pairs, in order. `tally` gets their number, then that of the seen.
KERNEL keep_tracked(const GLOBAL PointPair* results, GLOBAL PointPair* pairs, GLOBAL int* tally) {
  await_earlier_launches();
  LOCAL_STORAGE int scratch[kMaxGroupSize];
  const int one_seen = 1 << 16;
  const int run = kSites / kMaxGroupSize;
  const GLOBAL PointPair* own = results + item_id() * run;
  int counts = 0;
  for (int index = 0; index < run; ++index) {
    counts += (own[index].x1 >= 0.0f ? 1 : 0) + (own[index].x1 != kSiteUnseen ? one_seen : 0);
  }
  int total = 0;
  int slot = group_exclusive_scan(counts, scratch, &total) % one_seen;
  for (int index = 0; index < run; ++index) {
    if (own[index].x1 >= 0.0f) pairs[slot++] = own[index];
  }
  if (item_id() < 2) tally[item_id()] = item_id() == 0 ? total % one_seen : total / one_seen;
}

// A work-item owns a pixel of each view.
KERNEL render_views(const GLOBAL ViewMatchParams* orders, const GLOBAL uchar* pixels,
                    GLOBAL uchar* views) {
  await_earlier_launches();
  for (int view = 0; view < kViews; ++view) {
    const TiltedViewParams order = orders->views[view];
    const NodeCell footprint = footprint_of(order.pixels);
    const int width = order.view.width;
    for (int index = global_id(); index < width * order.view.height; index += global_size()) {
      views[order.view.first_byte + index] =
          view_pixel(pixels, &order, footprint, index % width, index / width);
    }
  }
}

// A group owns a pair of views, whose matches start every `stride`, and keeps them in order.
KERNEL place_matches(const GLOBAL ViewMatchParams* order, const GLOBAL OrbKeypoint* keypoints,
                     int features, const GLOBAL MatchRecord* matches,
                     const GLOBAL int* match_counts, int stride, GLOBAL PointPair* points,
                     GLOBAL float* distances, GLOBAL int* counts) {
  await_earlier_launches();
  LOCAL_STORAGE int scratch[kMaxGroupSize];
  const int pair = group_id();
  int count = 0;
  for (int first = 0; first < match_counts[pair]; first += kMaxGroupSize) {
    const int index = min_int(first + item_id(), match_counts[pair] - 1);
    const MatchRecord match = matches[pair * stride + index];
    PointPair placed;
    const bool keep =
        place_match(order, pair, keypoints, features, match, &placed) && index == first + item_id();
    int kept = 0;
    const int slot = pair * stride + count + group_exclusive_scan(keep ? 1 : 0, scratch, &kept);
    if (keep) {
      points[slot] = placed;
      distances[slot] = match.distance;
    }
    count += kept;
  }
  if (item_id() == 0) counts[pair] = count;
}

// A work-item owns a pixel.
KERNEL warp_image(const GLOBAL WarpParams* orders, const GLOBAL uchar* pixels,
                  GLOBAL uchar* warped) {
  await_earlier_launches();
  const WarpParams order = *orders;
  for (int index = global_id(); index < order.width * order.height; index += global_size()) {
    warped[index] = warped_pixel(pixels, &order, index % order.width, index / order.width);
  }
}

END_SHARED_CODE
