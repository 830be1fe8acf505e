// The refinement solves overlapping tiles apart, and keeps the middle of each.
#pragma once

#include "flow/dense/kernels/layout.h"

BEGIN_SHARED_CODE

// A tile's outermost pixels are held still, and only lend their values to derivatives. Within
// them lies a margin that is solved but not kept.
INT_CONSTANT(kTileRim, 2);
INT_CONSTANT(kTileMargin, 4);
INT_CONSTANT(kTileBorder, kTileRim + kTileMargin);

// A tile's first planes: the flow; the mean of A and the warped B, and B - A; and 1 where the
// pixel lands in B, or else 0.
enum { kUPlane, kVPlane, kMeanPlane, kChangePlane, kSeenPlane, kWarpedPlanes };

// A row holds its even columns and then, `half_row` on, its odd ones, so that pixels of one colour
// lie together. This is how far the pixel `across` columns away lies from one of this parity.
DEVICE int split_offset(int parity, int across, int half_row) {
  return (((parity + across) & 1) - parity) * half_row + ((parity + across) >> 1);
}

// How often a level's refinement works out its weights anew, and the sweeps that follow each time.
typedef struct {
  int reweightings, sweeps;

  float smoothness;
} RefineEffort;
ASSERT_SIZE(RefineEffort, 12);

// The energy's weights. That of smoothness is the effort's.
CONSTANT float kGreyWeight = 0.15f;
CONSTANT float kSlopeWeight = 2.0f;
// In grey levels a pixel: a constraint whose slope is fainter counts for less.
CONSTANT float kFaintSlope = 1.0f;
// In pixels: errors are squared below these, and taken as they are above.
CONSTANT float kDataKnee = 0.02f;
CONSTANT float kSmoothKnee = 0.03f;
// A step of this many grey levels halves the smoothness across it, but for the floor.
CONSTANT float kEdgeContrast = 20.0f;
CONSTANT float kEdgeFloor = 0.2f;
// How quickly the frames lose their say where the flow converges, and pixels are being covered.
CONSTANT float kCoveringDoubt = 8.0f;
CONSTANT float kOverRelaxation = 1.9f;

END_SHARED_CODE
