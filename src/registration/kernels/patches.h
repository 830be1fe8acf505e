// Refinement against the images. A patch of the first image is shaped by the model, and slides over
// the second until they agree but for gain and bias (Lucas and Kanade 1981; the slopes are the
// first patch's, as in Baker and Matthews 2004). A back end supplies the sums over its nodes.
#pragma once

#include "features/orb/kernels/layout.h"
#include "registration/kernels/sampling.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kPatchSide, 16);  // The outermost nodes serve only for slopes.
INT_CONSTANT(kPatchSamples, kPatchSide* kPatchSide);
INT_CONSTANT(kInnerSamples, (kPatchSide - 2) * (kPatchSide - 2));
INT_CONSTANT(kMaxAlignmentSteps, 5);

// Keypoints are where the detail is, and a grid holds the model's far corners in place.
INT_CONSTANT(kKeypointPatches, 368);
INT_CONSTANT(kGridSide, 20);
INT_CONSTANT(kPatchCount, kKeypointPatches + kGridSide * kGridSide);

// The guided re-match takes the nearest descriptor this close to where the model points.
CONSTANT float kGuidedMatchRadius = 12.0f;
INT_CONSTANT(kMaxGuidedDistance, 48);
INT_CONSTANT(kKeyRowBits, 16);
INT_CONSTANT(kNoGuidedMatch, (kMaxGuidedDistance + 1) << kKeyRowBits);

CONSTANT float kGridStep = 1.3f;  // Pixels between a grid patch's nodes.
CONSTANT float kOrbPatchSize = 31.0f;
CONSTANT float kMidGrey = 128.0f;  // Taken off, which keeps the sums of squares small.
CONSTANT float kMinCorrelation = 0.75f;
// These three are in nodes.
CONSTANT float kConvergedStep = 0.02f;
CONSTANT float kMaxFinalStep = 0.2f;
CONSTANT float kMaxUncertainty = 0.12f;

// The second image's features come first, so that a frame can be described alone.
typedef struct {
  PackedImage first, second;
  int first_row;      // Of the first image's features.
  float patch_scale;  // Enlarges the patches, which then reach farther.
} PairParams;
ASSERT_SIZE(PairParams, 32);

enum { kSecondImage, kFirstImage };

// What became of a site, which an untracked pair holds in x1.
CONSTANT float kPatchUntrackable = -1.0f;
CONSTANT float kPatchLost = -2.0f;

typedef struct {
  SampleGrid first, second;  // Their origins are the patches' centres.
  int row;                   // Of its keypoint, or -1.
  int is_usable;             // Whether both images hold the patch.
} PatchPair;

DEVICE bool contains_patch(PackedImage image, SampleGrid patch) {
  const float half_side = 0.5f * (float)kPatchSide;
  return is_inside(image, patch.origin,
                   image_point(half_side * (fabsf(patch.across.x) + fabsf(patch.down.x)),
                               half_side * (fabsf(patch.across.y) + fabsf(patch.down.y))));
}

// Nodes lie `step` pixels apart in whichever image shows less detail along each direction, and
// farther in the other.
DEVICE void shape_patches(PlaneMap map, ImagePoint centre, float step, PatchPair* patches) {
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
  // Beyond the horizon the map mirrors.
  patches->is_usable = x.x * y.y > x.y * y.x;
}

DEVICE PatchPair make_patch_pair(PairParams params, PlaneMap map,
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
  shape_patches(map, centre, step * params.patch_scale, &patches);
  patches.row = row;
  patches.is_usable = patches.is_usable && (cell >= 0 || row >= 0) &&
                      contains_patch(params.first, patches.first) &&
                      contains_patch(params.second, patches.second);
  return patches;
}

// The least key is the best of the second image's keypoints for the site.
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

DEVICE float patch_grey(const GLOBAL uchar* pixels, PackedImage image, SampleGrid patch,
                        SampleFootprint footprint, int sample) {
  const float middle = 0.5f * (float)(kPatchSide - 1);
  const int row = sample / kPatchSide;
  const ImagePoint at =
      grid_point(patch, (float)(sample % kPatchSide) - middle, (float)row - middle);
  return sample_box_filtered(pixels, image, footprint, at) - kMidGrey;
}

DEVICE bool is_inner_sample(int sample) {
  return sample % kPatchSide > 0 && sample % kPatchSide < kPatchSide - 1 && sample > kPatchSide &&
         sample < kPatchSamples - kPatchSide;
}

