// Places an extremum of the difference of Gaussians (DoG) between samples, and tests its contrast
// and its curvatures (Lowe 2004, section 4).
#pragma once

#include "features/sift/kernels/layout.h"
#include "runtime/dialect/geometry.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kSiftMaxFitSteps, 5);

// The DoG's second-order expansion at a sample. The coordinates are x, y and the layer.
typedef struct {
  float value;
  Point gradient;
  Point hessian_x, hessian_y, hessian_s;
} DogExpansion;

// `at` points into the lower of the two Gaussian planes.
DEVICE float dog_at(const GLOBAL float* at, int plane_size) { return at[plane_size] - at[0]; }

DEVICE DogExpansion expand_dog(const GLOBAL float* at, int pitch, int plane) {
  const float centre = dog_at(at, plane);
  const Point before =
      point(dog_at(at - 1, plane), dog_at(at - pitch, plane), dog_at(at - plane, plane));
  const Point after =
      point(dog_at(at + 1, plane), dog_at(at + pitch, plane), dog_at(at + plane, plane));
  const int first[3] = {1, 1, pitch};
  const int second[3] = {pitch, plane, plane};
  float mixed[3];
  UNROLL for (int pair = 0; pair < 3; ++pair) {
    const int sum = first[pair] + second[pair];
    const int difference = first[pair] - second[pair];
    mixed[pair] = 0.25f * (dog_at(at + sum, plane) - dog_at(at + difference, plane) -
                           dog_at(at - difference, plane) + dog_at(at - sum, plane));
  }
  const DogExpansion expansion = {centre,
                                  scaled(minus(after, before), 0.5f),
                                  {after.x + before.x - 2.0f * centre, mixed[0], mixed[1]},
                                  {mixed[0], after.y + before.y - 2.0f * centre, mixed[2]},
                                  {mixed[1], mixed[2], after.z + before.z - 2.0f * centre}};
  return expansion;
}

// Newton's step by Cramer's rule. As in OpenCV, it is zero if the Hessian is singular.
DEVICE Point newton_step(DogExpansion dog) {
  const Point x = cross_product(dog.hessian_y, dog.hessian_s);
  const Point y = cross_product(dog.hessian_s, dog.hessian_x);
  const Point s = cross_product(dog.hessian_x, dog.hessian_y);
  const float determinant = dot_product(dog.hessian_x, x);
  return scaled(point(dot_product(x, dog.gradient), dot_product(y, dog.gradient),
                      dot_product(s, dog.gradient)),
                determinant != 0.0f ? -1.0f / determinant : 0.0f);
}

DEVICE bool lies_along_edge(DogExpansion dog, float ratio) {
  const float determinant = dog.hessian_x.x * dog.hessian_y.y - square(dog.hessian_x.y);
  return square(dog.hessian_x.x + dog.hessian_y.y) * ratio >= square(ratio + 1.0f) * determinant;
}

// The strip's rows to search: all from which an extremum can move into those that it answers for.
DEVICE int first_search_row(const GLOBAL SiftLevel* level) {
  return max_int(level->first_row - kSiftMaxWalk, kSiftBorder);
}
DEVICE int end_search_row(const GLOBAL SiftLevel* level) {
  return min_int(level->end_row + kSiftMaxWalk, level->rows - kSiftBorder);
}

// A sample's offset in the pyramid.
DEVICE int sift_sample(const GLOBAL SiftLevel* level, int column, int row, int plane) {
  return level->planes + plane * level->plane_size + row * level->pitch + column;
}

// Returns whether the extremum at a sample gives a keypoint. Two may end on the same sample, and
// then give the same one.
DEVICE bool place_extremum(SiftParams params, const GLOBAL SiftLevel* level,
                           const GLOBAL float* pyramid, int column, int row, int layer,
                           SiftExtremum* extremum) {
  const int start_row = row;
  DogExpansion dog;
  Point offset;
  for (int step = 1;; ++step) {
    dog = expand_dog(pyramid + sift_sample(level, column, row, layer), level->pitch,
                     level->plane_size);
    offset = newton_step(dog);
    const float longest = fmaxf(fmaxf(fabsf(offset.x), fabsf(offset.y)), fabsf(offset.z));
    if (longest < 0.5f) break;
    if (step == kSiftMaxFitSteps || !(longest < 65536.0f)) return false;
    column += (int)rintf(offset.x);
    row += (int)rintf(offset.y);
    layer += (int)rintf(offset.z);
    if (layer < 1 || layer > params.layers || min_int(column, row) < kSiftBorder ||
        min_int(level->width - column, level->rows - row) <= kSiftBorder ||
        max_int(row - start_row, start_row - row) > kSiftMaxWalk) {
      return false;
    }
  }
  const float response =
      fabsf(dog.value + 0.5f * dot_product(dog.gradient, offset)) * (1.0f / 255.0f);
  if (!(response >= params.min_response) || lies_along_edge(dog, params.edge_ratio) ||
      row < level->first_row || row >= level->end_row) {
    return false;
  }
  const float scale = params.sigma * exp2f(((float)layer + offset.z) / (float)params.layers);
  const float to_image = power_of_two(level->octave);
  const int sublayer = (int)rintf((offset.z + 0.5f) * 255.0f);
  const SiftExtremum placed = {
      {((float)column + offset.x) * to_image, ((float)(level->top + row) + offset.y) * to_image,
       2.0f * scale * to_image, 0.0f, response, (level->octave & 255) | layer << 8 | sublayer << 16,
       0},
      level->image,
      column,
      row,
      layer,
      scale};
  *extremum = placed;
  return true;
}

// The column or row of the mask's pixel that allows a keypoint.
DEVICE int mask_pixel(float position) { return (int)floorf(position + 0.5f); }

END_SHARED_CODE
