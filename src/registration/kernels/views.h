// Which tilted views are matched, and where their matches lie in the images.
#pragma once

#include "features/orb/kernels/layout.h"
#include "match/kernels/nearest.h"
#include "registration/kernels/sampling.h"

BEGIN_SHARED_CODE

// The first image's views come first, and each image's first view is the image itself.
INT_CONSTANT(kViewsOfEach, 19);
INT_CONSTANT(kViews, 2 * kViewsOfEach);
// Each view is matched with the other image.
INT_CONSTANT(kViewPairs, kViews - 1);

DEVICE int first_view_of(int pair) { return pair < kViewsOfEach ? pair : 0; }
DEVICE int second_view_of(int pair) { return max_int(pair + 1, kViewsOfEach); }

typedef struct {
  TiltedViewParams views[kViews];
  float shrinkage;  // Of the second image's points, so that a fit's threshold holds in its views.
} ViewMatchParams;
ASSERT_SIZE(ViewMatchParams, 1828);

// Returns whether both points are in their images. Each view has `features` rows of keypoints.
DEVICE bool place_match(const GLOBAL ViewMatchParams* order, int pair,
                        const GLOBAL OrbKeypoint* keypoints, int features, MatchRecord match,
                        PointPair* placed) {
  const TiltedViewParams first = order->views[first_view_of(pair)];
  const TiltedViewParams second = order->views[second_view_of(pair)];
  const OrbKeypoint query = keypoints[first_view_of(pair) * features + match.query];
  const OrbKeypoint train = keypoints[second_view_of(pair) * features + match.train];
  const Location from = node_of(first.pixels, query.x, query.y);
  const Location to = node_of(second.pixels, train.x, train.y);
  const PointPair points = {from.x, from.y, to.x / order->shrinkage, to.y / order->shrinkage};
  *placed = points;
  const Location no_margin = place_at(0.0f, 0.0f);
  return is_inside(first.source, from, no_margin) && is_inside(second.source, to, no_margin);
}

END_SHARED_CODE
