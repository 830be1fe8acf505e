// What the host and the kernels share for the models of a camera's pose.
#pragma once

#include "robust/kernels/ransac.h"

BEGIN_SHARED_CODE

enum { kEssentialModel, kFundamentalModel, kAbsoluteModel };

// A model is a 3x3 matrix, row by row, and for an absolute pose a translation after it.
INT_CONSTANT(kModelSize, 12);
// The most solutions that are kept of one sample. Five points can have ten, but next to never do.
INT_CONSTANT(kMaxSolutions, 8);

// A match is six numbers. The first three are x and y on the plane z = 1, and the square of a
// pixel's size there. The rest are the same for the second view, or else a point of the world.
INT_CONSTANT(kMatchSize, 6);

typedef struct {
  float model[kModelSize];
  float score;  // MSAC's. 0 means no model.
  int key;      // It is unique among a round's hypotheses, and higher for a higher score.
} ScoredPose;
ASSERT_SIZE(ScoredPose, 56);

DEVICE int sample_size_of(int kind) {
  return kind == kEssentialModel ? 5 : (kind == kFundamentalModel ? 7 : 3);
}

DEVICE int solution_count_of(int kind) {
  return kind == kEssentialModel ? kMaxSolutions : (kind == kFundamentalModel ? 3 : 4);
}

END_SHARED_CODE
