// The variational refinement solves overlapping tiles independently, and keeps the middle of each.
#pragma once

#include "flow/dense/kernels/layout.h"

BEGIN_SHARED_CODE

// The width of a tile's halo, in pixels. Its flow is held fixed, and it only serves the
// derivatives.
INT_CONSTANT(kTileHalo, 2);
// The width of the margin inside the halo, in pixels. It is solved but not kept.
INT_CONSTANT(kTileMargin, 4);
INT_CONSTANT(kTileBorder, kTileHalo + kTileMargin);

// A tile's first planes: the flow; the mean of A and the warped B; the temporal derivative, B - A;
// and a mask that is 1 where the pixel lands in B, or else 0.
enum { kUPlane, kVPlane, kMeanPlane, kTemporalPlane, kInBoundsPlane, kWarpedPlanes };

// For red-black ordering, a row holds its even columns and then, `half_row` on, its odd ones. This
// returns the offset from a pixel of this parity to the pixel `across` columns away.
DEVICE int split_offset(int parity, int across, int half_row) {
  return (((parity + across) & 1) - parity) * half_row + ((parity + across) >> 1);
}

// A level's refinement updates its robust weights `reweightings` times (fixed-point iterations),
// and follows each update with `sweeps` red-black SOR sweeps.
typedef struct {
  int reweightings, sweeps;
  float smoothness;  // The weight of the smoothness term.
} FlowRefineParams;
ASSERT_SIZE(FlowRefineParams, 12);

// The weight of the brightness constancy term in the energy.
CONSTANT float kBrightnessConstancyWeight = 0.15f;
// The weight of the gradient constancy term.
CONSTANT float kGradientConstancyWeight = 2.0f;
// This regularises the constraints' normalisation, in grey levels per pixel. A constraint with a
// weaker gradient counts for less.
CONSTANT float kWeakGradient = 1.0f;
// The Charbonnier penalty's epsilon for the data terms, in pixels. The penalty is quadratic below
// it and linear above.
CONSTANT float kDataEpsilon = 0.02f;
// The same for the smoothness term.
CONSTANT float kSmoothnessEpsilon = 0.03f;
// An edge of this many grey levels halves the smoothness across it, apart from the floor.
CONSTANT float kEdgeContrast = 20.0f;
// The fraction of the smoothness weight that remains across the strongest edge.
CONSTANT float kEdgeFloor = 0.2f;
// Where the flow converges, pixels are being occluded. The data terms' constraints are scaled there
// by 1 / sqrt(1 + (this * d)^2), where d is the divergence by differences over two pixels.
CONSTANT float kOcclusionGain = 8.0f;
// The relaxation factor, omega, of successive over-relaxation (SOR).
CONSTANT float kOverRelaxation = 1.9f;

END_SHARED_CODE
