// The five-point solver (Nister 2004). See models.h.
//
// Five matches leave E = x X + y Y + z Z + W. An essential matrix has det E = 0 and
// (E E' - trace(E E') / 2) E = 0, which are ten cubics. Their monomials are in this order:
//   xxx yyy xxy xyy xxz xx yyz yy xyz xy | xzz xz x yzz yz y zzz zz z 1
// Those of a quadratic are xx xy xz x yy yz y zz z 1. Entry n of E has its coefficients at
// basis[n], basis[9 + n], basis[18 + n] and basis[27 + n].

// Adds sign * E[a] * E[b] to a quadratic.
DEVICE void add_entries_product(const Real* basis, int a, int b, float sign, Real* quadratic) {
  const int monomials[4][4] = {{0, 1, 2, 3}, {1, 4, 5, 6}, {2, 5, 7, 8}, {3, 6, 8, 9}};
  UNROLL for (int i = 0; i < 4; ++i) {
    UNROLL for (int j = 0; j < 4; ++j) quadratic[monomials[i][j]] +=
        real(sign) * basis[9 * i + a] * basis[9 * j + b];
  }
}

// Adds quadratic * E[entry] to a cubic.
DEVICE void add_times_entry(const Real* quadratic, const Real* basis, int entry, Real* cubic) {
  const int monomials[10][4] = {{0, 2, 4, 5},     {2, 3, 8, 9},    {4, 8, 10, 11}, {5, 9, 11, 12},
                                {3, 1, 6, 7},     {8, 6, 13, 14},  {9, 7, 14, 15}, {10, 13, 16, 17},
                                {11, 14, 17, 18}, {12, 15, 18, 19}};
  UNROLL for (int i = 0; i < 10; ++i) {
    UNROLL for (int j = 0; j < 4; ++j) cubic[monomials[i][j]] +=
        quadratic[i] * basis[9 * j + entry];
  }
}

DEVICE void list_constraints(const Real* basis, Real* cubics) {
  UNROLL for (int index = 0; index < 200; ++index) cubics[index] = real(0.0f);
  // The symmetric E E' has six distinct entries, and each cofactor takes a turn in the seventh.
  const int entries[3][3] = {{0, 3, 4}, {3, 1, 5}, {4, 5, 2}};
  Real quadratics[70];
  UNROLL for (int index = 0; index < 60; ++index) quadratics[index] = real(0.0f);
  UNROLL for (int i = 0; i < 3; ++i) {
    UNROLL for (int j = i; j < 3; ++j) {
      UNROLL for (int k = 0; k < 3; ++k)
          add_entries_product(basis, 3 * i + k, 3 * j + k, 1.0f, quadratics + 10 * entries[i][j]);
    }
  }
  UNROLL for (int term = 0; term < 10; ++term) {
    const Real half_trace =
        real(0.5f) * (quadratics[term] + quadratics[10 + term] + quadratics[20 + term]);
    UNROLL for (int i = 0; i < 3; ++i) quadratics[10 * i + term] -= half_trace;
  }
  UNROLL for (int entry = 0; entry < 9; ++entry) {
    UNROLL for (int k = 0; k < 3; ++k) {
      add_times_entry(quadratics + 10 * entries[entry / 3][k], basis, 3 * k + entry % 3,
                      cubics + 20 * entry);
    }
  }
  UNROLL for (int k = 0; k < 3; ++k) {
    Real* cofactor = quadratics + 60;
    UNROLL for (int term = 0; term < 10; ++term) cofactor[term] = real(0.0f);
    add_entries_product(basis, 3 + (k + 1) % 3, 6 + (k + 2) % 3, 1.0f, cofactor);
    add_entries_product(basis, 3 + (k + 2) % 3, 6 + (k + 1) % 3, -1.0f, cofactor);
    add_times_entry(cofactor, basis, k, cubics + 180);
  }
}

