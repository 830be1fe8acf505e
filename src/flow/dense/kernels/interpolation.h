// Makes a dense field from matches, as EpicFlow does (Revaud et al. 2015): each node takes the
// affine motion that best fits the matches near it, where the image's edges make things far. The
// weighted sums of every node's fit come from one recursive filter (Gastal and Oliveira 2011). So
// an occluded pixel goes on with the surface that it lies on. Each function is one work-item's
// work.
#pragma once

#include "flow/dense/kernels/matches.h"

BEGIN_SHARED_CODE

// They are the sums of 1, x, y, xx, xy and yy, and of u and of v times 1, x and y.
INT_CONSTANT(kMoments, 12);

// A match's weight falls by this factor's logarithm with each node, and by 1 with each so many grey
// levels on the way, but by no more than the third in one step.
CONSTANT float kDecayPerNode = 0.12f;
CONSTANT float kEdgeGreyLevels = 10.0f;
CONSTANT float kMaxDecay = 5.0f;
// A match has half its weight at this mean gradient, and at this many pixels from the last fit.
CONSTANT float kHalfWeightGradient = 0.3f;
CONSTANT float kHalfWeightResidual = 2.0f;
// In square pixels: it keeps matches that are close together from deciding a slope.
CONSTANT float kSlopeDamping = 60.0f;
// A match with the first weight stands alone if the fit is the second, in pixels, from it. A small
// object would otherwise be outvoted.
CONSTANT float kSureMatchWeight = 0.15f;
CONSTANT float kMaxSureResidual = 2.0f;
// A match of full weight makes the decay this many times as fast again, so that its word counts
// near it.
CONSTANT float kDecayAtMatch = 5.0f;
// Every node has this weight, so that no sum is 0.
CONSTANT float kLeastMatchWeight = 1e-20f;

// The search's motion is a rival if it is this many pixels from the match. It fits as well if its
// distance is within the second of the match's, plus what rounding it by half a pixel could add.
CONSTANT float kMinRivalGap = 2.0f;
INT_CONSTANT(kRivalSlack, 100);
// A rival then has this weight, which counts only where no match is near.
CONSTANT float kRivalWeight = 0.001f;

typedef struct {
  PixelMotion motion;       // It is the node's match, or else what the search found there.
  float weight;             // It is how far that is trusted.
  float to_left, to_above;  // They are the shares of weight that pass to and from those nodes.
} NodeWeights;

// Whether the match from the node's target leads back to it, and is off the border.
DEVICE bool is_mutual(MatchGrid grid, const GLOBAL NodeMotion* forward,
                      const GLOBAL NodeMotion* backward, int column, int row) {
  const NodeMotion ahead = forward[row * grid.columns + column];
  const int x = node_pixel(column, grid.step, grid.level.width) + ahead.u;
  const int y = node_pixel(row, grid.step, grid.level.height) + ahead.v;
  const NodeMotion back = backward[y / grid.step * grid.columns + x / grid.step];
  return square((float)(ahead.u + back.u)) + square((float)(ahead.v + back.v)) < 3.0f && x > 0 &&
         y > 0 && x < grid.level.width - 1 && y < grid.level.height - 1;
}

// Whether the coarse-to-fine search found another motion that fits about as well as the match. On
// stripes and grids many do, and noise chooses among them, but the search saw the pattern's
// outline.
DEVICE bool is_ambiguous(FlowLevel level, const GLOBAL FlowDescriptor* from,
                         const GLOBAL FlowDescriptor* to, NodeMotion match, PixelMotion searched,
                         int x, int y) {
  if (fmaxf(fabsf(searched.u - (float)match.u), fabsf(searched.v - (float)match.v)) < kMinRivalGap)
    return false;
  const FlowDescriptor own = from[y * level.width + x];
  const int left = x + (int)floorf(searched.u);
  const int top = y + (int)floorf(searched.v);
  int least = 1 << 30;
  UNROLL for (int corner = 0; corner < 4; ++corner) {
    const int at = clamp_index(top + corner / 2, level.height) * level.width +
                   clamp_index(left + corner % 2, level.width);
    least = min_int(least, descriptor_distance(&own, to + at));
  }
  const int next = min_int(y + 1, level.height - 1) * level.width + min_int(x + 1, level.width - 1);
  return least < descriptor_distance(&own, to + (y + match.v) * level.width + x + match.u) +
                     kRivalSlack + descriptor_distance(&own, from + next) / 2;
}

