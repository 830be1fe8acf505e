// Sub-pixel alignment of a square patch by translation, invariant to gain and bias (Lucas and
// Kanade 1981). It is inverse compositional (Baker and Matthews 2004): the gradients are the
// template's. Each patch is read on a SampleGrid of its own, so the two may differ by any affine
// map.
//
// A back end sums the terms over the samples. It calls make_template_model once, and then
// lucas_kanade_step with new sums of the target until `is_done`, at most kMaxAlignmentSteps times.
#pragma once

#include "imgproc/kernels/sampling.h"
#include "runtime/dialect/geometry.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kPatchSide, 16);  // In samples. The outermost ones serve only for gradients.
INT_CONSTANT(kPatchSamples, kPatchSide* kPatchSide);
INT_CONSTANT(kInnerSamples, (kPatchSide - 2) * (kPatchSide - 2));
INT_CONSTANT(kMaxAlignmentSteps, 5);

// Subtracted from every sample, which keeps the sums of squares small.
CONSTANT float kMidGrey = 128.0f;
// A found patch has a zero-mean normalised cross-correlation (ZNCC) above this.
CONSTANT float kMinCorrelation = 0.75f;
// The iteration stops at a step shorter than this, in samples.
CONSTANT float kPatchConvergedStep = 0.02f;
// A found patch's last step is shorter than this, in samples.
CONSTANT float kMaxFinalPatchStep = 0.2f;
// A found patch's standard error along its weakest direction is below this, in samples.
CONSTANT float kMaxUncertainty = 0.12f;

// A patch's origin is its centre.
DEVICE bool contains_patch(PackedImage image, SampleGrid patch) {
  const float half_side = 0.5f * (float)kPatchSide;
  return is_inside(image, patch.origin,
                   image_point(half_side * (fabsf(patch.across.x) + fabsf(patch.down.x)),
                               half_side * (fabsf(patch.across.y) + fabsf(patch.down.y))));
}

// The grey level of one sample, counted row by row, less kMidGrey.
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

// Returns an inner sample's gradient, by central differences, and its grey level.
DEVICE Point template_sample_terms(const LOCAL float* greys, int sample) {
  return point(0.5f * (greys[sample + 1] - greys[sample - 1]),
               0.5f * (greys[sample + kPatchSide] - greys[sample - kPatchSide]), greys[sample]);
}

// Sums over the inner samples. A is the template, with gradients U and V, and B is the target.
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

// The template's part of the normal equations, with gain and bias projected out of its gradients.
typedef struct {
  Point mean;                // The means of U, V and A.
  float energy;              // The sum of (A - mean)^2, and at least 1.
  ImagePoint gain_coupling;  // The regression coefficients of U and V on A.
  float uu, uv, vv;          // The structure tensor of what remains of the gradients.
  float min_eigenvalue;      // The smaller eigenvalue of that tensor.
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

// The Shi-Tomasi test, which rejects a flat patch or a straight edge (the aperture problem).
DEVICE bool is_trackable(TemplateModel model) {
  return model.min_eigenvalue > fmaxf(0.03f * (model.uu + model.vv), 0.25f * (float)kInnerSamples);
}

typedef struct {
  SampleGrid patch;  // The patch's grid in the target image.
  int is_done;
  int is_found;
} PatchAlignment;

// One Gauss-Newton step, which moves the patch in the target. `sums` holds the kTargetSums.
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
  // The linearisation holds for about one sample, so a step is limited to 1.5 samples.
  const float damping = 1.5f / fmaxf(length, 1.5f);
  alignment.patch.origin = grid_point(patch, u * damping, v * damping);
  const float noise = (bb - gain * ab) / (square(gain) * (float)kInnerSamples);
  alignment.is_done = length < kPatchConvergedStep;
  alignment.is_found = correlation > kMinCorrelation && length < kMaxFinalPatchStep &&
                       noise < square(kMaxUncertainty) * model.min_eigenvalue;
  return alignment;
}

END_SHARED_CODE
