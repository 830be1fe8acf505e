// Coarse-to-fine ICP as a state machine, which the kernels and the CPU back end both drive. Start
// with first_search(). Then sum over the pixels of level_of(), which is one pass, give the sums to
// advance_search(), and repeat until the stage is kStageDone.
#pragma once

#include "rgbd/kernels/depth.h"
#include "tracking/kernels/solver.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kMaxLevels, 5);

// One level of the pyramid, and how ICP treats it. setup.cpp has the values.
typedef struct {
  Pinhole camera;
  int offset;                   // The index of its first pixel in the pyramid.
  float max_spread;             // Depths that differ by this share of the least are not averaged.
  float max_depth_gap;          // In metres. A pair's depths differ by at most this plus the noise.
  float min_normal_cosine;      // A pair is rejected if its normals' cosine is smaller.
  float huber_delta;            // In metres. The Huber loss turns linear at this plus the noise.
  float convergence_threshold;  // A smaller step, in metres and radians, ends the level.
  int max_iterations;
  int next_stage;  // The next finer level that has iterations, or else the fit check.
} IcpLevelParams;
ASSERT_SIZE(IcpLevelParams, 64);

// What the host decides for one frame.
typedef struct {
  Rigid guess;  // The initial model_from_camera.
  Pinhole model_camera;
  int model_offset;                   // The index of the model's first pixel in its buffer.
  IcpLevelParams levels[kMaxLevels];  // Finest first.
  int level_count;
  int first_stage;
  // The level of the degeneracy check. It is coarse because noisy normals make a plane look
  // constrained.
  int degeneracy_level;
  DepthFormat depth;
  int frame_width;
  int ratio;     // The factor by which the frame is downsampled to the finest level.
  int is_first;  // With no model yet, any frame that has readings is accepted.
  // The rolling shutter's readout time as a share of the time since the model's pose. See
  // slam/frontend/rolling_shutter.hpp.
  float readout_share;
  Twist mean_motion;  // The camera's recent mean motion over that time, which has skewed the model.
  // The photometric reference is the keyframe whose colour the frame's is compared with.
  int has_reference;
  Rigid reference_from_model;
  Twist reference_readout;   // Its camera's motion between its first row and its last.
  float photometric_weight;  // Relative to the point-to-plane term. At 0, colour is only checked.
  // How long after the depth the colour was taken, as a share of the time since the model's pose.
  float color_delay;
  // A fit is unverified, and is not fused, if it is this far from the guess in metres and radians,
  float max_correction;
  // or if under this share of the readings that project onto the model are paired.
  float min_sure_share;
  float noise_scale;  // The sensor's noise, as a multiple of depth_noise().
  // Noise makes a plane's normals seem to constrain every motion. So the degeneracy check's Hessian
  // is the product of the frame's Jacobians a and the model's b, in which their independent noise
  // cancels. This share of the frame's noise is taken off besides.
  float noise_margin;
} TrackParams;
ASSERT_SIZE(TrackParams, 572);

DEVICE int pyramid_pixels(const GLOBAL TrackParams* params) {
  const IcpLevelParams last = params->levels[params->level_count - 1];
  return last.offset + last.camera.width * last.camera.height;
}

// The level that holds the pyramid's pixel `index`.
DEVICE int level_holding(const GLOBAL TrackParams* params, int index) {
  int level = 0;
  while (level + 1 < params->level_count && index >= params->levels[level + 1].offset) ++level;
  return level;
}

// A search goes down the levels, whose numbers are its first stages, and then through these.
INT_CONSTANT(kStageFitCheck, -1);         // Counts the pairs at the pose that was found.
INT_CONSTANT(kStageColorCheck, -2);       // Compares the colour with the reference's, if any.
INT_CONSTANT(kStageDegeneracyCheck, -3);  // Tests whether all six motions are constrained.
INT_CONSTANT(kStageDone, -4);

// The layout of a pass's sums. A pair, which is a reading and its corresponding model point, has a
// residual r, a weight w, and a Jacobian J of r by the camera's motion.
INT_CONSTANT(kSumCount, 31);
// An iteration sums the normal equations:
INT_CONSTANT(kSumHessian, 0);    // w J J'
INT_CONSTANT(kSumGradient, 21);  // w J r
// The fit check has the gradient too. With S the derivative of r by the readout share:
INT_CONSTANT(kSumCoupling, 0);         // w J S
INT_CONSTANT(kSumShutterHessian, 6);   // w S S
INT_CONSTANT(kSumShutterGradient, 7);  // w S r
INT_CONSTANT(kSumReadings, 8);
INT_CONSTANT(kSumOverlaps, 9);  // The readings that project onto the model.
INT_CONSTANT(kSumPairs, 10);    // Those that are also near it, whatever their normals.
INT_CONSTANT(kSumSquares, 11);  // Those pairs' r r.
// The colour check has the readings too, and:
INT_CONSTANT(kSumSimilarity, 0);  // See similarity_vote().
// The degeneracy check has the Hessian too, unweighted and from both sides' normals, and the
// points' moments:
INT_CONSTANT(kSumPoints, 21);    // x, y, z
INT_CONSTANT(kSumProducts, 24);  // xx, yy, zz, xy, xz, yz
INT_CONSTANT(kSumPointCount, 30);

