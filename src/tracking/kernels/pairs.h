// What one pixel adds to a pass's sums. cpu_passes.cpp does the same for a vector of pixels.
#pragma once

#include "tracking/kernels/search.h"

BEGIN_SHARED_CODE

DEVICE void add_outer_product(const float* row, float weight, float* triangle) {
  UNROLL for (int i = 0; i < 6; ++i) {
    UNROLL for (int j = 0; j < 6; ++j) {
      if (j <= i) triangle[triangle_index(i, j)] += weight * row[i] * row[j];
    }
  }
}

DEVICE void add_multiple(const float* row, float factor, float* sums) {
  UNROLL for (int index = 0; index < 6; ++index) sums[index] += factor * row[index];
}

// The derivative of a point's distance from its plane by the camera's motion. It is taken in the
// live camera's frame, where it is well conditioned however far the world's origin is.
DEVICE void plane_jacobian(Point live, Point normal, float* row) {
  const Point lever = cross_product(live, normal);
  row[0] = normal.x;
  row[1] = normal.y;
  row[2] = normal.z;
  row[3] = lever.x;
  row[4] = lever.y;
  row[5] = lever.z;
}

DEVICE void add_to_audit(Point live, Point normal, float* sums) {
  float row[6];
  plane_jacobian(live, normal, row);
  add_outer_product(row, 1.0f, sums + kSumHessian);
  const float moments[10] = {
      live.x,          live.y,          live.z,          live.x * live.x, live.y * live.y,
      live.z * live.z, live.x * live.y, live.x * live.z, live.y * live.z, 1.0f};
  UNROLL for (int index = 0; index < 10; ++index) sums[kSumPoints + index] += moments[index];
}

// The inverse of the distance's variance, times Huber's weight.
DEVICE float pair_weight(float distance, float noise, float cosine, float huber_width) {
  const float sigma =
      noise * sqrtf(kVarianceAtAnySlant + (1.0f - kVarianceAtAnySlant) * square(cosine));
  const float width = huber_width + sigma;
  return width / (fmaxf(fabsf(distance), width) * square(sigma + kModelNoise));
}

// A reading and its partner on the model. Fields past the test that it failed are 0.
typedef struct {
  int outcome;
  float time;  // Of its row.
  Point live;
  float noise;
  float distance;
  Point normal;  // The model's, in the live camera's frame.
} DepthPair;

// Left as a call, it would keep the search in memory, with marks that Oclgrind cannot run.
__attribute__((always_inline)) DEVICE DepthPair find_pair(const GLOBAL TrackParams* request,
                                                          Rigid model_from_camera, Level level,
                                                          Point ray, Surfel reading,
                                                          const GLOBAL Surfel* model) {
  DepthPair pair = {kNoInput, 0.0f, {0.0f, 0.0f, 0.0f}, 0.0f, 0.0f, {0.0f, 0.0f, 0.0f}};
  if (reading.depth == 0.0f) return pair;
  pair.time = row_time(level.camera, ray.y);
  const Point measured = scaled(ray, reading.depth);
  pair.live = plus(measured, scaled(displacement(twist_of(model_from_camera), measured),
                                    pair.time * request->readout_share));

  const Pinhole model_camera = request->model_camera;
  const Point in_model = moved(model_from_camera, pair.live);
  const Pixel pixel = nearest_pixel(model_camera, in_model);
  const Surfel partner = model[request->model_offset + pixel.y * model_camera.width + pixel.x];
  pair.outcome = pixel.seen ? kNoModel : kOutsideImage;
  if (!pixel.seen || partner.depth == 0.0f) return pair;
  const Point gap = minus(
      in_model, scaled(ray_through(model_camera, (float)pixel.x, (float)pixel.y), partner.depth));
  pair.noise = depth_noise(reading.depth);
  pair.outcome = kTooFar;
  if (fabsf(gap.z) > level.max_gap + pair.noise) return pair;
  pair.distance = dot_product(partner.normal, gap);
  pair.normal = rotated_back(model_from_camera, partner.normal);
  pair.outcome =
      dot_product(pair.normal, reading.normal) < level.least_cosine ? kWrongNormal : kPaired;
  return pair;
}

DEVICE void add_pair(const GLOBAL TrackParams* request, Search search, Level level, Point ray,
                     Surfel reading, DepthPair pair, float* sums) {
  const bool reviewing = search.stage == kStageReview;
  const Point live = pair.live;
  const Point normal = pair.normal;
  const float distance = pair.distance;
  if (reviewing) {
    sums[kSumReadings] += pair.outcome > kNoInput ? 1.0f : 0.0f;
    sums[kSumOverlaps] += pair.outcome > kNoModel ? 1.0f : 0.0f;
    sums[kSumPairs] += pair.outcome > kTooFar ? 1.0f : 0.0f;
    sums[kSumSquares] += square(distance);
  }
  if (pair.outcome != kPaired) return;
  if (search.stage == kStageAudit) {
    add_to_audit(live, reading.normal, sums);
    return;
  }

  float row[6];
  plane_jacobian(live, normal, row);
  const float weight =
      pair_weight(distance, pair.noise, dot_product(normal, ray), level.huber_width);
  add_multiple(row, weight * distance, sums + kSumGradient);
  if (reviewing) {
    const Twist change =
        twist_difference(twist_of(search.model_from_camera), request->usual_motion);
    const float by_share = pair.time * dot_product(normal, displacement(change, live));
    add_multiple(row, weight * by_share, sums + kSumCoupling);
    sums[kSumShutterHessian] += weight * by_share * by_share;
    sums[kSumShutterGradient] += weight * by_share * distance;
  } else {
    add_outer_product(row, weight, sums + kSumHessian);
  }
}

END_SHARED_CODE
