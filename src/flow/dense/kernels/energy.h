// The energy of the refinement (Brox et al. 2004): constancy of grey values and of their slopes,
// each normalised (Zimmer et al. 2011), and smoothness that gives way at edges, all under the
// penalty sqrt(x^2 + knee^2). It has no guard, because each back end and instruction set includes
// it after defining:
//   Real        a float or a vector of them, with real, least, greatest, inverse_root, if_positive
//   TilePlace   a pixel or a vector of them, with Real tile_value(place, plane, across, down)

typedef struct {
  Real before, from, to, after;
} CubicWeights;

// An interpolator that delays fine detail more than coarse biases the flow by as much, and both
// the linear one and Catmull-Rom's do. This one's delay is nearly even. With -0.5 for -0.68 and
// thirds for 0.375 and 0.25 it would be Lagrange's, whose response falls off sooner.
DEVICE CubicWeights cubic_weights(Real share) {
  const Real dip = real(-0.68f) * share * (real(1.0f) - share);
  const Real after = dip * (real(0.375f) + real(0.25f) * share);
  const Real before = dip - after;
  const Real to = share + before - after - after;
  const CubicWeights weights = {before, real(1.0f) - to - dip, to, after};
  return weights;
}

DEVICE Real cubic_sum(CubicWeights weights, Real before, Real from, Real to, Real after) {
  return weights.before * before + weights.from * from + (weights.to * to + weights.after * after);
}

// x u + y v + t = 0, scaled so that its error is in pixels.
typedef struct {
  Real x, y, t;
} FlowConstraint;

typedef struct {
  FlowConstraint grey, slope_x, slope_y;
} FlowConstraints;

DEVICE FlowConstraint constraint_of(Real x, Real y, Real change, Real u, Real v, Real trust) {
  const Real scale = trust * inverse_root(x * x + y * y + real(kFaintSlope * kFaintSlope));
  const FlowConstraint constraint = {scale * x, scale * y, scale * (change - x * u - y * v)};
  return constraint;
}

DEVICE Real difference_along(TilePlace place, int plane, int across, int down) {
  return tile_value(place, plane, across, down) - tile_value(place, plane, -across, -down);
}

DEVICE Real slope_along(TilePlace place, int plane, int across, int down) {
  return real(8.0f / 12.0f) * difference_along(place, plane, across, down) -
         real(1.0f / 12.0f) * difference_along(place, plane, 2 * across, 2 * down);
}

DEVICE Real curve_along(TilePlace place, int across, int down) {
  const Real centre = tile_value(place, kMeanPlane, 0, 0);
  return real(0.25f) * (tile_value(place, kMeanPlane, 2 * across, 2 * down) - centre +
                        tile_value(place, kMeanPlane, -2 * across, -2 * down) - centre);
}

// Linearised at the tile's present flow.
DEVICE FlowConstraints constraints_at(TilePlace place) {
  const Real u = tile_value(place, kUPlane, 0, 0);
  const Real v = tile_value(place, kVPlane, 0, 0);
  const Real change = tile_value(place, kChangePlane, 0, 0);
  const Real seen = tile_value(place, kSeenPlane, -1, 0) * tile_value(place, kSeenPlane, 1, 0) *
                    tile_value(place, kSeenPlane, 0, -1) * tile_value(place, kSeenPlane, 0, 1);
  const Real divergence =
      difference_along(place, kUPlane, 1, 0) + difference_along(place, kVPlane, 0, 1);
  const Real doubt = real(kCoveringDoubt) * least(divergence, real(0.0f));
  const Real trust = seen * inverse_root(real(1.0f) + doubt * doubt);
  const Real twist =
      real(0.25f) * (tile_value(place, kMeanPlane, 1, 1) - tile_value(place, kMeanPlane, -1, 1) +
                     tile_value(place, kMeanPlane, -1, -1) - tile_value(place, kMeanPlane, 1, -1));
  const FlowConstraints constraints = {
      constraint_of(slope_along(place, kMeanPlane, 1, 0), slope_along(place, kMeanPlane, 0, 1),
                    change, u, v, trust),
      constraint_of(curve_along(place, 1, 0), twist,
                    real(0.5f) * difference_along(place, kChangePlane, 1, 0), u, v, trust),
      constraint_of(twist, curve_along(place, 0, 1),
                    real(0.5f) * difference_along(place, kChangePlane, 0, 1), u, v, trust)};
  return constraints;
}

// How much a pixel and its neighbour should move alike, by their grey values in A.
DEVICE Real kinship_with(TilePlace place, int across, int down, float smoothness) {
  const Real step =
      real(1.0f / kEdgeContrast) *
      (tile_value(place, kMeanPlane, across, down) - tile_value(place, kMeanPlane, 0, 0) -
       real(0.5f) *
           (tile_value(place, kChangePlane, across, down) - tile_value(place, kChangePlane, 0, 0)));
  const Real root = inverse_root(real(1.0f) + step * step);
  return real(smoothness) * (real(kEdgeFloor) + root * root);
}

