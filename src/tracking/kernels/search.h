// The ICP search as a state machine, which kernels and the CPU back end both drive: sum over one
// level's pixels, advance, and repeat until it is done.
#pragma once

#include "rgbd/kernels/depth.h"
#include "tracking/kernels/solver.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kMaxLevels, 5);

// One level of the pyramid, and how ICP treats it. request.cpp has the values.
typedef struct {
  Pinhole camera;
  int offset;          // Of its first pixel in the pyramid.
  float max_spread;    // Finer depths that differ by this share of the least are not averaged.
  float max_gap;       // Plus the sensor's noise: the largest difference in depth within a pair.
  float least_cosine;  // Between a pair's normals.
  float huber_width;   // Plus the pair's noise: beyond this distance, its pull stops growing.
  float small_step;    // A step under this, in metres and radians, ends the level.
  int most_iterations;
  int next_stage;  // The next finer level that has any, or else the review.
} Level;
ASSERT_SIZE(Level, 64);

// What the host decides for one frame.
typedef struct {
  Rigid guess;  // Of model_from_camera.
  Pinhole model_camera;
  int model_offset;          // Of its first pixel in its buffer.
  Level levels[kMaxLevels];  // Finest first.
  int level_count;
  int first_stage;
  int audit_level;  // One so coarse that its normals are nearly free of noise, which passes for
                    // shape.
  DepthFormat depth;
  int frame_width;
  int ratio;     // The frame's pixels along one of the finest level's.
  int is_first;  // With no model yet, any frame that has readings is accepted.
  // The rolling shutter's readout time as a share of the time since the model's pose, and the
  // motion over such a time that the model was mostly fused with. See slam/frontend/rolling_shutter.hpp.
  float readout_share;
  Twist usual_motion;
  // The keyframe whose colour the frame's is compared with, if there is one.
  int has_reference;
  Rigid reference_from_model;
  Twist reference_readout;
  float photometric_weight;  // 0 leaves the colour to the verdict alone.
  float color_delay;         // After the depth, as a share of the time since the model's pose.
} TrackParams;
ASSERT_SIZE(TrackParams, 556);

DEVICE int pyramid_pixels(const GLOBAL TrackParams* request) {
  const Level last = request->levels[request->level_count - 1];
  return last.offset + last.camera.width * last.camera.height;
}

// The level of one of those pixels.
DEVICE int level_holding(const GLOBAL TrackParams* request, int index) {
  int level = 0;
  while (level + 1 < request->level_count && index >= request->levels[level + 1].offset) ++level;
  return level;
}

// A search goes down the levels, whose numbers are its first stages, and then through these.
INT_CONSTANT(kStageReview, -1);   // Does the frame fit at the pose that was found?
INT_CONSTANT(kStageCompare, -2);  // Is its colour the reference's, if there is one?
INT_CONSTANT(kStageAudit, -3);    // Could it slide?
INT_CONSTANT(kStageDone, -4);

// What a pass sums. A pair has a distance r, a weight w, and a derivative J of r by the motion.
INT_CONSTANT(kSumCount, 31);
// On a level:
INT_CONSTANT(kSumHessian, 0);    // w J J'
INT_CONSTANT(kSumGradient, 21);  // w J r
// The review has the gradient too. With S the derivative of r by the readout share:
INT_CONSTANT(kSumCoupling, 0);         // w J S
INT_CONSTANT(kSumShutterHessian, 6);   // w S S
INT_CONSTANT(kSumShutterGradient, 7);  // w S r
INT_CONSTANT(kSumReadings, 8);
INT_CONSTANT(kSumOverlaps, 9);  // Readings with some of the model on their line of sight,
INT_CONSTANT(kSumPairs, 10);    // and near it, whatever their normals.
INT_CONSTANT(kSumSquares, 11);  // Those pairs' r r.
// The comparison has the readings too, and:
INT_CONSTANT(kSumLikeness, 0);  // See likeness_vote().
// The audit has the Hessian too, unweighted and from the frame's normals, and the points' moments:
INT_CONSTANT(kSumPoints, 21);    // x, y, z
INT_CONSTANT(kSumProducts, 24);  // xx, yy, zz, xy, xz, yz
INT_CONSTANT(kSumAudited, 30);

// Depth noise lies along the ray, so it matters less on a slanted surface. This share of its
// variance remains at any slant, and stands for the noise across the ray.
CONSTANT float kVarianceAtAnySlant = 0.36f;
// In metres: the model's own error, which keeps the nearest readings from taking all the weight.
CONSTANT float kModelNoise = 0.001f;

// What becomes of a pixel, in the order of the tests.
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
INT_CONSTANT(kSlides, 4);
INT_CONSTANT(kWrongColor, 5);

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
  float finest[kSumCount];  // Of the last iteration.
  float review[kSumCount];
  float audit[kSumCount];
} TrackReport;
ASSERT_SIZE(TrackReport, 436);

DEVICE void note_sum(GLOBAL TrackReport* report, int stage, int index, float sum) {
  if (stage >= 0) report->finest[index] = sum;
  if (stage == kStageReview) report->review[index] = sum;
  if (stage == kStageAudit) report->audit[index] = sum;
}

DEVICE Search first_search(const GLOBAL TrackParams* request) {
  const Search search = {request->guess, request->is_first ? kStageReview : request->first_stage, 0,
                         0, kFits};
  return search;
}

DEVICE int level_of(const GLOBAL TrackParams* request, Search search) {
  return search.stage < kStageReview ? request->audit_level : max_int(search.stage, 0);
}

DEVICE Motion motion_of(const GLOBAL TrackParams* request, Search search) {
  const Motion motion = {search.model_from_camera,
                         scaled_twist(twist_of(search.model_from_camera), request->readout_share),
                         search.verdict == kFits};
  return motion;
}

