// The public Keypoint, as kernels see it, and the records by which they rank keypoints.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

typedef struct {
  float x, y, size, angle, response;
  int octave, sign;
} KernelKeypoint;
ASSERT_SIZE(KernelKeypoint, 28);

// A keypoint of one image of a batch.
typedef struct ALIGNED_16 {
  KernelKeypoint keypoint;
  int image;
} BatchKeypoint;
ASSERT_SIZE(BatchKeypoint, 32);

// A keypoint to describe, by its row of the results.
typedef struct {
  int row, image;
} KeypointRef;
ASSERT_SIZE(KeypointRef, 8);

INT_CONSTANT(kMaxRankedImages, 128);

typedef struct {
  int images;
  int capacity;      // The number of keypoints that the buffers hold.
  int max_features;  // The most keypoints kept for one image.
} RankingParams;
ASSERT_SIZE(RankingParams, 12);

typedef struct {
  int found;  // This count may exceed the capacity, and then nothing is described.
  int found_in[kMaxRankedImages];
} KeypointCounts;
ASSERT_SIZE(KeypointCounts, 516);

// Where a kernel can write the first rows of descriptors straight to the host, so that they cross
// the bus while it works. The address is for in_place_or.
typedef struct {
  uint low, high;
  int rows;
} HostRows;
ASSERT_SIZE(HostRows, 12);

// The order of keypoints, strongest first, with the rules of OpenCV's SURF for ties.
DEVICE bool keypoint_precedes(KernelKeypoint a, KernelKeypoint b) {
  if (a.response != b.response) return a.response > b.response;
  if (a.size != b.size) return a.size > b.size;
  if (a.octave != b.octave) return a.octave > b.octave;
  if (a.y != b.y) return a.y > b.y;
  if (a.x != b.x) return a.x < b.x;
  if (a.sign != b.sign) return a.sign > b.sign;
  return a.angle < b.angle;
}

END_SHARED_CODE
