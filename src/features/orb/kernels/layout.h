// The parameters of ORB's kernels and the records that pass between them. The CPU uses them too.
#pragma once

#include "features/common/kernels/keypoint.h"
#include "imgproc/kernels/resize.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kOrbMaxLevels, 32);  // A team has one lane for each level.
INT_CONSTANT(kOrbBytes, 32);      // The length of a descriptor.
INT_CONSTANT(kOrbWords, kOrbBytes / 4);
INT_CONSTANT(kOrbTuplePoints, 4);  // Whatever WTA_K is, four points give two bits.
INT_CONSTANT(kOrbPoints, kOrbBytes * 4 * kOrbTuplePoints);
INT_CONSTANT(kFastRadius, 3);    // In pixels.
INT_CONSTANT(kFastScores, 256);  // FAST scores are below this.
INT_CONSTANT(kOrbAbsent, -1);    // Stands for a missing level or mask.

// The parameters that follow from OrbOptions alone.
typedef struct {
  int levels;
  int max_features;
  int border;  // In pixels. No keypoint is nearer than this to its level's edge.
  int threshold;
  int harris;
  int spread;
  int subpixel;
  int wta_k;
  int patch_size;
  int pattern_radius;  // In pixels. It bounds each coordinate of the rotated BRIEF pattern.
} OrbParams;
ASSERT_SIZE(OrbParams, 40);

// One level of one image. An image's levels are consecutive.
typedef struct {
  int width, height;
  int pitch;   // In bytes. It is a multiple of 16, and more than the width.
  int pixels;  // The offset of the pixels in the pyramid.
  int mask;    // The offset of the mask in the pyramid, or kOrbAbsent.
  int image, octave;
  int base_level;         // The level that holds the image at its own size.
  int input, input_mask;  // The offsets of the image and its mask in the input.
  int source;             // The level that this one is resized from.
  int taps;               // The first of its taps: `pitch` for the columns, then one for each row.
  int quota;              // The most features that it may keep.
  int first_slot;         // Its first slot among those of all images.
  int corners;            // The start of its part of each list of corners.
  int cells, cells_across, cell_side;  // The spreading grid; `cells` is its first quadrant.
  float scale;                         // OpenCV's nominal scale, a power of scale_factor.
  float step_x, step_y;                // The true size of its pixels, in pixels of the image.
} OrbLevel;
ASSERT_SIZE(OrbLevel, 84);

typedef struct {
  uint position;  // y << 16 | x
  uint rank;      // The FAST score at first, and later the result of corner_rank.
} OrbCorner;
ASSERT_SIZE(OrbCorner, 8);

// The level, pixel and angle in degrees at which a keypoint is described.
typedef struct {
  int level;  // It is kOrbAbsent if the keypoint cannot be described.
  int x, y;
  float angle;
} OrbPatchPose;
ASSERT_SIZE(OrbPatchPose, 16);

// The BRIEF sampling pattern, and the disc of the intensity centroid. Point p of tuple t of byte b
// has the index (4 t + p) * kOrbBytes + b.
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

// Tiles are listed by stage. Stage 0 imports the images, each later one resizes the levels whose
// sources are ready, and this last one detects corners.
INT_CONSTANT(kOrbCornerStage, kOrbMaxLevels);

typedef struct {
  int levels;                           // The number of levels of all images together.
  int cells;                            // The number of quadrants in all spreading grids.
  int slots;                            // max_features for each image.
  int first_tile[kOrbCornerStage + 2];  // Where each stage's tiles start.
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
