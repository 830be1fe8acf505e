// Refinement against the images. A patch of the first image is shaped by the model, and slides over
// the second until they agree but for gain and bias (Lucas and Kanade 1981; the slopes are the
// first patch's, as in Baker and Matthews 2004). A back end supplies the sums over its nodes.
#pragma once

#include "features/orb/kernels/layout.h"
#include "registration/kernels/sampling.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kPatchSide, 16);  // The outermost nodes serve only for slopes.
INT_CONSTANT(kPatchNodes, kPatchSide* kPatchSide);
INT_CONSTANT(kInnerNodes, (kPatchSide - 2) * (kPatchSide - 2));
INT_CONSTANT(kMaxSlides, 5);

// Keypoints are where the detail is, and a grid holds the model's far corners in place.
INT_CONSTANT(kKeypointSites, 368);
INT_CONSTANT(kGridSide, 20);
INT_CONSTANT(kSites, kKeypointSites + kGridSide * kGridSide);

// The guided re-match takes the nearest descriptor this close to where the model points.
CONSTANT float kGuideRadius = 12.0f;
INT_CONSTANT(kMaxGuideBits, 48);
INT_CONSTANT(kGuideRowBits, 16);
INT_CONSTANT(kNoGuide, (kMaxGuideBits + 1) << kGuideRowBits);

CONSTANT float kGridStep = 1.3f;  // Pixels between a grid patch's nodes.
CONSTANT float kOrbPatchSize = 31.0f;
CONSTANT float kMidGrey = 128.0f;  // Taken off, which keeps the sums of squares small.
CONSTANT float kMinCorrelation = 0.75f;
// These three are in nodes.
CONSTANT float kSettledSlide = 0.02f;
CONSTANT float kMaxLastSlide = 0.2f;
CONSTANT float kMaxUncertainty = 0.12f;

// The second image's features come first, so that a frame can be described alone.
typedef struct {
  PackedImage first, second;
  int first_row;     // Of the first image's features.
  float coarseness;  // Enlarges the patches, which then reach farther.
} PairParams;
ASSERT_SIZE(PairParams, 32);

enum { kSecondImage, kFirstImage };

// What became of a site, which an untracked pair holds in x1.
CONSTANT float kSiteUnseen = -1.0f;
CONSTANT float kSiteLost = -2.0f;

typedef struct {
  NodeGrid first, second;  // Their origins are the patches' centres.
  int row;                 // Of its keypoint, or -1.
  int is_seen;             // Whether both images hold the patch.
} Site;

DEVICE bool holds_patch(PackedImage image, NodeGrid patch) {
  const float half_side = 0.5f * (float)kPatchSide;
  return is_inside(image, patch.origin,
                   place_at(half_side * (fabsf(patch.across.x) + fabsf(patch.down.x)),
                            half_side * (fabsf(patch.across.y) + fabsf(patch.down.y))));
}

// Nodes lie `step` pixels apart in whichever image shows less detail along each direction, and
// farther in the other.
DEVICE void shape_patches(PlaneMap map, Location centre, float step, Site* site) {
  const Point landed = mapped(map, centre);
  const Point x = scaled(minus(map.x, scaled(map.w, landed.x)), landed.z);
  const Point y = scaled(minus(map.y, scaled(map.w, landed.y)), landed.z);
  const NodeGrid jacobian = {{0.0f, 0.0f}, {x.x, y.x}, {x.y, y.y}};
  const float xx = square(x.x) + square(y.x);
  const float xy = x.x * x.y + y.x * y.y;
  const float yy = square(x.y) + square(y.y);
  const float gap = sqrtf(square(xx - yy) + 4.0f * square(xy)) + 1e-6f;
  const float most = 0.5f * (xx + yy + gap);
  const float shortest = step * fmaxf(rsqrtf(most), 1.0f);
  const float stretch = (step * fmaxf(rsqrtf(fmaxf(most - gap, 1e-6f)), 1.0f) - shortest) / gap;
  const NodeGrid first = {centre,
                          {shortest + stretch * (most - xx), -stretch * xy},
                          {-stretch * xy, shortest + stretch * (most - yy)}};
  const NodeGrid second = {{landed.x, landed.y},
                           node_of(jacobian, first.across.x, first.across.y),
                           node_of(jacobian, first.down.x, first.down.y)};
  site->first = first;
  site->second = second;
  // Beyond the horizon the map mirrors.
  site->is_seen = x.x * y.y > x.y * y.x;
}

