// Small linear algebra and polynomials, with no branch on a value. See models.h for `Real`.

#ifdef __OPENCL_VERSION__
// A struct is returned through a pointer, which Clang marks in a way that Oclgrind cannot run.
typedef float3 Triple;
#else
typedef struct {
  Real x, y, z;
} Triple;
#endif

DEVICE Real no_real(void) { return real(bits_to_float(0x7fc00000U)); }
DEVICE Real real_abs(Real value) { return value < real(0.0f) ? -value : value; }

DEVICE Triple triple(Real x, Real y, Real z) {
  Triple made;
  made.x = x;
  made.y = y;
  made.z = z;
  return made;
}
DEVICE Triple row_of_matrix(const Real* matrix, int row) {
  return triple(matrix[3 * row], matrix[3 * row + 1], matrix[3 * row + 2]);
}
DEVICE Triple column_of_matrix(const Real* matrix, int column) {
  return triple(matrix[column], matrix[3 + column], matrix[6 + column]);
}
DEVICE void set_row(Real* matrix, int row, Triple values) {
  matrix[3 * row] = values.x;
  matrix[3 * row + 1] = values.y;
  matrix[3 * row + 2] = values.z;
}
DEVICE Real dot3(Triple a, Triple b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
DEVICE Triple cross3(Triple a, Triple b) {
  return triple(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}
DEVICE Triple scale3(Triple a, Real by) { return triple(a.x * by, a.y * by, a.z * by); }
DEVICE Triple minus3(Triple a, Triple b) { return triple(a.x - b.x, a.y - b.y, a.z - b.z); }
DEVICE Triple mix3(Triple a, Real of_a, Triple b, Real of_b) {
  return triple(a.x * of_a + b.x * of_b, a.y * of_a + b.y * of_b, a.z * of_a + b.z * of_b);
}
DEVICE Triple unit3(Triple a) { return scale3(a, real(1.0f) / real_sqrt(dot3(a, a))); }
DEVICE Triple times3(const Real* matrix, Triple a) {
  return triple(dot3(row_of_matrix(matrix, 0), a), dot3(row_of_matrix(matrix, 1), a),
                dot3(row_of_matrix(matrix, 2), a));
}
DEVICE Triple longer3(Triple a, Triple b) {
  const Real lead = dot3(a, a) - dot3(b, b);
  const Real zero = real(0.0f);
  return triple(lead > zero ? a.x : b.x, lead > zero ? a.y : b.y, lead > zero ? a.z : b.z);
}

// The direction at right angles to three vectors that lie in a plane.
DEVICE Triple common_normal(Triple a, Triple b, Triple c) {
  return longer3(longer3(cross3(a, b), cross3(b, c)), cross3(c, a));
}

DEVICE void find_cofactors(const Real* matrix, Real* cofactors) {
  UNROLL for (int row = 0; row < 3; ++row) {
    set_row(cofactors, row,
            cross3(row_of_matrix(matrix, (row + 1) % 3), row_of_matrix(matrix, (row + 2) % 3)));
  }
}

DEVICE Real dot9(const Real* a, const Real* b) {
  Real sum = a[0] * b[0];
  UNROLL for (int index = 1; index < 9; ++index) sum += a[index] * b[index];
  return sum;
}

DEVICE void normalize9(Real* values) {
  const Real scale = real(1.0f) / real_sqrt(dot9(values, values));
  UNROLL for (int index = 0; index < 9; ++index) values[index] *= scale;
}

// Polynomials list their coefficients from the constant one up. This adds sign * a * b to `sum`.
DEVICE void add_product(const Real* a, int a_degree, const Real* b, int b_degree, float sign,
                        Real* sum) {
  UNROLL for (int i = 0; i <= a_degree; ++i) {
    UNROLL for (int j = 0; j <= b_degree; ++j) sum[i + j] += real(sign) * a[i] * b[j];
  }
}

// The polynomial at u / v, times v to its degree.
DEVICE Real homogeneous_value(const Real* coefficients, int degree, Real u, Real v) {
  Real value = coefficients[degree];
  Real power = v;
  UNROLL for (int index = degree - 1; index >= 0; --index) {
    value = value * u + coefficients[index] * power;
    power *= v;
  }
  return value;
}

// Roots are sought as ratios u / v, of which one is 1 and the other from -1 to 1. So a large root
// is as exact as any. A walk of 2 * `steps` goes through u from -1 to 1, and then v from 1 to -1.
// For each of the first `count` changes of sign, this gives the steps before it, or else all of
// them.
DEVICE void bracket_roots(const Real* coefficients, int degree, int steps, int count,
                          Real* places) {
  UNROLL for (int root = 0; root < count; ++root) places[root] = real(0.0f);
  Real changes = real(0.0f);
  Real last = homogeneous_value(coefficients, degree, real(-1.0f), real(1.0f));
  UNROLL for (int side = 0; side < 2; ++side) {
    for (int step = 1; step <= steps; ++step) {
      const float rising = 2.0f * (float)step / (float)steps - 1.0f;
      const Real at = real(side == 0 ? rising : -rising);
      Real value = coefficients[side == 0 ? degree : 0];
      UNROLL for (int index = 1; index <= degree; ++index) value =
          value * at + coefficients[side == 0 ? degree - index : index];
      value = value < real(0.0f) ? real(-1.0f) : real(1.0f);
      changes += value * last < real(0.0f) ? real(1.0f) : real(0.0f);
      last = value;
      UNROLL for (int root = 0; root < count; ++root) places[root] +=
          changes < real((float)root + 0.5f) ? real(1.0f) : real(0.0f);
    }
  }
}

// Narrows one such bracket by bisection and then Newton's method. It gives NaN if there is none.
DEVICE void polish_root(const Real* coefficients, int degree, int steps, Real place, Real* u,
                        Real* v) {
  const Real zero = real(0.0f);
  const Real one = real(1.0f);
  const Real side = place - real((float)steps - 0.5f);  // It is above 0 where v varies.
  Real own[11];
  UNROLL for (int index = 0; index <= degree; ++index) own[index] =
      side > zero ? coefficients[degree - index] : coefficients[index];
  float width = 2.0f / (float)steps;
  Real low = side > zero ? real(3.0f - width) - place * real(width) : place * real(width) - one;
  const Real sign = homogeneous_value(own, degree, low, one) < zero ? -one : one;
  for (int halving = 0; halving < 5; ++halving) {
    width *= 0.5f;
    const Real middle = low + real(width);
    low = sign * homogeneous_value(own, degree, middle, one) > zero ? middle : low;
  }
  const Real high = low + real(width);
  Real at = low + real(0.5f * width);
  for (int step = 0; step < 2; ++step) {
    Real value = own[degree];
    Real slope = zero;
    UNROLL for (int index = degree - 1; index >= 0; --index) {
      slope = slope * at + value;
      value = value * at + own[index];
    }
    at -= value / slope;
    at = at > low ? at : low;
    at = at < high ? at : high;
  }
  at = place < real(2.0f * (float)steps - 0.5f) ? at : no_real();
  *u = side > zero ? one : at;
  *v = side > zero ? at : one;
}

// The coefficients of det(u a + v b), for 3x3 matrices.
DEVICE void pencil_determinant(const Real* a, const Real* b, Real* cubic) {
  Real cofactors[9];
  find_cofactors(a, cofactors);
  cubic[3] = dot3(row_of_matrix(cofactors, 0), row_of_matrix(a, 0));
  cubic[2] = dot9(cofactors, b);
  find_cofactors(b, cofactors);
  cubic[1] = dot9(cofactors, a);
  cubic[0] = dot3(row_of_matrix(cofactors, 0), row_of_matrix(b, 0));
}
