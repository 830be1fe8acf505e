// Small dense linear algebra for ICP, for kernels and the CPU back end. A motion is six numbers,
// (tx, ty, tz, rx, ry, rz); a symmetric 6x6 matrix is its lower triangle, row by row.
#pragma once

#include "runtime/dialect/geometry.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kTriangleSize, 21);

DEVICE int triangle_index(int row, int column) { return row * (row + 1) / 2 + column; }

// The sum of the weights behind a Hessian, since normals have unit length.
DEVICE float total_weight(const float* hessian) {
  return hessian[triangle_index(0, 0)] + hessian[triangle_index(1, 1)] +
         hessian[triangle_index(2, 2)];
}

// Replaces the matrix by its Cholesky factor, with reciprocals on the diagonal.
// Returns whether it was positive definite.
DEVICE bool factor_cholesky(float* matrix) {
  bool definite = true;
  UNROLL for (int row = 0; row < 6; ++row) {
    UNROLL for (int column = 0; column < 6; ++column) {
      if (column > row) continue;
      float rest = matrix[triangle_index(row, column)];
      UNROLL for (int inner = 0; inner < 6; ++inner) {
        if (inner >= column) continue;
        rest -= matrix[triangle_index(row, inner)] * matrix[triangle_index(column, inner)];
      }
      if (column == row) definite = definite && rest > 1e-20f;
      matrix[triangle_index(row, column)] = column == row
                                                ? rsqrtf(fmaxf(rest, 1e-20f))
                                                : rest * matrix[triangle_index(column, column)];
    }
  }
  return definite;
}

// Replaces the right-hand side by the solution.
DEVICE void solve_factored(const float* factor, float* vector) {
  UNROLL for (int row = 0; row < 6; ++row) {
    UNROLL for (int column = 0; column < 6; ++column) {
      if (column < row) vector[row] -= factor[triangle_index(row, column)] * vector[column];
    }
    vector[row] *= factor[triangle_index(row, row)];
  }
  UNROLL for (int column = 5; column >= 0; --column) {
    UNROLL for (int row = 5; row >= 0; --row) {
      if (row > column) vector[column] -= factor[triangle_index(row, column)] * vector[row];
    }
    vector[column] *= factor[triangle_index(column, column)];
  }
}

// The Cayley map: an exact rotation that agrees with the exponential to second order, and needs no
// sine, which compilers would each round their own way.
DEVICE Rigid cayley_map(Twist twist) {
  const Point g = scaled(twist.turn, 0.5f);
  const float k = 2.0f / (1.0f + dot_product(g, g));
  const Rigid motion = {
      {1.0f - k * (g.y * g.y + g.z * g.z), k * (g.x * g.y - g.z), k * (g.x * g.z + g.y)},
      {k * (g.x * g.y + g.z), 1.0f - k * (g.x * g.x + g.z * g.z), k * (g.y * g.z - g.x)},
      {k * (g.x * g.z - g.y), k * (g.y * g.z + g.x), 1.0f - k * (g.x * g.x + g.y * g.y)},
      twist.shift};
  return motion;
}

END_SHARED_CODE