DEVICE Site make_site(PairParams order, PlaneMap map, const GLOBAL OrbKeypoint* keypoints,
                      int count, int index) {
  const int cell = index - kKeypointSites;
  const int cell_row = cell / kGridSide;
  Location centre =
      place_at(((float)(cell % kGridSide) + 0.5f) * (float)order.first.width / (float)kGridSide,
               ((float)cell_row + 0.5f) * (float)order.first.height / (float)kGridSide);
  float step = kGridStep;
  int row = -1;
  if (index < min_int(count, kKeypointSites)) {
    row = order.first_row + index * max_int(count, kKeypointSites) / kKeypointSites;
    centre = place_at(keypoints[row].x, keypoints[row].y);
    step = sqrtf(keypoints[row].size / kOrbPatchSize);
  }
  Site site;
  shape_patches(map, centre, step * order.coarseness, &site);
  site.row = row;
  site.is_seen = site.is_seen && (cell >= 0 || row >= 0) && holds_patch(order.first, site.first) &&
                 holds_patch(order.second, site.second);
  return site;
}

// The least key is the best of the second image's keypoints for the site.
DEVICE int guide_key(Location expected, int own_row, const GLOBAL OrbKeypoint* keypoints,
                     const GLOBAL uint* descriptors, int row) {
  if (square(keypoints[row].x - expected.x) + square(keypoints[row].y - expected.y) >
      square(kGuideRadius)) {
    return kNoGuide;
  }
  int bits = 0;
  for (int word = 0; word < kOrbWords; ++word) {
    bits +=
        count_bits(descriptors[row * kOrbWords + word] ^ descriptors[own_row * kOrbWords + word]);
  }
  return bits << kGuideRowBits | row;
}

DEVICE Location guided_start(Location expected, const GLOBAL OrbKeypoint* keypoints, int key) {
  if (key >= kNoGuide) return expected;
  const int row = key & ((1 << kGuideRowBits) - 1);
  return place_at(keypoints[row].x, keypoints[row].y);
}

DEVICE float node_grey(const GLOBAL uchar* pixels, PackedImage image, NodeGrid patch,
                       NodeCell footprint, int node) {
  const float middle = 0.5f * (float)(kPatchSide - 1);
  const int row = node / kPatchSide;
  const Location at = node_of(patch, (float)(node % kPatchSide) - middle, (float)row - middle);
  return mean_grey(pixels, image, footprint, at) - kMidGrey;
}

DEVICE bool is_inner_node(int node) {
  return node % kPatchSide > 0 && node % kPatchSide < kPatchSide - 1 && node > kPatchSide &&
         node < kPatchNodes - kPatchSide;
}

// An inner node's slopes and grey.
DEVICE Point node_terms(const LOCAL float* greys, int node) {
  return point(0.5f * (greys[node + 1] - greys[node - 1]),
               0.5f * (greys[node + kPatchSide] - greys[node - kPatchSide]), greys[node]);
}

// Sums over the inner nodes. A is the first patch, with slopes U and V, and B is the second.
enum { kSumU, kSumV, kSumA, kSumUU, kSumUV, kSumVV, kSumUA, kSumVA, kSumAA, kFirstSums };
enum { kSumUB, kSumVB, kSumAB, kSumB, kSumBB, kSecondSums };

DEVICE void add_first_node(Point terms, float* sums) {
  sums[kSumU] += terms.x;
  sums[kSumV] += terms.y;
  sums[kSumA] += terms.z;
  sums[kSumUU] += terms.x * terms.x;
  sums[kSumUV] += terms.x * terms.y;
  sums[kSumVV] += terms.y * terms.y;
  sums[kSumUA] += terms.x * terms.z;
  sums[kSumVA] += terms.y * terms.z;
  sums[kSumAA] += terms.z * terms.z;
}

DEVICE void add_second_node(Point terms, float grey, float* sums) {
  sums[kSumUB] += terms.x * grey;
  sums[kSumVB] += terms.y * grey;
  sums[kSumAB] += terms.z * grey;
  sums[kSumB] += grey;
  sums[kSumBB] += grey * grey;
}

