// The public Keypoint, as kernels see it.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

typedef struct {
  float x, y, size, angle, response;
  int octave, sign;
} KernelKeypoint;
ASSERT_SIZE(KernelKeypoint, 28);

END_SHARED_CODE
