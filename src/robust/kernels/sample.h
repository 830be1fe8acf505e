// Draws a minimal sample and solves it in closed form. A sample depends only on the seed and its
// number, so all back ends try the same ones.
#pragma once

#include "robust/kernels/model.h"

BEGIN_SHARED_CODE

// One sample in this many is a PROSAC sample, from the best matches only. The stopping rule counts
// only the uniform ones, so a misleading order costs a quarter of the time and no confidence.
INT_CONSTANT(kProsacPeriod, 4);
// A PROSAC sample is drawn from at least this many of the best matches.
INT_CONSTANT(kMinProsacPrefix, 8);

// The projective depths w of a sample's points may differ by this factor. Beyond it, a map that
// collapses the image onto one much-matched point could claim that point's matches as inliers.
CONSTANT float kMaxDepthRatio = 16.0f;

typedef struct {
  int index[4];
} Sample;

// The number of times that the least prefix must double to cover the subset, and at least 1.
DEVICE int prosac_doublings(int subset_count) {
  int doublings = 1;
  while (kMinProsacPrefix << doublings < subset_count) ++doublings;
  return doublings;
}

// Chooses how many of the best matches to draw from. This is PROSAC (Chum and Matas 2005) without
// its growth schedule: each doubling of the prefix gets an equal share of the samples.
DEVICE int prosac_prefix(uint bits, int subset_count, int doublings) {
  const int least = kMinProsacPrefix << random_below(bits, doublings);
  return min_int(least + random_below(bits >> 16, least), subset_count);
}

// Draws distinct indices into the subset. A model with a smaller sample ignores the last ones. It
// has no branch, so that the CPU can draw a vector of samples.
DEVICE Sample draw_sample(uint seed, int number, int subset_count, int doublings) {
  const uint low = hash32(hash32(seed + 0x9e3779b9U) + (uint)number);
  const uint high = hash32(low + 0x85ebca6bU);
  const int guided = prosac_prefix(hash32(high), subset_count, doublings);
  const int prefix = (uint)number % kProsacPeriod == kProsacPeriod - 1 ? guided : subset_count;
  // To sample without replacement, each index is drawn among those left, and then stepped over
  // those already taken, in ascending order.
  const int a = random_below(low, prefix);
  int b = random_below(low >> 16, prefix - 1);
  b += b >= a;
  int c = random_below(high, max_int(prefix - 2, 0));
  c += c >= min_int(a, b);
  c += c >= max_int(a, b);
  const int least = min_int(min_int(a, b), c);
  const int most = max_int(max_int(a, b), c);
  int d = random_below(high >> 16, max_int(prefix - 3, 0));
  d += d >= least;
  d += d >= a + b + c - least - most;
  d += d >= most;
  const Sample sample = {
      {a, min_int(b, prefix - 1), min_int(c, prefix - 1), min_int(d, prefix - 1)}};
  return sample;
}

// A sample's points in one image, relative to the first of them.
typedef struct {
  float x1, y1, x2, y2, x3, y3;
} Quad;

// Twice the signed area of the triangle of the first three points, and of the three triangles in
// which the fourth point replaces one of them.
typedef struct {
  float whole;
  Point parts;
} QuadAreas;

// Pads a smaller sample to four points, so that one solver serves all models. A similarity is the
// affine map that also fits a third point at right angles to the two. An affine map is the
// homography that also fits the triangle's centroid.
DEVICE Quad padded_to_quad(Quad quad, int sample_size) {
  if (sample_size == kSimilaritySample) {
    quad.x2 = -quad.y1;
    quad.y2 = quad.x1;
  }
  if (sample_size != kHomographySample) {
    quad.x3 = (quad.x1 + quad.x2) * (1.0f / 3.0f);
    quad.y3 = (quad.y1 + quad.y2) * (1.0f / 3.0f);
  }
  return quad;
}

DEVICE QuadAreas quad_areas(Quad quad) {
  const float whole = quad.x1 * quad.y2 - quad.y1 * quad.x2;
  const float second = quad.x3 * quad.y2 - quad.y3 * quad.x2;
  const float third = quad.x1 * quad.y3 - quad.y1 * quad.x3;
  const QuadAreas areas = {whole, {whole - second - third, second, third}};
  return areas;
}

// The greatest distance from the first point to another.
DEVICE float quad_radius(Quad quad) {
  return sqrtf(fmaxf(fmaxf(square(quad.x1) + square(quad.y1), square(quad.x2) + square(quad.y2)),
                     square(quad.x3) + square(quad.y3)));
}

// Whether no three of the points are nearly collinear.
DEVICE bool is_in_general_position(Quad quad, QuadAreas areas, float min_height) {
  const float least = min_height * quad_radius(quad);
  return fabsf(areas.whole) > least && fabsf(areas.parts.x) > least &&
         fabsf(areas.parts.y) > least && fabsf(areas.parts.z) > least;
}