// The first patch, with what gain and bias can explain taken out of its slopes.
typedef struct {
  Point mean;
  float energy;
  Location along_grey;
  float uu, uv, vv;
  float weakest;  // The least eigenvalue of those three.
} Pattern;

DEVICE Pattern make_pattern(const LOCAL float* sums) {
  Pattern pattern;
  pattern.mean = scaled(point(sums[kSumU], sums[kSumV], sums[kSumA]), 1.0f / (float)kInnerNodes);
  pattern.energy = fmaxf(sums[kSumAA] - pattern.mean.z * sums[kSumA], 1.0f);
  const float ua = sums[kSumUA] - pattern.mean.x * sums[kSumA];
  const float va = sums[kSumVA] - pattern.mean.y * sums[kSumA];
  pattern.along_grey = place_at(ua / pattern.energy, va / pattern.energy);
  pattern.uu = sums[kSumUU] - pattern.mean.x * sums[kSumU] - pattern.along_grey.x * ua;
  pattern.uv = sums[kSumUV] - pattern.mean.x * sums[kSumV] - pattern.along_grey.x * va;
  pattern.vv = sums[kSumVV] - pattern.mean.y * sums[kSumV] - pattern.along_grey.y * va;
  pattern.weakest = 0.5f * (pattern.uu + pattern.vv -
                            sqrtf(square(pattern.uu - pattern.vv) + 4.0f * square(pattern.uv)));
  return pattern;
}

// A blank patch, or a straight edge, fixes no point.
DEVICE bool is_distinct(Pattern pattern) {
  return pattern.weakest > fmaxf(0.03f * (pattern.uu + pattern.vv), 0.25f * (float)kInnerNodes);
}

typedef struct {
  NodeGrid patch;  // In the second image.
  int is_done;
  int is_found;
} Progress;

DEVICE Progress start_sliding(Site site) {
  const Progress start = {site.second, !site.is_seen, 0};
  return start;
}

// One Gauss-Newton step, which moves the second patch.
DEVICE Progress slide(Pattern pattern, const LOCAL float* sums, NodeGrid patch) {
  const float ab = sums[kSumAB] - pattern.mean.z * sums[kSumB];
  const float bb = sums[kSumBB] - square(sums[kSumB]) / (float)kInnerNodes;
  const float ub = sums[kSumUB] - pattern.mean.x * sums[kSumB] - pattern.along_grey.x * ab;
  const float vb = sums[kSumVB] - pattern.mean.y * sums[kSumB] - pattern.along_grey.y * ab;
  const float gain = ab / pattern.energy;
  const float correlation = ab * rsqrtf(pattern.energy * fmaxf(bb, 1.0f));
  Progress progress = {patch, 1, 0};
  if (correlation < 0.1f) return progress;

  const float share = 1.0f / (gain * (pattern.uu * pattern.vv - square(pattern.uv)));
  const float u = (pattern.uv * vb - pattern.vv * ub) * share;
  const float v = (pattern.uv * ub - pattern.uu * vb) * share;
  const float length = sqrtf(square(u) + square(v));
  // The slopes say nothing of what lies more than a node or so away.
  const float trusted = 1.5f / fmaxf(length, 1.5f);
  progress.patch.origin = node_of(patch, u * trusted, v * trusted);
  const float noise = (bb - gain * ab) / (square(gain) * (float)kInnerNodes);
  progress.is_done = length < kSettledSlide;
  progress.is_found = correlation > kMinCorrelation && length < kMaxLastSlide &&
                      noise < square(kMaxUncertainty) * pattern.weakest;
  return progress;
}

DEVICE PointPair site_result(PackedImage second, Site site, Progress progress) {
  PointPair pair = {site.first.origin.x, site.first.origin.y, progress.patch.origin.x,
                    progress.patch.origin.y};
  if (!progress.is_found || !holds_patch(second, progress.patch)) pair.x1 = kSiteLost;
  if (!site.is_seen) pair.x1 = kSiteUnseen;
  return pair;
}

DEVICE PointPair matched_points(const GLOBAL OrbKeypoint* keypoints, int first_row,
                                int second_row) {
  const PointPair pair = {keypoints[first_row].x, keypoints[first_row].y, keypoints[second_row].x,
                          keypoints[second_row].y};
  return pair;
}

END_SHARED_CODE
