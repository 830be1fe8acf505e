// Draws a minimal sample and solves it in closed form. A sample is a function of the seed and its
// number alone, so all back ends try the same ones.
#pragma once

#include "robust/kernels/model.h"

BEGIN_SHARED_CODE

// One sample in this many comes from the best matches only. The stopping rule counts the others,
// so a misleading order costs a quarter of the time and no certainty.
INT_CONSTANT(kGuidedPeriod, 4);
INT_CONSTANT(kShortestGuidedRun, 8);

// A sample's points may differ in w by this factor. Beyond it, a map that crushes the image onto
// one much-matched point could gather that point's matches.
CONSTANT float kMaxDepthRatio = 16.0f;

typedef struct {
  int index[4];
} Sample;

// A number below `limit`, from 16 random bits.
DEVICE int random_below(uint bits, int limit) { return (int)(((bits & 0xffffU) * limit) >> 16); }

// PROSAC without its schedule (Chum and Matas 2005): each doubling of the run of best matches
// gets as many samples.
DEVICE int guided_run(uint bits, int pool) {
  int doublings = 1;
  while (kShortestGuidedRun << doublings < pool) ++doublings;
  const int least = kShortestGuidedRun << random_below(bits, doublings);
  return min_int(least + random_below(bits >> 16, least), pool);
}

// Distinct indices into the pool; a smaller model ignores the last ones.
DEVICE Sample draw_sample(uint seed, int number, int pool) {
  const uint low = scrambled(scrambled(seed + 0x9e3779b9U) + (uint)number);
  const uint high = scrambled(low + 0x85ebca6bU);
  const int run =
      number % kGuidedPeriod == kGuidedPeriod - 1 ? guided_run(scrambled(high), pool) : pool;
  // Each is drawn among those left, then steps over those taken, from the least up.
  const int a = random_below(low, run);
  int b = random_below(low >> 16, run - 1);
  b += b >= a;
  int c = random_below(high, run - 2);
  c += c >= min_int(a, b);
  c += c >= max_int(a, b);
  const int least = min_int(min_int(a, b), c);
  const int most = max_int(max_int(a, b), c);
  int d = random_below(high >> 16, max_int(run - 3, 0));
  d += d >= least;
  d += d >= a + b + c - least - most;
  d += d >= most;
  const Sample sample = {{a, b, min_int(c, run - 1), min_int(d, run - 1)}};
  return sample;
}

// A sample's points in one image, relative to the first of them.
typedef struct {
  float x1, y1, x2, y2, x3, y3;
} Quad;

// Twice the area of the first three points, and of the triangles in which the fourth replaces each.
typedef struct {
  float whole;
  Point parts;
} QuadAreas;

// A similarity is the affine map that also fits a third point, at right angles to the two. An
// affine map is the homography that also fits the triangle's centroid.
DEVICE Quad completed(Quad quad, int sample_size) {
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

DEVICE float quad_reach(Quad quad) {
  return sqrtf(fmaxf(fmaxf(square(quad.x1) + square(quad.y1), square(quad.x2) + square(quad.y2)),
                     square(quad.x3) + square(quad.y3)));
}

DEVICE bool is_spread(Quad quad, QuadAreas areas, float min_height) {
  const float least = min_height * quad_reach(quad);
  return fabsf(areas.whole) > least && fabsf(areas.parts.x) > least &&
         fabsf(areas.parts.y) > least && fabsf(areas.parts.z) > least;
}

// A triangle's second and third barycentric coordinates, mixed, as a row of a matrix.
DEVICE Point barycentric_row(Quad quad, PointPair origin, float second, float third) {
  const float along_x = second * quad.y2 - third * quad.y1;
  const float along_y = third * quad.x1 - second * quad.x2;
  return point(along_x, along_y, -along_x * origin.x1 - along_y * origin.y1);
}

// The map is sum(w_i q_i b_i(p)) over the first three points, where b_i are barycentric coordinates
// and w_i is a ratio of areas. Returns false, cheapest test first, for a sample that would fold
// the plane or has three points on a line. A whole mirror image passes.
DEVICE bool solve_sample(const FitParams* request, const GLOBAL PointPair* pool, int pool_count,
                         int number, Candidate* solved) {
  const Sample sample = draw_sample(request->seed, number, pool_count);
  const PointPair a = pool[sample.index[0]];
  const PointPair b = pool[sample.index[1]];
  const PointPair c = pool[sample.index[2]];
  const PointPair d = pool[sample.index[3]];
  const Quad drawn_from = {b.x1 - a.x1, b.y1 - a.y1, c.x1 - a.x1,
                           c.y1 - a.y1, d.x1 - a.x1, d.y1 - a.y1};
  const Quad drawn_to = {b.x2 - a.x2, b.y2 - a.y2, c.x2 - a.x2,
                         c.y2 - a.y2, d.x2 - a.x2, d.y2 - a.y2};
  const Quad from = completed(drawn_from, request->sample_size);
  const Quad to = completed(drawn_to, request->sample_size);
  const QuadAreas before = quad_areas(from);
  const QuadAreas after = quad_areas(to);

  Point w = point(1.0f, 1.0f, 1.0f);
  if (request->sample_size == kHomographySample) {
    w = scaled(point(after.parts.x / before.parts.x, after.parts.y / before.parts.y,
                     after.parts.z / before.parts.z),
               before.whole / after.whole);
    const float least = fminf(fminf(w.x, w.y), fminf(w.z, 1.0f));
    const float most = fmaxf(fmaxf(w.x, w.y), fmaxf(w.z, 1.0f));
    // A handful of matches may offer no milder sample.
    const bool is_mild = least * (pool_count > kShortestGuidedRun ? kMaxDepthRatio : 1e6f) > most;
    if (!is_mild) return false;
  }
  if (!is_spread(from, before, request->min_height) || !is_spread(to, after, request->min_height)) {
    return false;
  }

  const float per_area = 1.0f / before.whole;
  const float second = w.y * per_area;
  const float third = w.z * per_area;
  Point depth = barycentric_row(from, a, (w.y - w.x) * per_area, (w.z - w.x) * per_area);
  depth.z += w.x;
  *solved = no_candidate();
  solved->map.x =
      plus(barycentric_row(from, a, second * to.x1, third * to.x2), scaled(depth, a.x2));
  solved->map.y =
      plus(barycentric_row(from, a, second * to.y1, third * to.y2), scaled(depth, a.y2));
  solved->map.w = depth;
  solved->centre_x = a.x2 + 0.25f * (to.x1 + to.x2 + to.x3);
  solved->centre_y = a.y2 + 0.25f * (to.y1 + to.y2 + to.y3);
  solved->scale = 2.0f / quad_reach(to);
  solved->radius = request->threshold;
  return true;
}

// The "median" of LMedS is the error of this rank, from 1. It must lie beyond the sample, whose
// errors are 0.
DEVICE int median_rank(int sample_size, int pool) {
  return min_int(max_int(pool / 2, sample_size) + 1, pool);
}

// Inliers lie within 2.5 sigma, as Rousseeuw and Leroy (1987) estimate it.
DEVICE void rate_by_median(const FitParams* request, int pool, float squared_median,
                           Candidate* candidate) {
  const float median = sqrtf(squared_median);
  const float small_sample = 1.0f + 5.0f / (float)max_int(pool - request->sample_size, 1);
  candidate->radius = fmaxf(2.5f * 1.4826f * small_sample * median, request->min_radius);
  candidate->merit = 1.0f / (median + request->min_radius);
}

END_SHARED_CODE