// A node's grey, blurred. Its square root makes edges in shadow count.
DEVICE float guide_at(MatchGrid grid, const GLOBAL float* image, float gain, float darkest,
                      int column, int row) {
  const int x = node_pixel(column, grid.step, grid.level.width);
  const int y = node_pixel(row, grid.step, grid.level.height);
  float sum = 0.0f;
  UNROLL for (int tap = 0; tap < 9; ++tap) sum +=
      image[clamp_index(y + tap / 3 - 1, grid.level.height) * grid.level.width +
            clamp_index(x + tap % 3 - 1, grid.level.width)] -
      darkest;
  return sqrtf(255.0f / 9.0f * fmaxf(gain * sum, 0.0f));
}

DEVICE float share_across(float guide, float other) {
  return expf(-fminf(kDecayPerNode + fabsf(guide - other) / kEdgeGreyLevels, kMaxDecay));
}

// A mutual match is trusted as far as it has texture, and as the 5x5 around it agree.
DEVICE NodeWeights weigh_node(MatchGrid grid, const GLOBAL float* image, float gain, float darkest,
                              const GLOBAL Orientations* roots, const GLOBAL NodeMotion* forward,
                              const GLOBAL NodeMotion* backward, const GLOBAL FlowDescriptor* from,
                              const GLOBAL FlowDescriptor* to, const GLOBAL PixelMotion* searched,
                              int column, int row) {
  const float guide = guide_at(grid, image, gain, darkest, column, row);
  const int own_x = node_pixel(column, grid.step, grid.level.width);
  const int own_y = node_pixel(row, grid.step, grid.level.height);
  NodeWeights weights = {
      searched[own_y * grid.level.width + own_x], 0.0f,
      share_across(guide, guide_at(grid, image, gain, darkest, max_int(column - 1, 0), row)),
      share_across(guide, guide_at(grid, image, gain, darkest, column, max_int(row - 1, 0)))};
  if (!is_mutual(grid, forward, backward, column, row)) return weights;
  const NodeMotion own = forward[row * grid.columns + column];
  if (is_ambiguous(grid.level, from, to, own, weights.motion, own_x, own_y)) {
    weights.weight = kRivalWeight;
    return weights;
  }
  weights.motion = pixel_motion((float)own.u, (float)own.v);
  float support = 0.0f;
  for (int y = max_int(row - 2, 0); y <= min_int(row + 2, grid.rows - 1); ++y) {
    for (int x = max_int(column - 2, 0); x <= min_int(column + 2, grid.columns - 1); ++x) {
      const NodeMotion other = forward[y * grid.columns + x];
      const float gap = fmaxf(fabsf((float)(other.u - own.u)), fabsf((float)(other.v - own.v)));
      const float apart = fmaxf(fabsf((float)(x - column)), fabsf((float)(y - row)));
      support +=
          gap <= apart + 1.0f && is_mutual(grid, forward, backward, x, y) ? 1.0f / 25.0f : 0.0f;
    }
  }
  float parts[64];
  const float gradient = gather_roots(roots, grid.level, own_x, own_y, parts);
  weights.weight = support * square(support) * gradient / (gradient + kHalfWeightGradient);
  const float share = expf(-kDecayAtMatch * kDecayPerNode * weights.weight);
  weights.to_left *= share;
  weights.to_above *= share;
  return weights;
}

// A pixel's place from the level's middle, which keeps the sums small.
DEVICE float centred(int pixel, int pixels) { return (float)pixel - 0.5f * (float)pixels; }