// The matrix row that gives second * b2(p) + third * b3(p), where b2 and b3 are the barycentric
// coordinates of p times twice the triangle's area.
DEVICE Point barycentric_row(Quad quad, PointPair origin, float second, float third) {
  const float along_x = second * quad.y2 - third * quad.y1;
  const float along_y = third * quad.x1 - second * quad.x2;
  return point(along_x, along_y, -along_x * origin.x1 - along_y * origin.y1);
}

DEVICE Hypothesis translation_through(PointPair pair, float threshold) {
  Hypothesis solved = no_hypothesis();
  solved.map.x = point(1.0f, 0.0f, pair.x2 - pair.x1);
  solved.map.y = point(0.0f, 1.0f, pair.y2 - pair.y1);
  solved.map.w = point(0.0f, 0.0f, 1.0f);
  solved.centre_x = pair.x2;
  solved.centre_y = pair.y2;
  // One point has no spread. This one keeps any step within the gate under the limit on its size.
  solved.scale = 1.0f / (16.0f * threshold);
  solved.radius = threshold;
  return solved;
}

// The minimal solver. The map is sum(w_i q_i b_i(p)) over the first three points, where b_i are
// barycentric coordinates and w_i is a ratio of areas. It returns false, cheapest test first, for a
// degenerate sample: one that would fold the plane, or has three collinear points. A reflection of
// the whole plane passes.
DEVICE bool solve_sample(const FitParams* params, const GLOBAL PointPair* subset, int subset_count,
                         Sample sample, Hypothesis* solved) {
  const PointPair a = subset[sample.index[0]];
  if (params->sample_size == kTranslationSample) {
    *solved = translation_through(a, params->threshold);
    return true;
  }
  const PointPair b = subset[sample.index[1]];
  const PointPair c = subset[sample.index[2]];
  const PointPair d = subset[sample.index[3]];
  const Quad sample_from = {b.x1 - a.x1, b.y1 - a.y1, c.x1 - a.x1,
                            c.y1 - a.y1, d.x1 - a.x1, d.y1 - a.y1};
  const Quad sample_to = {b.x2 - a.x2, b.y2 - a.y2, c.x2 - a.x2,
                          c.y2 - a.y2, d.x2 - a.x2, d.y2 - a.y2};
  const Quad from = padded_to_quad(sample_from, params->sample_size);
  const Quad to = padded_to_quad(sample_to, params->sample_size);
  const QuadAreas before = quad_areas(from);
  const QuadAreas after = quad_areas(to);

  Point w = point(1.0f, 1.0f, 1.0f);
  if (params->sample_size == kHomographySample) {
    w = scaled(point(after.parts.x / before.parts.x, after.parts.y / before.parts.y,
                     after.parts.z / before.parts.z),
               before.whole / after.whole);
    const float least = fminf(fminf(w.x, w.y), fminf(w.z, 1.0f));
    const float most = fmaxf(fmaxf(w.x, w.y), fmaxf(w.z, 1.0f));
    // The limit is relaxed for a handful of matches, which may offer no sample within it.
    const bool is_ratio_ok =
        least * (subset_count > kMinProsacPrefix ? kMaxDepthRatio : 1e6f) > most;
    if (!is_ratio_ok) return false;
  }
  if (!is_in_general_position(from, before, params->min_height) ||
      !is_in_general_position(to, after, params->min_height)) {
    return false;
  }

  const float per_area = 1.0f / before.whole;
  const float second = w.y * per_area;
  const float third = w.z * per_area;
  Point depth = barycentric_row(from, a, (w.y - w.x) * per_area, (w.z - w.x) * per_area);
  depth.z += w.x;
  *solved = no_hypothesis();
  solved->map.x =
      plus(barycentric_row(from, a, second * to.x1, third * to.x2), scaled(depth, a.x2));
  solved->map.y =
      plus(barycentric_row(from, a, second * to.y1, third * to.y2), scaled(depth, a.y2));
  solved->map.w = depth;
  solved->centre_x = a.x2 + 0.25f * (to.x1 + to.x2 + to.x3);
  solved->centre_y = a.y2 + 0.25f * (to.y1 + to.y2 + to.y3);
  solved->scale = 2.0f / quad_radius(to);
  solved->radius = params->threshold;
  return true;
}

// The "median" of LMedS is the error of this rank, counted from 1. The rank must exceed the
// sample's size, because the sample's own errors are 0.
DEVICE int median_rank(int sample_size, int subset_count) {
  return min_int(max_int(subset_count / 2, sample_size) + 1, subset_count);
}

// Sets the LMedS score and radius. Inliers lie within 2.5 sigma, where sigma is the robust scale
// estimate of Rousseeuw and Leroy (1987).
DEVICE void set_lmeds_score(const FitParams* params, int subset_count, float squared_median,
                            Hypothesis* hypothesis) {
  const float median = sqrtf(squared_median);
  const float small_sample = 1.0f + 5.0f / (float)max_int(subset_count - params->sample_size, 1);
  hypothesis->radius = fmaxf(2.5f * 1.4826f * small_sample * median, params->min_radius);
  hypothesis->score = 1.0f / (median + params->min_radius);
}

END_SHARED_CODE
