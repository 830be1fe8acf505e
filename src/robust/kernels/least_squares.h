// A weighted Gauss-Newton step on the transfer errors in the second image. The update is
// compositional: H becomes (I + D) H, where D acts on the hypothesis's normalised coordinates. So
// no entry of H is fixed, and the normal equations hold only moments of the transferred points (u,
// v).
#pragma once

#include "robust/kernels/model.h"

BEGIN_SHARED_CODE

// The indices of the weighted sums over the matches. (X, Y) is the residual, and Q is uu + vv.
enum {
  kWeight,
  kU,
  kV,
  kUU,
  kUV,
  kVV,
  kUUU,
  kUUV,
  kUVV,
  kVVV,
  kQUU,
  kQUV,
  kQVV,
  kXU,
  kXV,
  kX,
  kYU,
  kYV,
  kY,
  kRadialU,  // (Xu + Yv) u
  kRadialV,
  kWeightedSquares,  // The squared residuals, in the gate's metric.
  // The last two are unweighted sums over the inliers.
  kInlierCount,
  kInlierSquares,
  kFitSumCount
};

// Adds a match to the sums before kWeightedSquares. It is a macro so that it serves both floats and
// SIMD vectors.
#define ADD_TO_NORMAL_EQUATIONS(Number, sums, weight, u, v, x, y) \
  do {                                                            \
    const Number wu = (weight) * (u);                             \
    const Number wv = (weight) * (v);                             \
    const Number uu = wu * (u);                                   \
    const Number uv = wu * (v);                                   \
    const Number vv = wv * (v);                                   \
    const Number q = (u) * (u) + (v) * (v);                       \
    const Number radial = (x) * (u) + (y) * (v);                  \
    (sums)[kWeight] += (weight);                                  \
    (sums)[kU] += wu;                                             \
    (sums)[kV] += wv;                                             \
    (sums)[kUU] += uu;                                            \
    (sums)[kUV] += uv;                                            \
    (sums)[kVV] += vv;                                            \
    (sums)[kUUU] += uu * (u);                                     \
    (sums)[kUUV] += uu * (v);                                     \
    (sums)[kUVV] += vv * (u);                                     \
    (sums)[kVVV] += vv * (v);                                     \
    (sums)[kQUU] += q * uu;                                       \
    (sums)[kQUV] += q * uv;                                       \
    (sums)[kQVV] += q * vv;                                       \
    (sums)[kXU] += wu * (x);                                      \
    (sums)[kXV] += wv * (x);                                      \
    (sums)[kX] += (weight) * (x);                                 \
    (sums)[kYU] += wu * (y);                                      \
    (sums)[kYV] += wv * (y);                                      \
    (sums)[kY] += (weight) * (y);                                 \
    (sums)[kRadialU] += wu * radial;                              \
    (sums)[kRadialV] += wv * radial;                              \
  } while (0)

// An elliptical gate. A residual (x, y) gets weight only if its squared Mahalanobis length, xx x^2
// + xy x y + yy y^2, is below cutoff^2.
typedef struct {
  float cutoff;
  float xx, xy, yy;
} Gate;

DEVICE Gate circular_gate(float cutoff) {
  const Gate gate = {cutoff, 1.0f, 0.0f, 1.0f};
  return gate;
}

// The greatest ratio of the gate's long axis to its short one.
CONSTANT float kMaxGateElongation = 8.0f;

// Noise in the first image is stretched by the map's Jacobian J, so the residuals' covariance is
// proportional to I + J J'. The gate has that shape at the inliers' centroid, and `cutoff` is its
// shorter radius.
DEVICE Gate final_gate(const FitParams* params, const Hypothesis* hypothesis, float cutoff) {
  // Plain RANSAC maximises the number of matches within a circular threshold.
  if (params->method == kMethodRansac) return circular_gate(cutoff);
  const Point x = minus(hypothesis->map.x, scaled(hypothesis->map.w, hypothesis->centre_x));
  const Point y = minus(hypothesis->map.y, scaled(hypothesis->map.w, hypothesis->centre_y));
  const Point source = cross_product(x, y);
  const float w = dot_product(hypothesis->map.w, source) / source.z;
  const float xx = square(w) + square(x.x) + square(x.y);
  const float xy = x.x * y.x + x.y * y.y;
  const float yy = square(w) + square(y.x) + square(y.y);
  const float longest = 0.5f * (xx + yy) + sqrtf(square(0.5f * (xx - yy)) + square(xy));
  const float least = 1.0f / square(kMaxGateElongation);
  const float share = (1.0f - least) / longest;
  const Gate gate = {cutoff, least + share * yy, -2.0f * share * xy, least + share * xx};
  return gate;
}