// The motion at a pixel, by the fit whose sums those are.
DEVICE PixelMotion fitted_motion(const GLOBAL float* sums, FlowLevel level, int x, int y) {
  float means[kMoments];
  UNROLL for (int moment = 0; moment < kMoments; ++moment) means[moment] = sums[moment] / sums[0];
  const float xx = fmaxf(means[3] - square(means[1]), 0.0f) + kSlopeDamping;
  const float xy = means[4] - means[1] * means[2];
  const float yy = fmaxf(means[5] - square(means[2]), 0.0f) + kSlopeDamping;
  const float inverse = 1.0f / fmaxf(xx * yy - xy * xy, square(kSlopeDamping));
  const float across = centred(x, level.width) - means[1];
  const float down = centred(y, level.height) - means[2];
  const float by_x = inverse * (yy * across - xy * down);
  const float by_y = inverse * (xx * down - xy * across);
  const float u =
      means[6] + by_x * (means[7] - means[6] * means[1]) + by_y * (means[8] - means[6] * means[2]);
  const float v = means[9] + by_x * (means[10] - means[9] * means[1]) +
                  by_y * (means[11] - means[9] * means[2]);
  return pixel_motion(clamp_between(u, (float)-level.width, (float)level.width),
                      clamp_between(v, (float)-level.height, (float)level.height));
}

// Writes a node's own terms over its sums. With `has_fit`, those give the residual that reweighs
// it.
DEVICE void set_moments(MatchGrid grid, const GLOBAL NodeWeights* weights, int has_fit, int node,
                        GLOBAL float* moments) {
  GLOBAL float* sums = moments + node * kMoments;
  const int column = node_pixel(node % grid.columns, grid.step, grid.level.width);
  const int row = node_pixel(node / grid.columns, grid.step, grid.level.height);
  const float u = weights[node].motion.u;
  const float v = weights[node].motion.v;
  float weight = weights[node].weight;
  if (has_fit) {
    const PixelMotion fit = fitted_motion(sums, grid.level, column, row);
    weight /= 1.0f + (square(fit.u - u) + square(fit.v - v)) / square(kHalfWeightResidual);
  }
  const float x = centred(column, grid.level.width);
  const float y = centred(row, grid.level.height);
  const float terms[kMoments] = {1.0f, x, y, x * x, x * y, y * y, u, u * x, u * y, v, v * x, v * y};
  UNROLL for (int moment = 0; moment < kMoments; ++moment) sums[moment] =
      (weight + kLeastMatchWeight) * terms[moment];
}

// Spreads one moment both ways along a row, or a column. The nodes are loaded some at a time, so
// that a GPU does not wait for each in turn.
DEVICE void spread_moment(MatchGrid grid, const GLOBAL NodeWeights* weights, int is_column,
                          int line, int moment, const GLOBAL float* from, GLOBAL float* to) {
  enum { kAtOnce = 8 };
  const int count = is_column ? grid.rows : grid.columns;
  const int stride = is_column ? grid.columns : 1;
  const int start = is_column ? line : line * grid.columns;
  for (int is_back = 0; is_back < 2; ++is_back) {
    float carried = 0.0f;
    for (int first = 0; first < count; first += kAtOnce) {
      float values[kAtOnce], shares[kAtOnce], sums[kAtOnce];
      int places[kAtOnce];
      UNROLL for (int index = 0; index < kAtOnce; ++index) {
        const int along = min_int(first + index, count - 1);
        const int node = start + stride * (is_back ? count - 1 - along : along);
        places[index] = node * kMoments + moment;
        values[index] = from[places[index]];
        shares[index] = is_column ? weights[node].to_above : weights[node].to_left;
        sums[index] = is_back ? to[places[index]] : 0.0f;
      }
      UNROLL for (int index = 0; index < kAtOnce; ++index) {
        const float sum = is_back ? sums[index] + carried : values[index] + shares[index] * carried;
        carried = is_back ? shares[index] * (carried + values[index]) : sum;
        if (first + index < count) to[places[index]] = sum;
      }
    }
  }
}

// A pixel takes its own node's fit, or its match.
DEVICE PixelMotion seeded_motion(MatchGrid grid, const GLOBAL NodeWeights* weights,
                                 const GLOBAL float* moments, int x, int y) {
  const int node = y / grid.step * grid.columns + x / grid.step;
  const PixelMotion fit = fitted_motion(moments + node * kMoments, grid.level, x, y);
  const PixelMotion match = weights[node].motion;
  const float residual = fmaxf(fabsf(fit.u - match.u), fabsf(fit.v - match.v));
  return weights[node].weight > kSureMatchWeight && residual > kMaxSureResidual ? match : fit;
}

END_SHARED_CODE