// Depth noise lies along the ray, so it matters less on a slanted surface. This share of its
// variance remains at any slant, and stands for the noise across the ray.
CONSTANT float kVarianceAtAnySlant = 0.36f;
// In metres: the model's own error, which keeps the nearest readings from taking all the weight.
CONSTANT float kModelNoise = 0.001f;

// A pixel's outcome in projective data association, in the order of the tests.
INT_CONSTANT(kNoInput, 0);
INT_CONSTANT(kOutsideImage, 1);
INT_CONSTANT(kNoModel, 2);
INT_CONSTANT(kTooFar, 3);
INT_CONSTANT(kWrongNormal, 4);
INT_CONSTANT(kPaired, 5);

// Verdicts.
INT_CONSTANT(kFits, 0);
INT_CONSTANT(kTooFewReadings, 1);
INT_CONSTANT(kTooFewPairs, 2);
INT_CONSTANT(kLargeResidual, 3);
INT_CONSTANT(kDegenerate, 4);
INT_CONSTANT(kWrongColor, 5);
INT_CONSTANT(kUnverified, 6);  // It passed every check, but the host must find more evidence.

DEVICE bool is_plausible(int verdict) { return verdict == kFits || verdict == kUnverified; }

typedef struct {
  Rigid model_from_camera;
  int stage;
  int stage_iterations;
  int iterations;
  int verdict;
} Search;
ASSERT_SIZE(Search, 64);

// The finished search, and the sums of its last passes. Those that it never reached are stale.
typedef struct {
  Search search;
  float iteration_sums[kSumCount];  // The last iteration's.
  float fit_sums[kSumCount];
  float degeneracy_sums[kSumCount];
} TrackReport;
ASSERT_SIZE(TrackReport, 436);

DEVICE void store_sum(GLOBAL TrackReport* report, int stage, int index, float sum) {
  if (stage >= 0) report->iteration_sums[index] = sum;
  if (stage == kStageFitCheck) report->fit_sums[index] = sum;
  if (stage == kStageDegeneracyCheck) report->degeneracy_sums[index] = sum;
}

DEVICE Search first_search(const GLOBAL TrackParams* params) {
  const Search search = {params->guess, params->is_first ? kStageFitCheck : params->first_stage, 0,
                         0, kFits};
  return search;
}

DEVICE int level_of(const GLOBAL TrackParams* params, Search search) {
  return search.stage < kStageFitCheck ? params->degeneracy_level : max_int(search.stage, 0);
}

DEVICE Motion motion_of(const GLOBAL TrackParams* params, Search search) {
  const Motion motion = {search.model_from_camera,
                         scaled_twist(twist_of(search.model_from_camera), params->readout_share),
                         search.verdict == kFits};
  return motion;
}

// Levenberg damping, as a share of the pairs' total weight. It keeps steps finite along
// unconstrained motions.
CONSTANT float kDamping = 1e-5f;

// Moves the camera by one Gauss-Newton step. Returns the square of the step's size.
DEVICE float gauss_newton_step(const float* sums, Rigid* model_from_camera) {
  float factor[kTriangleSize];
  float step[6];
  UNROLL for (int index = 0; index < kTriangleSize; ++index) factor[index] = sums[index];
  UNROLL for (int row = 0; row < 6; ++row) {
    factor[triangle_index(row, row)] += kDamping * total_weight(sums);
    step[row] = -sums[kSumGradient + row];
  }
  if (!factor_cholesky(factor)) return 0.0f;
  solve_factored(factor, step);
  const Twist twist = {{step[0], step[1], step[2]}, {step[3], step[4], step[5]}};
  const float size = dot_product(twist.shift, twist.shift) + dot_product(twist.turn, twist.turn);
  // No pair is far enough apart to justify a metre or a radian. NaN fails this too.
  const bool plausible = size < 1.0f;
  if (!plausible) return 0.0f;
  *model_from_camera = composed(*model_from_camera, cayley_map(twist));
  return size;
}