// As a share of the pairs' whole weight: keeps steps finite along motions that nothing resists.
CONSTANT float kDamping = 1e-5f;

// Moves the camera by one Gauss-Newton step. Returns the square of the step's size.
DEVICE float take_step(const float* sums, Rigid* model_from_camera) {
  float factor[kTriangleSize];
  float step[6];
  UNROLL for (int index = 0; index < kTriangleSize; ++index) factor[index] = sums[index];
  UNROLL for (int row = 0; row < 6; ++row) {
    factor[triangle_index(row, row)] += kDamping * whole_weight(sums);
    step[row] = -sums[kSumGradient + row];
  }
  if (!factor_cholesky(factor)) return 0.0f;
  solve_factored(factor, step);
  const Twist twist = {{step[0], step[1], step[2]}, {step[3], step[4], step[5]}};
  const float size = dot_product(twist.shift, twist.shift) + dot_product(twist.turn, twist.turn);
  // No pair is far enough apart to justify a metre or a radian. NaN fails this too.
  const bool plausible = size < 1.0f;
  if (!plausible) return 0.0f;
  *model_from_camera = composed(*model_from_camera, small_motion(twist));
  return size;
}

// The matrix M for which m' M m is the sum of the squares of how far the motion m moves the points.
DEVICE void displacement_matrix(const float* audit, float* matrix) {
  const float* first = audit + kSumPoints;
  const float* second = audit + kSumProducts;
  UNROLL for (int index = 0; index < kTriangleSize; ++index) matrix[index] = 0.0f;
  UNROLL for (int axis = 0; axis < 3; ++axis) {
    const int next = (axis + 1) % 3;
    const int last = (axis + 2) % 3;
    matrix[triangle_index(axis, axis)] = audit[kSumAudited];
    matrix[triangle_index(3 + axis, 3 + axis)] = second[next] + second[last];
    matrix[triangle_index(3 + axis, next)] = -first[last];
    matrix[triangle_index(3 + axis, last)] = first[next];
  }
  matrix[triangle_index(4, 3)] = -second[3];
  matrix[triangle_index(5, 3)] = -second[4];
  matrix[triangle_index(5, 4)] = -second[5];
}

// A motion's grip is the share of the points' squared displacement that is along their normals,
// where ICP can see it. Views of rooms have 0.01 or more for every motion; a plane has 0 for three.
CONSTANT float kLeastGrip = 0.001f;

// The grip that pins a motion down: the least, plus twice what noise alone gives a plane.
DEVICE float needed_grip(const GLOBAL TrackParams* request, const float* audit) {
  const float depth = sqrtf((audit[kSumProducts + 2] + 1.0f) / (audit[kSumAudited] + 1.0f));
  // A normal comes from two means, of ratio^2 readings each, that lie two pixels apart.
  const float ratio = (float)(request->ratio << request->audit_level);
  const float pixel_width = depth * request->levels[request->audit_level].camera.inverse_fx;
  return kLeastGrip + square(depth_noise(depth) / (ratio * pixel_width));
}

DEVICE bool grips_every_motion(const GLOBAL TrackParams* request, const float* audit) {
  const float needed = needed_grip(request, audit);
  float matrix[kTriangleSize];
  displacement_matrix(audit, matrix);
  UNROLL for (int index = 0; index < kTriangleSize; ++index) {
    matrix[index] = audit[index] - needed * matrix[index];
  }
  return factor_cholesky(matrix);
}

// A frame is lost when fewer than these shares: of its pixels have readings, of its readings have
// pairs, or of the readings that overlap the model have pairs.
CONSTANT float kLeastReadings = 0.01f;
CONSTANT float kLeastPairs = 0.15f;
CONSTANT float kLeastAgreement = 0.5f;
// Shapes repeat, so it is also lost when its colour votes against it, by this share of its
// readings.
CONSTANT float kMostUnlike = 0.02f;

DEVICE int judge_fit(const GLOBAL TrackParams* request, const float* review) {
  const Pinhole finest = request->levels[0].camera;
  if (review[kSumReadings] <= kLeastReadings * (float)(finest.width * finest.height)) {
    return kTooFewReadings;
  }
  if (request->is_first) return kFits;
  if (review[kSumPairs] < kLeastPairs * review[kSumReadings]) return kTooFewPairs;
  return review[kSumPairs] < kLeastAgreement * review[kSumOverlaps] ? kLargeResidual : kFits;
}

// The search after a pass has given `sums`.
DEVICE Search advanced(const GLOBAL TrackParams* request, Search search, const float* sums) {
  if (search.stage == kStageAudit) {
    if (!grips_every_motion(request, sums)) search.verdict = kSlides;
    search.stage = kStageDone;
  } else if (search.stage == kStageCompare) {
    if (sums[kSumLikeness] < -kMostUnlike * sums[kSumReadings]) search.verdict = kWrongColor;
    search.stage = search.verdict == kFits ? kStageAudit : kStageDone;
  } else if (search.stage == kStageReview) {
    search.verdict = judge_fit(request, sums);
    const int next_stage = request->has_reference ? kStageCompare : kStageAudit;
    search.stage = search.verdict == kFits && !request->is_first ? next_stage : kStageDone;
  } else {
    const float size = take_step(sums, &search.model_from_camera);
    ++search.iterations;
    ++search.stage_iterations;
    if (size <= square(request->levels[search.stage].small_step) ||
        search.stage_iterations == request->levels[search.stage].most_iterations) {
      search.stage = request->levels[search.stage].next_stage;
      search.stage_iterations = 0;
    }
  }
  return search;
}

END_SHARED_CODE