// Adds a match whose first point transfers to (x, y). Its IRLS weight is (1 - r^4)^2, where r is
// the residual's length in cutoffs. That is flatter than Tukey's biweight, so it barely
// down-weights true matches.
DEVICE void add_residual(const Hypothesis* hypothesis, Gate gate, float x, float y,
                         float residual_x, float residual_y, float* sums) {
  const float squares = square(residual_x) + square(residual_y);
  const float gated =
      (gate.xx * residual_x + gate.xy * residual_y) * residual_x + gate.yy * square(residual_y);
  const float taper = 1.0f - square(gated * (1.0f / square(gate.cutoff)));
  if (taper > 0.0f) {
    const float weight = square(taper);
    const float scale = hypothesis->scale;
    const float u = (x - hypothesis->centre_x) * scale;
    const float v = (y - hypothesis->centre_y) * scale;
    ADD_TO_NORMAL_EQUATIONS(float, sums, weight, u, v, residual_x* scale, residual_y* scale);
    sums[kWeightedSquares] += weight * gated;
  }
  if (squares < square(hypothesis->radius)) {
    sums[kInlierCount] += 1.0f;
    sums[kInlierSquares] += squares;
  }
}

// Levenberg-Marquardt damping, as a factor on diagonal terms. It keeps weakly constrained
// directions from amplifying rounding errors.
CONSTANT float kFitDamping = 1.00001f;

// The inverse of the Cholesky factor of the moment matrix of (u, v, 1).
DEVICE PlanarTransform whitening(const float* sums) {
  const float mean_u = sums[kU] / sums[kWeight];
  const float mean_v = sums[kV] / sums[kWeight];
  const float uu = sums[kUU] * kFitDamping - mean_u * sums[kU];
  const float uv = sums[kUV] - mean_u * sums[kV];
  const float vv = sums[kVV] * kFitDamping - mean_v * sums[kV];
  const float slope = uv / uu;
  const PlanarTransform map = {
      scaled(point(1.0f, 0.0f, -mean_u), rsqrtf(uu)),
      scaled(point(-slope, 1.0f, slope * mean_u - mean_v), rsqrtf(vv - slope * uv)),
      point(0.0f, 0.0f, rsqrtf(sums[kWeight]))};
  return map;
}

DEVICE Point times_column(PlanarTransform map, Point column) {
  return point(dot_product(map.x, column), dot_product(map.y, column), dot_product(map.w, column));
}

DEVICE Point row_times(Point row, PlanarTransform map) {
  return plus(plus(scaled(map.x, row.x), scaled(map.y, row.y)), scaled(map.w, row.z));
}

DEVICE PlanarTransform translation_step(const float* sums) {
  const PlanarTransform step = {{0.0f, 0.0f, sums[kX] / sums[kWeight]},
                                {0.0f, 0.0f, sums[kY] / sums[kWeight]},
                                {0.0f, 0.0f, 0.0f}};
  return step;
}

DEVICE PlanarTransform similarity_step(const float* sums) {
  const float mean_u = sums[kU] / sums[kWeight];
  const float mean_v = sums[kV] / sums[kWeight];
  const float spread = sums[kUU] + sums[kVV] - mean_u * sums[kU] - mean_v * sums[kV];
  const float zoom = (sums[kXU] + sums[kYV] - sums[kX] * mean_u - sums[kY] * mean_v) / spread;
  const float turn = (sums[kYU] - sums[kXV] - sums[kY] * mean_u + sums[kX] * mean_v) / spread;
  const PlanarTransform step = {
      {zoom, -turn, sums[kX] / sums[kWeight] - zoom * mean_u + turn * mean_v},
      {turn, zoom, sums[kY] / sums[kWeight] - turn * mean_u - zoom * mean_v},
      {0.0f, 0.0f, 0.0f}};
  return step;
}