// The matrix M for which m' M m is the sum of the squares of how far the motion m moves the points.
DEVICE void displacement_matrix(const float* degeneracy_sums, float* matrix) {
  const float* first = degeneracy_sums + kSumPoints;
  const float* second = degeneracy_sums + kSumProducts;
  UNROLL for (int index = 0; index < kTriangleSize; ++index) matrix[index] = 0.0f;
  UNROLL for (int axis = 0; axis < 3; ++axis) {
    const int next = (axis + 1) % 3;
    const int last = (axis + 2) % 3;
    matrix[triangle_index(axis, axis)] = degeneracy_sums[kSumPointCount];
    matrix[triangle_index(3 + axis, 3 + axis)] = second[next] + second[last];
    matrix[triangle_index(3 + axis, next)] = -first[last];
    matrix[triangle_index(3 + axis, last)] = first[next];
  }
  matrix[triangle_index(4, 3)] = -second[3];
  matrix[triangle_index(5, 3)] = -second[4];
  matrix[triangle_index(5, 4)] = -second[5];
}

// The constraint ratio of a motion m is m' H m / m' M m, with H the unweighted Hessian and M the
// displacement matrix. It is the share of the points' squared displacement that is along their
// normals, where ICP can see it. Views of rooms have 0.01 or more for every motion; a plane has 0
// for three.
CONSTANT float kMinConstraintRatio = 0.001f;

// Every motion exceeds the ratio exactly when H - ratio M is positive definite.
DEVICE bool is_well_constrained(const float* degeneracy_sums) {
  float matrix[kTriangleSize];
  displacement_matrix(degeneracy_sums, matrix);
  UNROLL for (int index = 0; index < kTriangleSize; ++index) {
    matrix[index] = degeneracy_sums[index] - kMinConstraintRatio * matrix[index];
  }
  return factor_cholesky(matrix);
}

// A frame is lost unless more than this share of its pixels have readings.
CONSTANT float kMinReadingShare = 0.01f;
// It is lost if less than this share of its readings are paired.
CONSTANT float kMinPairedShare = 0.15f;
// It is lost if less than this share of the readings that project onto the model are paired.
CONSTANT float kMinOverlapPairedShare = 0.5f;
// Geometry repeats, so it is also lost if its readings' mean similarity_vote() is under minus this.
CONSTANT float kMaxDissimilarity = 0.02f;

DEVICE bool is_near_guess(const GLOBAL TrackParams* params, Rigid model_from_camera) {
  const Twist change = twist_difference(twist_of(model_from_camera), twist_of(params->guess));
  return dot_product(change.shift, change.shift) + dot_product(change.turn, change.turn) <
         square(params->max_correction);
}

DEVICE int fit_verdict(const GLOBAL TrackParams* params, Rigid model_from_camera,
                       const float* fit_sums) {
  const Pinhole finest = params->levels[0].camera;
  if (fit_sums[kSumReadings] <= kMinReadingShare * (float)(finest.width * finest.height)) {
    return kTooFewReadings;
  }
  if (params->is_first) return params->max_correction > 0.0f ? kFits : kUnverified;
  if (fit_sums[kSumPairs] < kMinPairedShare * fit_sums[kSumReadings]) return kTooFewPairs;
  if (fit_sums[kSumPairs] < kMinOverlapPairedShare * fit_sums[kSumOverlaps]) return kLargeResidual;
  const bool is_sure = fit_sums[kSumPairs] >= params->min_sure_share * fit_sums[kSumOverlaps] &&
                       is_near_guess(params, model_from_camera);
  return is_sure ? kFits : kUnverified;
}

// The search after a pass has given `sums`.
DEVICE Search advance_search(const GLOBAL TrackParams* params, Search search, const float* sums) {
  if (search.stage == kStageDegeneracyCheck) {
    if (!is_well_constrained(sums)) search.verdict = kDegenerate;
    search.stage = kStageDone;
  } else if (search.stage == kStageColorCheck) {
    if (sums[kSumSimilarity] < -kMaxDissimilarity * sums[kSumReadings])
      search.verdict = kWrongColor;
    search.stage = is_plausible(search.verdict) ? kStageDegeneracyCheck : kStageDone;
  } else if (search.stage == kStageFitCheck) {
    search.verdict = fit_verdict(params, search.model_from_camera, sums);
    const int next_stage = params->has_reference ? kStageColorCheck : kStageDegeneracyCheck;
    search.stage = is_plausible(search.verdict) && !params->is_first ? next_stage : kStageDone;
  } else {
    const float size = gauss_newton_step(sums, &search.model_from_camera);
    ++search.iterations;
    ++search.stage_iterations;
    if (size <= square(params->levels[search.stage].convergence_threshold) ||
        search.stage_iterations == params->levels[search.stage].max_iterations) {
      search.stage = params->levels[search.stage].next_stage;
      search.stage_iterations = 0;
    }
  }
  return search;
}

END_SHARED_CODE
