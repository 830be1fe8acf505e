// What the essential and the fundamental matrix share, and the latter's solver. See models.h.

DEVICE Triple first_ray(const Real* match) { return triple(match[0], match[1], real(1.0f)); }
DEVICE Triple second_ray(const Real* match) { return triple(match[3], match[4], real(1.0f)); }

// Sampson's first-order distance from x2' M x1 = 0, squared, in pixels.
DEVICE Real epipolar_error(const Real* model, const Real* match) {
  const Triple line = times3(model, first_ray(match));
  const Real back_x = dot3(column_of_matrix(model, 0), second_ray(match));
  const Real back_y = dot3(column_of_matrix(model, 1), second_ray(match));
  const Real miss = dot3(line, second_ray(match));
  return miss * miss /
         (match[5] * (line.x * line.x + line.y * line.y) +
          match[2] * (back_x * back_x + back_y * back_y));
}

// Makes nine orthonormal rows, of which the last 9 - `count` span the matrices that the matches
// satisfy. Those start from arbitrary vectors, so no motion is a special case for the solvers.
DEVICE void find_null_space(const Real* sample, int count, Real* rows) {
  UNROLL for (int row = 0; row < 9; ++row) {
    Real* own = rows + 9 * row;
    UNROLL for (int entry = 0; entry < 9; ++entry) {
      if (row < count) {
        const Real* match = sample + kMatchSize * row;
        own[entry] = (entry / 3 < 2 ? match[3 + entry / 3] : real(1.0f)) *
                     (entry % 3 < 2 ? match[entry % 3] : real(1.0f));
      } else {
        own[entry] = real((float)(hash32(9 * row + entry) & 255U) - 127.5f);
      }
    }
    UNROLL for (int earlier = 0; earlier < row; ++earlier) {
      const Real along = dot9(own, rows + 9 * earlier);
      UNROLL for (int entry = 0; entry < 9; ++entry) own[entry] -=
          along * rows[9 * earlier + entry];
    }
    normalize9(own);
  }
}

// Normalises a solution, and voids it unless all of the sample can lie in front of both cameras:
// the oriented epipolar constraint (Chum, Werner and Matas 2004).
DEVICE void finish_epipolar(const Real* sample, int count, Real* model) {
  normalize9(model);
  const Triple epipole = common_normal(column_of_matrix(model, 0), column_of_matrix(model, 1),
                                       column_of_matrix(model, 2));
  Real votes = real(0.0f);
  UNROLL for (int index = 0; index < count; ++index) {
    const Real* match = sample + kMatchSize * index;
    const Real side = dot3(cross3(epipole, second_ray(match)), times3(model, first_ray(match)));
    votes += side > real(0.0f) ? real(1.0f) : real(-1.0f);
  }
  model[0] = real_abs(votes) > real((float)count - 0.5f) ? model[0] : no_real();
  UNROLL for (int entry = 9; entry < kModelSize; ++entry) model[entry] = real(0.0f);
}

// Seven matches leave a pencil of matrices, of which one or three are singular.
DEVICE void solve_fundamental(const Real* sample, Real* models) {
  const int steps = 16;
  Real rows[81];
  find_null_space(sample, 7, rows);
  Real cubic[4];
  pencil_determinant(rows + 63, rows + 72, cubic);
  Real places[3];
  bracket_roots(cubic, 3, steps, 3, places);
  UNROLL for (int root = 0; root < 3; ++root) {
    Real u;
    Real v;
    polish_root(cubic, 3, steps, places[root], &u, &v);
    Real* model = models + kModelSize * root;
    UNROLL for (int entry = 0; entry < 9; ++entry) model[entry] =
        u * rows[63 + entry] + v * rows[72 + entry];
    finish_epipolar(sample, 7, model);
  }
}