// The two affine rows share one 3x3 block, which leaves a 2x2 Schur complement for the third.
DEVICE PlanarTransform projective_step(const float* sums, bool has_perspective) {
  const PlanarTransform white = whitening(sums);
  Point x = times_column(white, point(sums[kXU], sums[kXV], sums[kX]));
  Point y = times_column(white, point(sums[kYU], sums[kYV], sums[kY]));
  Point w = point(0.0f, 0.0f, 0.0f);
  if (has_perspective) {
    const Point uu = times_column(white, point(sums[kUUU], sums[kUUV], sums[kUU]));
    const Point uv = times_column(white, point(sums[kUUV], sums[kUVV], sums[kUV]));
    const Point vv = times_column(white, point(sums[kUVV], sums[kVVV], sums[kVV]));
    const float a = sums[kQUU] * kFitDamping - dot_product(uu, uu) - dot_product(uv, uv);
    const float b = sums[kQUV] - dot_product(uu, uv) - dot_product(uv, vv);
    const float c = sums[kQVV] * kFitDamping - dot_product(uv, uv) - dot_product(vv, vv);
    const float along_u = dot_product(uu, x) + dot_product(uv, y) - sums[kRadialU];
    const float along_v = dot_product(uv, x) + dot_product(vv, y) - sums[kRadialV];
    w = scaled(point(c * along_u - b * along_v, a * along_v - b * along_u, 0.0f),
               1.0f / (a * c - b * b));
    x = plus(x, plus(scaled(uu, w.x), scaled(uv, w.y)));
    y = plus(y, plus(scaled(uv, w.x), scaled(vv, w.y)));
  }
  const PlanarTransform step = {row_times(x, white), row_times(y, white), w};
  return step;
}

// Returns the update to add to the hypothesis's matrix, or zeros if the system is singular.
DEVICE PlanarTransform gauss_newton_update(const Hypothesis* hypothesis, int sample_size,
                                           const float* sums) {
  const PlanarTransform step = sample_size == kTranslationSample ? translation_step(sums)
                               : sample_size == kSimilaritySample
                                   ? similarity_step(sums)
                                   : projective_step(sums, sample_size == kHomographySample);
  const float size =
      dot_product(step.x, step.x) + dot_product(step.y, step.y) + dot_product(step.w, step.w);
  // A valid step is never this large. NaN fails the test too.
  if (size < 1.0f) {
    const PlanarTransform map = hypothesis->map;
    const PlanarTransform normalised = {
        scaled(minus(map.x, scaled(map.w, hypothesis->centre_x)), hypothesis->scale),
        scaled(minus(map.y, scaled(map.w, hypothesis->centre_y)), hypothesis->scale), map.w};
    const Point w = row_times(step.w, normalised);
    const float spread = 1.0f / hypothesis->scale;
    const PlanarTransform change = {
        plus(scaled(row_times(step.x, normalised), spread), scaled(w, hypothesis->centre_x)),
        plus(scaled(row_times(step.y, normalised), spread), scaled(w, hypothesis->centre_y)), w};
    return change;
  }
  return no_hypothesis().map;
}

// Applies the update, and normalises again about the weighted points.
DEVICE void apply_gauss_newton_step(Hypothesis* hypothesis, int sample_size, const float* sums) {
  const PlanarTransform change = gauss_newton_update(hypothesis, sample_size, sums);
  hypothesis->map.x = plus(hypothesis->map.x, change.x);
  hypothesis->map.y = plus(hypothesis->map.y, change.y);
  hypothesis->map.w = plus(hypothesis->map.w, change.w);
  const float mean_u = sums[kU] / sums[kWeight];
  const float mean_v = sums[kV] / sums[kWeight];
  const float variance = (sums[kUU] + sums[kVV]) / sums[kWeight] - square(mean_u) - square(mean_v);
  if (variance > 1e-4f) {
    hypothesis->centre_x += mean_u / hypothesis->scale;
    hypothesis->centre_y += mean_v / hypothesis->scale;
    hypothesis->scale *= rsqrtf(variance);
  }
}

END_SHARED_CODE
