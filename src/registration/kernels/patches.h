// Direct refinement of a model. Pairs of patches are chosen and shaped by the model, and then
// aligned by imgproc's Lucas-Kanade steps. Their centres become sub-pixel matches for a new fit.
#pragma once

#include "features/orb/kernels/layout.h"
#include "imgproc/kernels/patch_alignment.h"
#include "robust/kernels/model.h"

BEGIN_SHARED_CODE

// Some patches lie on keypoints, where the detail is. The rest lie on a grid, which constrains the
// model at the image's far corners.
INT_CONSTANT(kKeypointPatches, 368);
INT_CONSTANT(kGridSide, 20);
INT_CONSTANT(kPatchCount, kKeypointPatches + kGridSide * kGridSide);

// Guided matching starts a patch at the most similar keypoint within this many pixels of where the
// model maps it.
CONSTANT float kGuidedMatchRadius = 12.0f;
INT_CONSTANT(kMaxGuidedDistance, 48);  // The Hamming distance, in bits.
// A guided match's key is its distance above this many bits of its keypoint's row.
INT_CONSTANT(kKeyRowBits, 16);
INT_CONSTANT(kNoGuidedMatch, (kMaxGuidedDistance + 1) << kKeyRowBits);

CONSTANT float kGridStep = 1.3f;       // The pixels between the samples of a patch on the grid.
CONSTANT float kOrbPatchSize = 31.0f;  // The keypoint size whose patch has samples 1 pixel apart.

// The second image's features come first, so that a frame can be described alone.
typedef struct {
  PackedImage first, second;
  int first_row;  // The first row of the first image's features.
} PairParams;
ASSERT_SIZE(PairParams, 28);

enum { kSecondImage, kFirstImage };

// A pair that was not tracked holds one of these in x1. An untrackable patch is outside an image or
// has too little texture, and a lost one failed to align.
CONSTANT float kPatchUntrackable = -1.0f;
CONSTANT float kPatchLost = -2.0f;

typedef struct {
  SampleGrid first, second;  // Their origins are the patches' centres.
  int row;                   // The row of its keypoint, or -1 if it has none.
  int is_usable;  // Whether both images contain the patch and, once that is tested, it has texture.
} PatchPair;

// Returns the mapped point as (x, y, 1 / w).
DEVICE Point mapped(PlanarTransform map, ImagePoint from) {
  const PointPair pair = {from.x, from.y, 0.0f, 0.0f};
  return transfer_point(map, pair);
}

// Shapes both patches by the map's Jacobian at `centre`. Along each principal direction, samples
// lie `step` pixels apart in whichever image shows less detail, and farther apart in the other.
DEVICE void shape_patches(PlanarTransform map, ImagePoint centre, float step, PatchPair* patches) {
  const Point projected = mapped(map, centre);
  const Point x = scaled(minus(map.x, scaled(map.w, projected.x)), projected.z);
  const Point y = scaled(minus(map.y, scaled(map.w, projected.y)), projected.z);
  const SampleGrid jacobian = {{0.0f, 0.0f}, {x.x, y.x}, {x.y, y.y}};
  const float xx = square(x.x) + square(y.x);
  const float xy = x.x * x.y + y.x * y.y;
  const float yy = square(x.y) + square(y.y);
  const float gap = sqrtf(square(xx - yy) + 4.0f * square(xy)) + 1e-6f;
  const float largest = 0.5f * (xx + yy + gap);
  const float shortest = step * fmaxf(rsqrtf(largest), 1.0f);
  const float stretch = (step * fmaxf(rsqrtf(fmaxf(largest - gap, 1e-6f)), 1.0f) - shortest) / gap;
  const SampleGrid first = {centre,
                            {shortest + stretch * (largest - xx), -stretch * xy},
                            {-stretch * xy, shortest + stretch * (largest - yy)}};
  const SampleGrid second = {{projected.x, projected.y},
                             grid_point(jacobian, first.across.x, first.across.y),
                             grid_point(jacobian, first.down.x, first.down.y)};
  patches->first = first;
  patches->second = second;
  // Beyond the horizon the Jacobian's determinant is negative.
  patches->is_usable = x.x * y.y > x.y * y.x;
}

DEVICE PatchPair make_patch_pair(PairParams params, PlanarTransform map,
                                 const GLOBAL OrbKeypoint* keypoints, int count, int index) {
  const int cell = index - kKeypointPatches;
  const int cell_row = cell / kGridSide;
  ImagePoint centre =
      image_point(((float)(cell % kGridSide) + 0.5f) * (float)params.first.width / (float)kGridSide,
                  ((float)cell_row + 0.5f) * (float)params.first.height / (float)kGridSide);
  float step = kGridStep;
  int row = -1;
  if (index < min_int(count, kKeypointPatches)) {
    row = params.first_row + index * max_int(count, kKeypointPatches) / kKeypointPatches;
    centre = image_point(keypoints[row].x, keypoints[row].y);
    step = sqrtf(keypoints[row].size / kOrbPatchSize);
  }
  PatchPair patches;
  shape_patches(map, centre, step, &patches);
  patches.row = row;
  patches.is_usable = patches.is_usable && (cell >= 0 || row >= 0) &&
                      contains_patch(params.first, patches.first) &&
                      contains_patch(params.second, patches.second);
  return patches;
}

// The best guided match among the second image's keypoints is the one with the smallest key.
DEVICE int guided_match_key(ImagePoint expected, int own_row, const GLOBAL OrbKeypoint* keypoints,
                            const GLOBAL uint* descriptors, int row) {
  if (square(keypoints[row].x - expected.x) + square(keypoints[row].y - expected.y) >
      square(kGuidedMatchRadius)) {
    return kNoGuidedMatch;
  }
  int bits = 0;
  for (int word = 0; word < kOrbWords; ++word) {
    bits +=
        count_bits(descriptors[row * kOrbWords + word] ^ descriptors[own_row * kOrbWords + word]);
  }
  return bits << kKeyRowBits | row;
}

DEVICE ImagePoint guided_start(ImagePoint expected, const GLOBAL OrbKeypoint* keypoints, int key) {
  if (key >= kNoGuidedMatch) return expected;
  const int row = key & ((1 << kKeyRowBits) - 1);
  return image_point(keypoints[row].x, keypoints[row].y);
}

DEVICE PatchAlignment start_alignment(PatchPair patches) {
  const PatchAlignment start = {patches.second, !patches.is_usable, 0};
  return start;
}

DEVICE PointPair tracked_points(PackedImage second, PatchPair patches, PatchAlignment alignment) {
  PointPair pair = {patches.first.origin.x, patches.first.origin.y, alignment.patch.origin.x,
                    alignment.patch.origin.y};
  if (!alignment.is_found || !contains_patch(second, alignment.patch)) pair.x1 = kPatchLost;
  if (!patches.is_usable) pair.x1 = kPatchUntrackable;
  return pair;
}

DEVICE PointPair matched_points(const GLOBAL OrbKeypoint* keypoints, int first_row,
                                int second_row) {
  const PointPair pair = {keypoints[first_row].x, keypoints[first_row].y, keypoints[second_row].x,
                          keypoints[second_row].y};
  return pair;
}

END_SHARED_CODE
