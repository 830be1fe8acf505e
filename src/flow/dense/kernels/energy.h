// The energy of the variational refinement (Brox et al. 2004): brightness and gradient constancy,
// each normalised (Zimmer et al. 2011), and edge-aware smoothness, all under the Charbonnier
// penalty sqrt(x^2 + epsilon^2). It has no include guard, because each back end and instruction set
// includes it after defining:
//   Real        a float or a vector of them, with real, least, greatest, inverse_root, if_positive
//   TilePlace   a pixel or a vector of them, with Real tile_value(place, plane, across, down)

typedef struct {
  Real before, from, to, after;
} CubicWeights;

// An interpolator whose phase delay varies with frequency biases the flow by as much, and both the
// linear one and Catmull-Rom's do. This cubic's delay is nearly constant. With -0.5 for -0.68 and
// thirds for 0.375 and 0.25 it would be Lagrange's, whose response falls off sooner.
DEVICE CubicWeights cubic_weights(Real fraction) {
  const Real dip = real(-0.68f) * fraction * (real(1.0f) - fraction);
  const Real after = dip * (real(0.375f) + real(0.25f) * fraction);
  const Real before = dip - after;
  const Real to = fraction + before - after - after;
  const CubicWeights weights = {before, real(1.0f) - to - dip, to, after};
  return weights;
}

DEVICE Real cubic_sum(CubicWeights weights, Real before, Real from, Real to, Real after) {
  return weights.before * before + weights.from * from + (weights.to * to + weights.after * after);
}

// A linearised constancy constraint, x u + y v + t = 0, normalised so that its error is in pixels.
typedef struct {
  Real x, y, t;
} FlowConstraint;

typedef struct {
  FlowConstraint grey, gradient_x, gradient_y;
} FlowConstraints;

DEVICE FlowConstraint constraint_of(Real x, Real y, Real change, Real u, Real v, Real confidence) {
  const Real scale = confidence * inverse_root(x * x + y * y + real(kWeakGradient * kWeakGradient));
  const FlowConstraint constraint = {scale * x, scale * y, scale * (change - x * u - y * v)};
  return constraint;
}

DEVICE Real difference_along(TilePlace place, int plane, int across, int down) {
  return tile_value(place, plane, across, down) - tile_value(place, plane, -across, -down);
}

DEVICE Real derivative_along(TilePlace place, int plane, int across, int down) {
  return real(8.0f / 12.0f) * difference_along(place, plane, across, down) -
         real(1.0f / 12.0f) * difference_along(place, plane, 2 * across, 2 * down);
}

DEVICE Real second_derivative_along(TilePlace place, int across, int down) {
  const Real centre = tile_value(place, kMeanPlane, 0, 0);
  return real(0.25f) * (tile_value(place, kMeanPlane, 2 * across, 2 * down) - centre +
                        tile_value(place, kMeanPlane, -2 * across, -2 * down) - centre);
}

// The data terms' constraints, linearised at the tile's current flow.
DEVICE FlowConstraints constraints_at(TilePlace place) {
  const Real u = tile_value(place, kUPlane, 0, 0);
  const Real v = tile_value(place, kVPlane, 0, 0);
  const Real change = tile_value(place, kTemporalPlane, 0, 0);
  const Real in_bounds =
      tile_value(place, kInBoundsPlane, -1, 0) * tile_value(place, kInBoundsPlane, 1, 0) *
      tile_value(place, kInBoundsPlane, 0, -1) * tile_value(place, kInBoundsPlane, 0, 1);
  const Real divergence =
      difference_along(place, kUPlane, 1, 0) + difference_along(place, kVPlane, 0, 1);
  const Real occlusion = real(kOcclusionGain) * least(divergence, real(0.0f));
  const Real confidence = in_bounds * inverse_root(real(1.0f) + occlusion * occlusion);
  const Real mixed_derivative =
      real(0.25f) * (tile_value(place, kMeanPlane, 1, 1) - tile_value(place, kMeanPlane, -1, 1) +
                     tile_value(place, kMeanPlane, -1, -1) - tile_value(place, kMeanPlane, 1, -1));
  const FlowConstraints constraints = {
      constraint_of(derivative_along(place, kMeanPlane, 1, 0),
                    derivative_along(place, kMeanPlane, 0, 1), change, u, v, confidence),
      constraint_of(second_derivative_along(place, 1, 0), mixed_derivative,
                    real(0.5f) * difference_along(place, kTemporalPlane, 1, 0), u, v, confidence),
      constraint_of(mixed_derivative, second_derivative_along(place, 0, 1),
                    real(0.5f) * difference_along(place, kTemporalPlane, 0, 1), u, v, confidence)};
  return constraints;
}

// The image-driven smoothness weight between a pixel and its neighbour. It falls with the
// difference of their grey values in A.
DEVICE Real edge_weight_to(TilePlace place, int across, int down, float smoothness) {
  const Real step =
      real(1.0f / kEdgeContrast) *
      (tile_value(place, kMeanPlane, across, down) - tile_value(place, kMeanPlane, 0, 0) -
       real(0.5f) * (tile_value(place, kTemporalPlane, across, down) -
                     tile_value(place, kTemporalPlane, 0, 0)));
  const Real root = inverse_root(real(1.0f) + step * step);
  return real(smoothness) * (real(kEdgeFloor) + root * root);
}

