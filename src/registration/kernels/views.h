// Which tilted views are matched, and where their matches lie in the images.
#pragma once

#include "features/orb/kernels/layout.h"
#include "imgproc/kernels/warp.h"
#include "match/kernels/nearest.h"
#include "robust/kernels/model.h"

BEGIN_SHARED_CODE

// The first image's views come first, and each image's first view is the image itself.
INT_CONSTANT(kViewsPerImage, 19);
INT_CONSTANT(kViews, 2 * kViewsPerImage);
// Each view is matched with the other image's untilted view.
INT_CONSTANT(kViewPairs, kViews - 1);

DEVICE int first_view_of(int pair) { return pair < kViewsPerImage ? pair : 0; }
DEVICE int second_view_of(int pair) { return max_int(pair + 1, kViewsPerImage); }

typedef struct {
  AffineWarpParams views[kViews];
  // It divides the second image's points, so that a fit's threshold holds in the pixels of its
  // views.
  float downscale;
} ViewMatchParams;
ASSERT_SIZE(ViewMatchParams, 1828);

// Returns whether both points are in their images. Each view has `features` rows of keypoints.
DEVICE bool unwarp_match(const GLOBAL ViewMatchParams* params, int pair,
                         const GLOBAL OrbKeypoint* keypoints, int features, MatchRecord match,
                         PointPair* unwarped) {
  const AffineWarpParams first = params->views[first_view_of(pair)];
  const AffineWarpParams second = params->views[second_view_of(pair)];
  const OrbKeypoint query = keypoints[first_view_of(pair) * features + match.query];
  const OrbKeypoint train = keypoints[second_view_of(pair) * features + match.train];
  const ImagePoint from = grid_point(first.grid, query.x, query.y);
  const ImagePoint to = grid_point(second.grid, train.x, train.y);
  const PointPair points = {from.x, from.y, to.x / params->downscale, to.y / params->downscale};
  *unwarped = points;
  const ImagePoint no_margin = image_point(0.0f, 0.0f);
  return is_inside(first.source, from, no_margin) && is_inside(second.source, to, no_margin);
}

END_SHARED_CODE
