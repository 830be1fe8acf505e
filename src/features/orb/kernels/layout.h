// What the host tells ORB's kernels, and what they hand each other. The CPU back end uses the same.
#pragma once

#include "features/common/kernels/keypoint.h"
#include "imgproc/kernels/resize.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kOrbMaxLevels, 32);  // A team has a lane for each.
INT_CONSTANT(kOrbBytes, 32);
INT_CONSTANT(kOrbWords, kOrbBytes / 4);
INT_CONSTANT(kOrbTuplePoints, 4);  // Whatever WTA_K is, four points give two bits.
INT_CONSTANT(kOrbPoints, kOrbBytes * 4 * kOrbTuplePoints);
INT_CONSTANT(kFastRadius, 3);
INT_CONSTANT(kFastScores, 256);
INT_CONSTANT(kOrbAbsent, -1);

// What the options decide.
typedef struct {
  int levels;
  int max_features;
  int border;  // No keypoint is nearer to its level's border.
  int threshold;
  int harris;
  int spread;
  int subpixel;
  int wta_k;
  int patch_size;
  int pattern_radius;  // No turned point of the pattern is farther from the centre along an axis.
} OrbParams;
ASSERT_SIZE(OrbParams, 40);

// One level of one image. An image's levels are consecutive.
typedef struct {
  int width, height;
  int pitch;   // A multiple of 16, and more than the width.
  int pixels;  // Where they start in the pyramid.
  int mask;    // The same, or kOrbAbsent.
  int image, octave;
  int base_level;         // The level that holds the image itself.
  int input, input_mask;  // Where that level's pixels start in the input.
  int source;             // The level that the others are resized from.
  int taps;               // `pitch` for the columns, then one for each row.
  int quota;
  int first_slot;  // Among all images' features.
  int corners;     // Where its part of each list of corners starts.
  int cells, cells_across, cell_side;
  float scale;           // OpenCV's.
  float step_x, step_y;  // The true sides of its pixels.
} OrbLevel;
ASSERT_SIZE(OrbLevel, 84);

typedef struct {
  uint position;  // y << 16 | x
  uint rank;      // At first the FAST score; then see corner_rank.
} OrbCorner;
ASSERT_SIZE(OrbCorner, 8);

// Where and at what angle a given keypoint is described.
typedef struct {
  int level;  // Or kOrbAbsent.
  int x, y;
  float angle;
} OrbPatchPose;
ASSERT_SIZE(OrbPatchPose, 16);

// Point p of tuple t of byte b has the index (4 t + p) * kOrbBytes + b.
typedef struct {
  int x[kOrbPoints];
  int y[kOrbPoints];
  int disc[128];  // The half width of each row of the patch, from the centre out.
} OrbPattern;
ASSERT_SIZE(OrbPattern, 4608);

typedef KernelKeypoint OrbKeypoint;

// A group's share of a level, by its top left pixel.
typedef struct {
  int level;
  ushort x, y;
} OrbTile;
ASSERT_SIZE(OrbTile, 8);

// Stage 0 imports the images, and each later one resizes what is ready.
INT_CONSTANT(kOrbCornerStage, kOrbMaxLevels);

typedef struct {
  int levels;  // Of all images.
  int cells;
  int slots;
  int first_tile[kOrbCornerStage + 2];  // Of each stage.
} OrbBatchParams;
ASSERT_SIZE(OrbBatchParams, 148);

// Each level has this many counters: a histogram of FAST scores, and the lengths of its lists.
INT_CONSTANT(kFoundCounter, kFastScores);
INT_CONSTANT(kRankedCounter, kFastScores + 1);
INT_CONSTANT(kLevelCounters, kFastScores + 2);

DEVICE uint corner_position(int x, int y) { return (uint)y << 16 | (uint)x; }
DEVICE int corner_x(OrbCorner corner) { return (int)(corner.position & 0xffff); }
DEVICE int corner_y(OrbCorner corner) { return (int)(corner.position >> 16); }

END_SHARED_CODE
