// A cell's mean and its needle, for the kernels and the CPU alike.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

// By Middlebury's rule, as in saccade/flow.hpp, flow is unknown if a component exceeds this many
// pixels.
CONSTANT float kLongestKnownFlow = 1e9f;
// The value that is written for unknown flow.
CONSTANT float kUnknownFlowMark = 1e10f;

// OpenCV's needle is up to 14 pixels long and 5 wide in a cell of 16.
CONSTANT float kNeedleLengthInCells = 14.0f / 16;
CONSTANT float kNeedleHalfWidthInCells = 2.5f / 16;
INT_CONSTANT(kNeedleVertices, 6);

// One call's field and options.
typedef struct {
  int cell_size, columns, rows;
  float x_scale, y_scale;
  float max_flow;  // The speed of a full-length needle, or 0 to use the fastest cell's.
  // The bits of the greatest speed so far. Non-negative floats order as their bits do.
  int fastest_bits;
  uint row_floats;                 // The field's row stride, in floats.
  uint address_low, address_high;  // The address of a field that is read in place.
} NeedleParams;
ASSERT_SIZE(NeedleParams, 40);

// A result is one array of floats: max_flow, the means, the vertices and the colours.
INT_CONSTANT(kNeedleMeansStart, 4);
DEVICE int needle_vertices_start(int cells) { return kNeedleMeansStart + 2 * cells; }
DEVICE int needle_colors_start(int cells) {
  return needle_vertices_start(cells) + 3 * kNeedleVertices * cells;
}
DEVICE int needle_result_size(int cells) {
  return needle_colors_start(cells) + 3 * kNeedleVertices * cells;
}

DEVICE bool is_known_flow(float u, float v) {
  return fabsf(u) <= kLongestKnownFlow && fabsf(v) <= kLongestKnownFlow;
}

// Returns 0 for unknown flow.
DEVICE float flow_speed(float u, float v) {
  return is_known_flow(u, v) ? sqrtf(u * u + v * v) : 0.0f;
}

// Sums differences from the first vector, so that the mean of equal vectors is exactly theirs.
typedef struct {
  float first_u, first_v, sum_u, sum_v, weight;
} FlowSum;

DEVICE FlowSum add_flow(FlowSum sum, float u, float v, float weight) {
  if (sum.weight == 0.0f) {
    sum.first_u = u;
    sum.first_v = v;
  }
  if (weight > 0.0f) {
    sum.sum_u += weight * (u - sum.first_u);
    sum.sum_v += weight * (v - sum.first_v);
    sum.weight += weight;
  }
  return sum;
}

// `weight` is the number of known vectors behind it.
typedef struct {
  float u, v, weight;
} FlowMean;

// With a branch in place of these selections, PoCL 6 on LLVM 18 aborts.
DEVICE FlowMean mean_of_sum(FlowSum sum) {
  const bool is_known = sum.weight > 0.0f;
  const FlowMean mean = {is_known ? sum.first_u + sum.sum_u / sum.weight : kUnknownFlowMark,
                         is_known ? sum.first_v + sum.sum_v / sum.weight : kUnknownFlowMark,
                         sum.weight};
  return mean;
}

// The mean of one column of a cell's pixels, which starts at `top`.
DEVICE FlowMean mean_of_column(const GLOBAL float* top, uint row_floats, int cell_size) {
  // Loads come in batches, so that a GPU has many in flight.
  enum { kBatch = 8 };
  FlowSum sum = {0.0f, 0.0f, 0.0f, 0.0f, 0.0f};
  for (int first = 0; first < cell_size; first += kBatch) {
    float u[kBatch], v[kBatch];
    UNROLL for (int i = 0; i < kBatch; ++i) {
      const GLOBAL float* pixel = top + (size_t)min_int(first + i, cell_size - 1) * row_floats;
      u[i] = pixel[0];
      v[i] = pixel[1];
    }
    UNROLL for (int i = 0; i < kBatch; ++i) {
      sum = add_flow(sum, u[i], v[i],
                     first + i < cell_size && is_known_flow(u[i], v[i]) ? 1.0f : 0.0f);
    }
  }
  return mean_of_sum(sum);
}

// Writes a cell's mean, from those of its columns, and returns its speed.
DEVICE float write_cell_mean(const LOCAL float* u, const LOCAL float* v, const LOCAL float* weight,
                             int cell_size, int cell, GLOBAL float* result) {
  FlowSum sum = {0.0f, 0.0f, 0.0f, 0.0f, 0.0f};
  for (int x = 0; x < cell_size; ++x) sum = add_flow(sum, u[x], v[x], weight[x]);
  const FlowMean mean = mean_of_sum(sum);
  result[kNeedleMeansStart + 2 * cell] = mean.u;
  result[kNeedleMeansStart + 2 * cell + 1] = mean.v;
  return flow_speed(mean.u, mean.v);
}

DEVICE float full_length_flow(NeedleParams params) {
  return params.max_flow > 0.0f ? params.max_flow : bits_to_float((uint)params.fastest_bits);
}

// Its position and sizes are in pixels, and (cosine, sine) is its direction.
typedef struct {
  float x, y, cosine, sine, length, half_width;
  float red, green, blue;
} Needle;

DEVICE float saturated(float value) { return fminf(fmaxf(value, 0.0f), 1.0f); }

DEVICE Needle needle_of_cell(NeedleParams params, int cell, const GLOBAL float* result) {
  const float u = result[kNeedleMeansStart + 2 * cell];
  const float v = result[kNeedleMeansStart + 2 * cell + 1];
  const float speed = flow_speed(u, v);
  const bool moves = speed > 0.0f;
  const int row = cell / params.columns;
  const float side = (float)params.cell_size;
  Needle needle;
  needle.x = ((float)(cell - row * params.columns) + 0.5f) * side;
  needle.y = ((float)row + 0.5f) * side;
  needle.cosine = moves ? u / speed : 1.0f;
  needle.sine = moves ? v / speed : 0.0f;
  needle.length =
      moves ? kNeedleLengthInCells * side * fminf(speed / full_length_flow(params), 1.0f) : 0.0f;
  needle.half_width = fminf(needle.length, kNeedleHalfWidthInCells * side);
  // The hue is the angle less half a turn, here in sixths of a turn from red.
  const float hue = 3.0f + atan2f(needle.sine, needle.cosine) * (3.0f / 3.14159265f);
  needle.red = saturated(fabsf(hue - 3.0f) - 1.0f);
  needle.green = saturated(2.0f - fabsf(hue - 2.0f));
  needle.blue = saturated(2.0f - fabsf(hue - 4.0f));
  return needle;
}

DEVICE void write_needle_vertex(NeedleParams params, Needle needle, int cell, int corner,
                                GLOBAL float* result) {
  const int vertex = kNeedleVertices * cell + corner;
  const float along = corner == 2 || corner == 3 ? needle.length : 0.0f;
  const float across = corner == 1 ? -needle.half_width : corner == 4 ? needle.half_width : 0.0f;
  const int cells = params.columns * params.rows;
  GLOBAL float* place = result + needle_vertices_start(cells) + 3 * vertex;
  place[0] = (needle.x + along * needle.cosine - across * needle.sine) * params.x_scale;
  place[1] = (needle.y + along * needle.sine + across * needle.cosine) * params.y_scale;
  place[2] = corner == 0 || corner == 5 ? 1.0f : 0.7f;
  GLOBAL float* color = result + needle_colors_start(cells) + 3 * vertex;
  color[0] = needle.red;
  color[1] = needle.green;
  color[2] = needle.blue;
}

END_SHARED_CODE
