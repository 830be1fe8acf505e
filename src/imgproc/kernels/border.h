// Extrapolation beyond the border of an image.
#pragma once

#include "runtime/dialect/dialect.h"

BEGIN_SHARED_CODE

// Reflects an index into [0, size) without repeating the end pixels: OpenCV's BORDER_REFLECT_101.
DEVICE int reflect_101(int index, int size) {
  if (size == 1) return 0;
  while (index < 0 || index >= size) index = index < 0 ? -index : 2 * size - 2 - index;
  return index;
}

END_SHARED_CODE