// The diffusivity between the two: the edge weight times the robust penalty's weight at the tile's
// current flow.
DEVICE Real diffusivity_to(TilePlace place, int across, int down, Real edge_weight) {
  const Real u = tile_value(place, kUPlane, across, down) - tile_value(place, kUPlane, 0, 0);
  const Real v = tile_value(place, kVPlane, across, down) - tile_value(place, kVPlane, 0, 0);
  return edge_weight * inverse_root(u * u + v * v + real(kSmoothnessEpsilon * kSmoothnessEpsilon));
}

typedef struct {
  Real left, right, up, down;
} NeighbourWeights;

// A pixel's two rows of the linear system. A rate is omega divided by the diagonal entry, or 0 for
// a pixel that must not move.
typedef struct {
  Real rate_u, rate_v, coupling, constant_u, constant_v;
} PixelEquations;

DEVICE PixelEquations equations_at(TilePlace place, FlowConstraints constraints,
                                   NeighbourWeights diffusivities, Real movable) {
  const Real u = tile_value(place, kUPlane, 0, 0);
  const Real v = tile_value(place, kVPlane, 0, 0);
  const FlowConstraint a = constraints.grey;
  const FlowConstraint b = constraints.gradient_x;
  const FlowConstraint c = constraints.gradient_y;
  const Real error_a = a.x * u + a.y * v + a.t;
  const Real error_b = b.x * u + b.y * v + b.t;
  const Real error_c = c.x * u + c.y * v + c.t;
  const Real epsilon_squared = real(kDataEpsilon * kDataEpsilon);
  const Real grey =
      real(kBrightnessConstancyWeight) * inverse_root(error_a * error_a + epsilon_squared);
  const Real gradient = real(kGradientConstancyWeight) *
                        inverse_root(error_b * error_b + error_c * error_c + epsilon_squared);
  const Real total_diffusivity =
      diffusivities.left + diffusivities.right + diffusivities.up + diffusivities.down;
  const Real rate = movable * real(kOverRelaxation);
  const PixelEquations equations = {
      if_positive(
          total_diffusivity,
          rate / (grey * a.x * a.x + gradient * (b.x * b.x + c.x * c.x) + total_diffusivity),
          real(0.0f)),
      rate / (grey * a.y * a.y + gradient * (b.y * b.y + c.y * c.y) + total_diffusivity),
      grey * a.x * a.y + gradient * (b.x * b.y + c.x * c.y),
      grey * a.x * a.t + gradient * (b.x * b.t + c.x * c.t),
      grey * a.y * a.t + gradient * (b.y * b.t + c.y * c.t)};
  return equations;
}

DEVICE Real weighted_neighbour_sum(TilePlace place, int plane, NeighbourWeights diffusivities) {
  return diffusivities.left * tile_value(place, plane, -1, 0) +
         diffusivities.right * tile_value(place, plane, 1, 0) +
         (diffusivities.up * tile_value(place, plane, 0, -1) +
          diffusivities.down * tile_value(place, plane, 0, 1));
}

typedef struct {
  Real u, v;
} RealMotion;

// One step of successive over-relaxation.
DEVICE RealMotion sor_update(TilePlace place, PixelEquations equations,
                             NeighbourWeights diffusivities) {
  const Real kept = real(1.0f - kOverRelaxation);
  const Real old_u = tile_value(place, kUPlane, 0, 0);
  const Real old_v = tile_value(place, kVPlane, 0, 0);
  const Real u =
      kept * old_u + equations.rate_u * (weighted_neighbour_sum(place, kUPlane, diffusivities) -
                                         (equations.constant_u + equations.coupling * old_v));
  const Real v =
      kept * old_v + equations.rate_v * (weighted_neighbour_sum(place, kVPlane, diffusivities) -
                                         equations.constant_v - equations.coupling * u);
  const RealMotion motion = {if_positive(equations.rate_u, u, old_u),
                             if_positive(equations.rate_u, v, old_v)};
  return motion;
}

DEVICE Real median_of_three(Real a, Real b, Real c) {
  return greatest(least(a, b), least(greatest(a, b), c));
}

// The 3x3 median filter (Sun et al. 2010 show what it is worth), clamped to kMaxMotion.
DEVICE Real median_at(TilePlace place, int plane) {
  Real lows = real(-kMaxMotion);
  Real highs = real(kMaxMotion);
  Real middles[3];
  UNROLL for (int row = 0; row < 3; ++row) {
    const Real a = tile_value(place, plane, -1, row - 1);
    const Real b = tile_value(place, plane, 0, row - 1);
    const Real c = tile_value(place, plane, 1, row - 1);
    lows = greatest(least(least(a, b), c), lows);
    highs = least(greatest(greatest(a, b), c), highs);
    middles[row] = median_of_three(a, b, c);
  }
  const Real median =
      median_of_three(lows, median_of_three(middles[0], middles[1], middles[2]), highs);
  return least(greatest(median, real(-kMaxMotion)), real(kMaxMotion));
}
