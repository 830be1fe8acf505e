// The exact distance transform, one axis at a time (Saito and Toriwaki 1994). After the first, a
// cell looks outwards along the axis only until no farther cell could be nearer, which in a room is
// a few steps.
#pragma once

#include "runtime/dialect/geometry.h"

BEGIN_SHARED_CODE

typedef struct {
  int columns, rows, layers;
  float cell_size;
  Point origin;
  int points;  // It is the number that are sampled.
} DistanceParams;
ASSERT_SIZE(DistanceParams, 32);

// In cells: no obstacle is this far off. Its square and that of a side fit an int together.
INT_CONSTANT(kNoObstacle, 29000);

DEVICE float metres_of_squared(int squared, float cell_size) {
  return squared < kNoObstacle * kNoObstacle ? cell_size * sqrtf((float)squared) : INFINITY;
}

// A work-item owns one line along z at a time. It writes squared distances.
KERNEL distance_along_z(const GLOBAL DistanceParams* params, const GLOBAL signed char* cells,
                        GLOBAL int* squares) {
  await_earlier_launches();
  const int area = params->columns * params->rows;
  const int end = area * params->layers;
  for (int first = global_id(); first < area; first += global_size()) {
    int distance = kNoObstacle;
    for (int at = first; at < end; at += area) {
      distance = cells[at] > 0 ? 0 : min_int(distance + 1, kNoObstacle);
      squares[at] = distance;
    }
    for (int at = end - area + first; at >= 0; at -= area) {
      distance = min_int(distance + 1, squares[at]);
      squares[at] = distance * distance;
    }
  }
}

// `own` is at `place` in a line of `length` cells that are `stride` apart. A step past an end reads
// that end again, from farther than it is, which changes nothing.
DEVICE int nearest_along(const GLOBAL int* own, int place, int length, int stride) {
  int least = *own;
  const int reach = max_int(place, length - 1 - place);
  for (int first = 1; first <= reach && first * first < least; first += 4) {
    UNROLL for (int step = 0; step < 4; ++step) {
      const int steps = first + step;
      least =
          min_int(least, steps * steps + min_int(own[-min_int(steps, place) * stride],
                                                 own[min_int(steps, length - 1 - place) * stride]));
    }
  }
  return least;
}

// A work-item owns a cell at a time.
KERNEL distance_along_y(const GLOBAL DistanceParams* params, const GLOBAL int* squares,
                        GLOBAL int* nearer) {
  await_earlier_launches();
  const int columns = params->columns;
  const int rows = params->rows;
  for (int at = global_id(); at < columns * rows * params->layers; at += global_size())
    nearer[at] = nearest_along(squares + at, at / columns % rows, rows, columns);
}

// The same.
KERNEL distance_along_x(const GLOBAL DistanceParams* params, const GLOBAL signed char* cells,
                        const GLOBAL int* squares, GLOBAL float* metres) {
  await_earlier_launches();
  const int columns = params->columns;
  for (int at = global_id(); at < columns * params->rows * params->layers; at += global_size()) {
    metres[at] = cells[at] == 0
                     ? NAN
                     : metres_of_squared(nearest_along(squares + at, at % columns, columns, 1),
                                         params->cell_size);
  }
}

// It has the layout of the public DistanceSample.
typedef struct {
  float distance;
  Point gradient;
} DistanceValue;
ASSERT_SIZE(DistanceValue, 16);

// The corners that have been seen share the weight of those that have not.
DEVICE DistanceValue sample_distance(DistanceParams params, const GLOBAL float* metres,
                                     Point position) {
  DistanceValue value = {NAN, {NAN, NAN, NAN}};
  const Point at = scaled(minus(position, params.origin), 1.0f / params.cell_size);
  const bool is_inside = at.x > -0.5f && at.x < (float)params.columns - 0.5f && at.y > -0.5f &&
                         at.y < (float)params.rows - 0.5f && at.z > -0.5f &&
                         at.z < (float)params.layers - 0.5f;
  if (!is_inside) return value;
  const float own = metres[((int)rintf(at.z) * params.rows + (int)rintf(at.y)) * params.columns +
                           (int)rintf(at.x)];
  // NaN and infinity stay as they are.
  if (!(own < INFINITY)) {
    value.distance = own;
    return value;
  }
  const Point low = point(floorf(at.x), floorf(at.y), floorf(at.z));
  const Point fraction = minus(at, low);
  float sum = 0.0f;
  float total = 0.0f;
  Point sum_slope = point(0.0f, 0.0f, 0.0f);
  Point total_slope = sum_slope;
  UNROLL for (int corner = 0; corner < 8; ++corner) {
    const int x = (int)low.x + (corner & 1);
    const int y = (int)low.y + (corner >> 1 & 1);
    const int z = (int)low.z + (corner >> 2);
    if (x < 0 || y < 0 || z < 0 || x >= params.columns || y >= params.rows || z >= params.layers)
      continue;
    const float distance = metres[(z * params.rows + y) * params.columns + x];
    if (!(distance < INFINITY)) continue;
    const Point sign =
        point(corner & 1 ? 1.0f : -1.0f, corner & 2 ? 1.0f : -1.0f, corner & 4 ? 1.0f : -1.0f);
    const Point share =
        point(0.5f + sign.x * (fraction.x - 0.5f), 0.5f + sign.y * (fraction.y - 0.5f),
              0.5f + sign.z * (fraction.z - 0.5f));
    const Point slope =
        point(sign.x * share.y * share.z, sign.y * share.x * share.z, sign.z * share.x * share.y);
    sum += share.x * share.y * share.z * distance;
    total += share.x * share.y * share.z;
    sum_slope = plus(sum_slope, scaled(slope, distance));
    total_slope = plus(total_slope, slope);
  }
  value.distance = sum / total;
  value.gradient = scaled(minus(sum_slope, scaled(total_slope, value.distance)),
                          1.0f / (total * params.cell_size));
  return value;
}

// A work-item owns a point at a time.
KERNEL sample_distances(const GLOBAL DistanceParams* params, const GLOBAL float* metres,
                        const GLOBAL Point* points, GLOBAL DistanceValue* samples) {
  await_earlier_launches();
  for (int index = global_id(); index < params->points; index += global_size())
    samples[index] = sample_distance(*params, metres, points[index]);
}

END_SHARED_CODE
