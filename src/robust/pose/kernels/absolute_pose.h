// A camera's pose from three sightings (P3P). See models.h.
//
// The points' distances from each other give two conics in their three depths. A singular one of
// their pencil is a pair of planes, and each plane meets the conics twice (Persson and Nordberg
// 2018).

DEVICE Triple world_point(const Real* match) { return triple(match[3], match[4], match[5]); }

DEVICE Triple in_camera(const Real* model, const Real* match) {
  const Triple turned = times3(model, world_point(match));
  return triple(turned.x + model[9], turned.y + model[10], turned.z + model[11]);
}

// The squared reprojection error, in pixels. It is NaN behind the camera.
DEVICE Real reprojection_error(const Real* model, const Real* match) {
  const Triple seen = in_camera(model, match);
  const Real across = seen.x - match[0] * seen.z;
  const Real down = seen.y - match[1] * seen.z;
  return seen.z > real(0.0f) ? (across * across + down * down) / (match[2] * seen.z * seen.z)
                             : no_real();
}

// Adds factor * |w.x a + w.y b + w.z c|^2 to the conic in w.
DEVICE void add_squared_length(Triple a, Triple b, Triple c, Real factor, Real* conic) {
  const Triple columns[3] = {a, b, c};
  UNROLL for (int entry = 0; entry < 9; ++entry) conic[entry] +=
      factor * dot3(columns[entry / 3], columns[entry % 3]);
}

// A singular conic l m' + m l' has the cofactors -p p', with p = l x m. Adding p's cross-product
// matrix leaves a multiple of l m' alone.
DEVICE void split_into_planes(Real* conic, Triple* normals) {
  Real cofactors[9];
  find_cofactors(conic, cofactors);
  const Triple along = longer3(longer3(row_of_matrix(cofactors, 0), row_of_matrix(cofactors, 1)),
                               row_of_matrix(cofactors, 2));
  const Triple axis = scale3(unit3(along), real_sqrt(-cofactors[0] - cofactors[4] - cofactors[8]));
  conic[1] -= axis.z;
  conic[2] += axis.y;
  conic[3] += axis.z;
  conic[5] -= axis.x;
  conic[6] -= axis.y;
  conic[7] += axis.x;
  normals[0] = unit3(
      longer3(longer3(row_of_matrix(conic, 0), row_of_matrix(conic, 1)), row_of_matrix(conic, 2)));
  normals[1] = unit3(longer3(longer3(column_of_matrix(conic, 0), column_of_matrix(conic, 1)),
                             column_of_matrix(conic, 2)));
}

// Orthonormal rows for the triangle with these two sides.
DEVICE void frame_of_sides(Triple first, Triple second, Real* frame) {
  const Triple along = unit3(first);
  const Triple normal = unit3(cross3(first, second));
  set_row(frame, 0, along);
  set_row(frame, 1, cross3(normal, along));
  set_row(frame, 2, normal);
}

DEVICE void solve_absolute(const Real* sample, Real* models) {
  const Real zero = real(0.0f);
  const Triple none = triple(zero, zero, zero);
  const Triple origin = world_point(sample);
  const Triple side_b = minus3(world_point(sample + kMatchSize), origin);
  const Triple side_c = minus3(world_point(sample + 2 * kMatchSize), origin);
  Real world_frame[9];
  frame_of_sides(side_b, side_c, world_frame);
  const Real total = dot3(side_b, side_b) + dot3(side_c, side_c);
  const Real opposite = dot3(minus3(side_c, side_b), minus3(side_c, side_b)) / total;

  // The depths are w.x / angle, and that plus w.y and plus w.z. With the rays' small angle taken
  // out, a distant triangle is as well conditioned as a near one.
  const Triple ray_a = unit3(first_ray(sample));
  const Triple ray_b = unit3(first_ray(sample + kMatchSize));
  const Triple ray_c = unit3(first_ray(sample + 2 * kMatchSize));
  const Real per_angle = real(1.0f) / real_sqrt(dot3(minus3(ray_b, ray_a), minus3(ray_b, ray_a)) +
                                                dot3(minus3(ray_c, ray_a), minus3(ray_c, ray_a)));
  const Triple turn_b = scale3(minus3(ray_b, ray_a), per_angle);
  const Triple turn_c = scale3(minus3(ray_c, ray_a), per_angle);
  Real first[9];
  Real second[9];
  UNROLL for (int entry = 0; entry < 9; ++entry) first[entry] = second[entry] = zero;
  add_squared_length(turn_b, ray_b, none, opposite, first);
  add_squared_length(minus3(turn_b, turn_c), ray_b, minus3(none, ray_c),
                     -dot3(side_b, side_b) / total, first);
  add_squared_length(turn_b, ray_b, none, dot3(side_c, side_c) / total, second);
  add_squared_length(turn_c, none, ray_c, -dot3(side_b, side_b) / total, second);
  normalize9(first);
  const Real shared = dot9(first, second);
  UNROLL for (int entry = 0; entry < 9; ++entry) second[entry] -= shared * first[entry];
  normalize9(second);

  const int steps = 8;
  Real cubic[4];
  pencil_determinant(first, second, cubic);
  Real place;
  bracket_roots(cubic, 3, steps, 1, &place);
  Real u;
  Real v;
  polish_root(cubic, 3, steps, place, &u, &v);
  Real singular[9];
  Real other[9];
  UNROLL for (int entry = 0; entry < 9; ++entry) {
    singular[entry] = u * first[entry] + v * second[entry];
    other[entry] = v * first[entry] - u * second[entry];
  }
  Triple normals[2];
  split_into_planes(singular, normals);

  UNROLL for (int solution = 0; solution < 4; ++solution) {
    const Triple normal = normals[solution / 2];
    const Triple p =
        unit3(longer3(triple(-normal.y, normal.x, zero), triple(zero, -normal.z, normal.y)));
    const Triple q = cross3(normal, p);
    const Real pp = dot3(p, times3(other, p));
    const Real pq = dot3(p, times3(other, q));
    const Real qq = dot3(q, times3(other, q));
    const Real root = real_sqrt(pq * pq - pp * qq);
    const Real large = pq > zero ? -pq - root : root - pq;
    Triple w = solution % 2 == 0 ? mix3(p, large, q, pp) : mix3(p, qq, q, large);
    w = scale3(w, w.x < zero ? real(-1.0f) : real(1.0f));
    const Triple seen_b = mix3(turn_b, w.x, ray_b, w.y);
    const Triple seen_c = mix3(turn_c, w.x, ray_c, w.z);
    Real frame[9];
    frame_of_sides(seen_b, seen_c, frame);
    Real* model = models + kModelSize * solution;
    UNROLL for (int entry = 0; entry < 9; ++entry) {
      model[entry] =
          dot3(column_of_matrix(frame, entry / 3), column_of_matrix(world_frame, entry % 3));
    }
    const Real depth = w.x * per_angle;
    const Real scale = real_sqrt(total / (dot3(seen_b, seen_b) + dot3(seen_c, seen_c)));
    set_row(model, 3, minus3(scale3(ray_a, depth * scale), times3(model, origin)));
    model[0] = depth + (w.y < w.z ? w.y : w.z) > zero ? model[0] : no_real();
  }
}