// An inner node's slopes and grey.
DEVICE Point template_terms(const LOCAL float* greys, int sample) {
  return point(0.5f * (greys[sample + 1] - greys[sample - 1]),
               0.5f * (greys[sample + kPatchSide] - greys[sample - kPatchSide]), greys[sample]);
}

// Sums over the inner nodes. A is the first patch, with slopes U and V, and B is the second.
enum { kSumU, kSumV, kSumA, kSumUU, kSumUV, kSumVV, kSumUA, kSumVA, kSumAA, kTemplateSums };
enum { kSumUB, kSumVB, kSumAB, kSumB, kSumBB, kTargetSums };

DEVICE void add_template_sample(Point terms, float* sums) {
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

DEVICE void add_target_sample(Point terms, float grey, float* sums) {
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
  ImagePoint gain_coupling;
  float uu, uv, vv;
  float min_eigenvalue;  // The least eigenvalue of those three.
} TemplateModel;

DEVICE TemplateModel make_template_model(const LOCAL float* sums) {
  TemplateModel model;
  model.mean = scaled(point(sums[kSumU], sums[kSumV], sums[kSumA]), 1.0f / (float)kInnerSamples);
  model.energy = fmaxf(sums[kSumAA] - model.mean.z * sums[kSumA], 1.0f);
  const float ua = sums[kSumUA] - model.mean.x * sums[kSumA];
  const float va = sums[kSumVA] - model.mean.y * sums[kSumA];
  model.gain_coupling = image_point(ua / model.energy, va / model.energy);
  model.uu = sums[kSumUU] - model.mean.x * sums[kSumU] - model.gain_coupling.x * ua;
  model.uv = sums[kSumUV] - model.mean.x * sums[kSumV] - model.gain_coupling.x * va;
  model.vv = sums[kSumVV] - model.mean.y * sums[kSumV] - model.gain_coupling.y * va;
  model.min_eigenvalue =
      0.5f * (model.uu + model.vv - sqrtf(square(model.uu - model.vv) + 4.0f * square(model.uv)));
  return model;
}

// A blank patch, or a straight edge, fixes no point.
DEVICE bool is_trackable(TemplateModel model) {
  return model.min_eigenvalue > fmaxf(0.03f * (model.uu + model.vv), 0.25f * (float)kInnerSamples);
}

typedef struct {
  SampleGrid patch;  // In the second image.
  int is_done;
  int is_found;
} PatchAlignment;

DEVICE PatchAlignment start_alignment(PatchPair patches) {
  const PatchAlignment start = {patches.second, !patches.is_usable, 0};
  return start;
}

// One Gauss-Newton step, which moves the second patch.
DEVICE PatchAlignment lucas_kanade_step(TemplateModel model, const LOCAL float* sums,
                                        SampleGrid patch) {
  const float ab = sums[kSumAB] - model.mean.z * sums[kSumB];
  const float bb = sums[kSumBB] - square(sums[kSumB]) / (float)kInnerSamples;
  const float ub = sums[kSumUB] - model.mean.x * sums[kSumB] - model.gain_coupling.x * ab;
  const float vb = sums[kSumVB] - model.mean.y * sums[kSumB] - model.gain_coupling.y * ab;
  const float gain = ab / model.energy;
  const float correlation = ab * rsqrtf(model.energy * fmaxf(bb, 1.0f));
  PatchAlignment alignment = {patch, 1, 0};
  if (correlation < 0.1f) return alignment;

  const float inverse_scale = 1.0f / (gain * (model.uu * model.vv - square(model.uv)));
  const float u = (model.uv * vb - model.vv * ub) * inverse_scale;
  const float v = (model.uv * ub - model.uu * vb) * inverse_scale;
  const float length = sqrtf(square(u) + square(v));
  // The slopes say nothing of what lies more than a node or so away.
  const float damping = 1.5f / fmaxf(length, 1.5f);
  alignment.patch.origin = grid_point(patch, u * damping, v * damping);
  const float noise = (bb - gain * ab) / (square(gain) * (float)kInnerSamples);
  alignment.is_done = length < kConvergedStep;
  alignment.is_found = correlation > kMinCorrelation && length < kMaxFinalStep &&
                       noise < square(kMaxUncertainty) * model.min_eigenvalue;
  return alignment;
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