// The weight between the two, under the tile's present flow.
DEVICE Real link_with(TilePlace place, int across, int down, Real kinship) {
  const Real u = tile_value(place, kUPlane, across, down) - tile_value(place, kUPlane, 0, 0);
  const Real v = tile_value(place, kVPlane, across, down) - tile_value(place, kVPlane, 0, 0);
  return kinship * inverse_root(u * u + v * v + real(kSmoothKnee * kSmoothKnee));
}

typedef struct {
  Real left, right, up, down;
} PixelLinks;

// A pixel's two equations. A rate is the over-relaxation divided by the diagonal, or 0 for a
// pixel that must not move.
typedef struct {
  Real rate_u, rate_v, coupling, rest_u, rest_v;
} PixelEquations;

DEVICE PixelEquations equations_at(TilePlace place, FlowConstraints constraints, PixelLinks links,
                                   Real movable) {
  const Real u = tile_value(place, kUPlane, 0, 0);
  const Real v = tile_value(place, kVPlane, 0, 0);
  const FlowConstraint a = constraints.grey;
  const FlowConstraint b = constraints.slope_x;
  const FlowConstraint c = constraints.slope_y;
  const Real error_a = a.x * u + a.y * v + a.t;
  const Real error_b = b.x * u + b.y * v + b.t;
  const Real error_c = c.x * u + c.y * v + c.t;
  const Real knee = real(kDataKnee * kDataKnee);
  const Real grey = real(kGreyWeight) * inverse_root(error_a * error_a + knee);
  const Real slope =
      real(kSlopeWeight) * inverse_root(error_b * error_b + error_c * error_c + knee);
  const Real linked = links.left + links.right + links.up + links.down;
  const Real rate = movable * real(kOverRelaxation);
  const PixelEquations equations = {
      if_positive(linked, rate / (grey * a.x * a.x + slope * (b.x * b.x + c.x * c.x) + linked),
                  real(0.0f)),
      rate / (grey * a.y * a.y + slope * (b.y * b.y + c.y * c.y) + linked),
      grey * a.x * a.y + slope * (b.x * b.y + c.x * c.y),
      grey * a.x * a.t + slope * (b.x * b.t + c.x * c.t),
      grey * a.y * a.t + slope * (b.y * b.t + c.y * c.t)};
  return equations;
}

DEVICE Real pull_of_neighbours(TilePlace place, int plane, PixelLinks links) {
  return links.left * tile_value(place, plane, -1, 0) +
         links.right * tile_value(place, plane, 1, 0) +
         (links.up * tile_value(place, plane, 0, -1) + links.down * tile_value(place, plane, 0, 1));
}

typedef struct {
  Real u, v;
} RealMotion;

// One step of successive over-relaxation.
DEVICE RealMotion relaxed_at(TilePlace place, PixelEquations equations, PixelLinks links) {
  const Real kept = real(1.0f - kOverRelaxation);
  const Real old_u = tile_value(place, kUPlane, 0, 0);
  const Real old_v = tile_value(place, kVPlane, 0, 0);
  const Real u =
      kept * old_u + equations.rate_u * (pull_of_neighbours(place, kUPlane, links) -
                                         (equations.rest_u + equations.coupling * old_v));
  const Real v = kept * old_v + equations.rate_v * (pull_of_neighbours(place, kVPlane, links) -
                                                    equations.rest_v - equations.coupling * u);
  const RealMotion motion = {if_positive(equations.rate_u, u, old_u),
                             if_positive(equations.rate_u, v, old_v)};
  return motion;
}

DEVICE Real middle_of(Real a, Real b, Real c) {
  return greatest(least(a, b), least(greatest(a, b), c));
}

// The median of 3x3 pixels (Sun et al. 2010 show what it is worth), within the longest motion.
DEVICE Real median_at(TilePlace place, int plane) {
  Real lows = real(-kLongestMotion);
  Real highs = real(kLongestMotion);
  Real middles[3];
  UNROLL for (int row = 0; row < 3; ++row) {
    const Real a = tile_value(place, plane, -1, row - 1);
    const Real b = tile_value(place, plane, 0, row - 1);
    const Real c = tile_value(place, plane, 1, row - 1);
    lows = greatest(least(least(a, b), c), lows);
    highs = least(greatest(greatest(a, b), c), highs);
    middles[row] = middle_of(a, b, c);
  }
  const Real median = middle_of(lows, middle_of(middles[0], middles[1], middles[2]), highs);
  return least(greatest(median, real(-kLongestMotion)), real(kLongestMotion));
}
