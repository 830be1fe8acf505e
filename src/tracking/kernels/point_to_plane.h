// ICP's point-to-plane term: what one pixel adds to a pass's sums. cpu_passes.cpp does the same for
// a vector of pixels.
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
  const Point angular = cross_product(live, normal);
  row[0] = normal.x;
  row[1] = normal.y;
  row[2] = normal.z;
  row[3] = angular.x;
  row[4] = angular.y;
  row[5] = angular.z;
}

DEVICE void add_degeneracy_terms(Point live, Point normal, float* sums) {
  float row[6];
  plane_jacobian(live, normal, row);
  add_outer_product(row, 1.0f, sums + kSumHessian);
  const float moments[10] = {
      live.x,          live.y,          live.z,          live.x * live.x, live.y * live.y,
      live.z * live.z, live.x * live.y, live.x * live.z, live.y * live.z, 1.0f};
  UNROLL for (int index = 0; index < 10; ++index) sums[kSumPoints + index] += moments[index];
}

// The inverse of the point-to-plane distance's variance, times the Huber weight.
DEVICE float pair_weight(float distance, float noise, float cosine, float huber_delta) {
  const float sigma =
      noise * sqrtf(kVarianceAtAnySlant + (1.0f - kVarianceAtAnySlant) * square(cosine));
  const float width = huber_delta + sigma;
  return width / (fmaxf(fabsf(distance), width) * square(sigma + kModelNoise));
}

// A reading and its corresponding model point. Fields past the test that it failed are 0.
typedef struct {
  int outcome;
  float time;      // When its row was read; see row_time().
  Point live;      // In the live camera's frame, with the rolling shutter undone.
  float noise;     // The depth's standard deviation, in metres.
  float distance;  // From the model point's tangent plane, in metres.
  Point normal;    // The model's, in the live camera's frame.
} DepthPair;

// Projective data association. It is always inlined: as a call it would keep the search in memory,
// with markers that Oclgrind cannot run.
__attribute__((always_inline)) DEVICE DepthPair find_pair(const GLOBAL TrackParams* params,
                                                          Rigid model_from_camera,
                                                          IcpLevelParams level, Point ray,
                                                          Surfel reading,
                                                          const GLOBAL Surfel* model) {
  DepthPair pair = {kNoInput, 0.0f, {0.0f, 0.0f, 0.0f}, 0.0f, 0.0f, {0.0f, 0.0f, 0.0f}};
  if (reading.depth == 0.0f) return pair;
  pair.time = row_time(level.camera, ray.y);
  const Point measured = scaled(ray, reading.depth);
  pair.live = plus(measured, scaled(displacement(twist_of(model_from_camera), measured),
                                    pair.time * params->readout_share));

  const Pinhole model_camera = params->model_camera;
  const Point in_model = moved(model_from_camera, pair.live);
  const Pixel pixel = nearest_pixel(model_camera, in_model);
  const Surfel target = model[params->model_offset + pixel.y * model_camera.width + pixel.x];
  pair.outcome = pixel.seen ? kNoModel : kOutsideImage;
  if (!pixel.seen || target.depth == 0.0f) return pair;
  const Point gap = minus(
      in_model, scaled(ray_through(model_camera, (float)pixel.x, (float)pixel.y), target.depth));
  pair.noise = params->noise_scale * depth_noise(reading.depth);
  pair.outcome = kTooFar;
  if (fabsf(gap.z) > level.max_depth_gap + pair.noise) return pair;
  pair.distance = dot_product(target.normal, gap);
  pair.normal = rotated_back(model_from_camera, target.normal);
  pair.outcome =
      dot_product(pair.normal, reading.normal) < level.min_normal_cosine ? kWrongNormal : kPaired;
  return pair;
}

DEVICE void add_point_to_plane_term(const GLOBAL TrackParams* params, Search search,
                                    IcpLevelParams level, Point ray, Surfel reading, DepthPair pair,
                                    float* sums) {
  const bool checks_fit = search.stage == kStageFitCheck;
  const Point live = pair.live;
  const Point normal = pair.normal;
  const float distance = pair.distance;
  if (checks_fit) {
    sums[kSumReadings] += pair.outcome > kNoInput ? 1.0f : 0.0f;
    sums[kSumOverlaps] += pair.outcome > kNoModel ? 1.0f : 0.0f;
    sums[kSumPairs] += pair.outcome > kTooFar ? 1.0f : 0.0f;
    sums[kSumSquares] += square(distance);
  }
  if (pair.outcome != kPaired) return;
  float row[6];
  if (search.stage == kStageDegeneracyCheck) {
    // With k = noise_margin, the Hessian (1 + k) a b' - k a a' is the difference of two squares.
    const Point gap = scaled(minus(reading.normal, normal), 0.5f + 0.5f * params->noise_margin);
    add_degeneracy_terms(live, minus(reading.normal, gap), sums);
    plane_jacobian(live, gap, row);
    add_outer_product(row, -1.0f, sums + kSumHessian);
    return;
  }

  plane_jacobian(live, normal, row);
  const float weight =
      pair_weight(distance, pair.noise, dot_product(normal, ray), level.huber_delta);
  add_multiple(row, weight * distance, sums + kSumGradient);
  if (checks_fit) {
    const Twist change = twist_difference(twist_of(search.model_from_camera), params->mean_motion);
    const float d_distance_d_share = pair.time * dot_product(normal, displacement(change, live));
    add_multiple(row, weight * d_distance_d_share, sums + kSumCoupling);
    sums[kSumShutterHessian] += weight * d_distance_d_share * d_distance_d_share;
    sums[kSumShutterGradient] += weight * d_distance_d_share * distance;
  } else {
    add_outer_product(row, weight, sums + kSumHessian);
  }
}

END_SHARED_CODE