// Gauss-Jordan elimination with partial pivoting. Only the last six rows are wanted afterwards.
DEVICE void eliminate(Real* cubics) {
  UNROLL for (int pivot = 0; pivot < 10; ++pivot) {
    Real* own = cubics + 20 * pivot;
    UNROLL for (int row = pivot + 1; row < 10; ++row) {
      Real* other = cubics + 20 * row;
      const Real lead = real_abs(other[pivot]) - real_abs(own[pivot]);
      UNROLL for (int term = pivot; term < 20; ++term) {
        const Real kept = own[term];
        own[term] = lead > real(0.0f) ? other[term] : kept;
        other[term] = lead > real(0.0f) ? kept : other[term];
      }
    }
    const Real scale = real(1.0f) / own[pivot];
    UNROLL for (int term = pivot + 1; term < 20; ++term) own[term] *= scale;
    UNROLL for (int row = pivot < 4 ? pivot : 4; row < 10; ++row) {
      if (row == pivot) continue;
      Real* other = cubics + 20 * row;
      UNROLL for (int term = pivot + 1; term < 20; ++term) other[term] -= other[pivot] * own[term];
    }
  }
}

// A row that starts with m z, less z times the one that starts with m, has only x, y and 1, each
// times a polynomial in z. These lie at 0, 4 and 8 of its 13 coefficients.
DEVICE void subtract_shifted(const Real* with_z, const Real* without, Real* row) {
  UNROLL for (int part = 0; part < 3; ++part) {
    const int terms = part < 2 ? 3 : 4;
    const int lowest = 9 + 3 * part + terms;
    UNROLL for (int power = 0; power <= terms; ++power) {
      row[4 * part + power] = (power < terms ? with_z[lowest - power] : real(0.0f)) -
                              (power > 0 ? without[lowest - power + 1] : real(0.0f));
    }
  }
}

DEVICE Triple hidden_row_at(const Real* row, Real u, Real v) {
  return triple(homogeneous_value(row, 3, u, v), homogeneous_value(row + 4, 3, u, v),
                homogeneous_value(row + 8, 4, u, v));
}

DEVICE void solve_essential(const Real* sample, Real* models) {
  const int steps = 64;
  Real rows[81];
  find_null_space(sample, 5, rows);
  const Real* basis = rows + 45;
  Real cubics[200];
  list_constraints(basis, cubics);
  eliminate(cubics);
  Real hidden[39];
  UNROLL for (int row = 0; row < 3; ++row)
      subtract_shifted(cubics + 80 + 40 * row, cubics + 100 + 40 * row, hidden + 13 * row);
  Real determinant[11];
  UNROLL for (int power = 0; power < 11; ++power) determinant[power] = real(0.0f);
  UNROLL for (int row = 0; row < 3; ++row) {
    const Real* next = hidden + 13 * ((row + 1) % 3);
    const Real* last = hidden + 13 * ((row + 2) % 3);
    Real cofactor[7];
    UNROLL for (int power = 0; power < 7; ++power) cofactor[power] = real(0.0f);
    add_product(next, 3, last + 4, 3, 1.0f, cofactor);
    add_product(last, 3, next + 4, 3, -1.0f, cofactor);
    add_product(cofactor, 6, hidden + 13 * row + 8, 4, 1.0f, determinant);
  }
  Real places[kMaxSolutions];
  bracket_roots(determinant, 10, steps, kMaxSolutions, places);
  for (int root = 0; root < kMaxSolutions; ++root) {
    Real u;
    Real v;
    polish_root(determinant, 10, steps, places[root], &u, &v);
    const Triple mix = unit3(common_normal(unit3(hidden_row_at(hidden, u, v)),
                                           unit3(hidden_row_at(hidden + 13, u, v)),
                                           unit3(hidden_row_at(hidden + 26, u, v))));
    Real* model = models + kModelSize * root;
    UNROLL for (int entry = 0; entry < 9; ++entry) {
      model[entry] = mix.x * basis[entry] + mix.y * basis[9 + entry] +
                     mix.z * (u * basis[18 + entry] + v * basis[27 + entry]);
    }
    finish_epipolar(sample, 5, model);
  }
}
