// The program of dense inverse search (DIS) optical flow, and the two kernels that make its result.
#pragma once

#include "flow/dense/kernels/pyramid.h"
#include "flow/dense/kernels/refine.h"
#include "flow/dense/kernels/search.h"
#include "flow/dense/kernels/seeding.h"

BEGIN_SHARED_CODE

// Upsamples the finest level's field bilinearly. A work-item owns a pixel of the frame.
KERNEL upsample_field(FlowLevel finest, FlowLevel frame, const GLOBAL PixelMotion* field,
                      GLOBAL float* upsampled) {
  await_earlier_launches();
  if (global_id() >= frame.width * frame.height) return;
  const int x = global_id() % frame.width;
  const int y = global_id() / frame.width;
  ((GLOBAL PixelMotion*)upsampled)[global_id()] =
      sample_flow(field, finest, (float)(1 << finest.shift), (float)x, (float)y);
}

// A work-item owns a pixel of the finest level.
KERNEL mark_valid(FlowLevel finest, FlowLevel frame, const GLOBAL PixelMotion* forward,
                  const GLOBAL PixelMotion* backward, GLOBAL uchar* mask) {
  await_earlier_launches();
  if (global_id() >= finest.width * finest.height) return;
  check_consistency(forward, backward, finest, frame, global_id() % finest.width,
                    global_id() / finest.width, mask);
}

END_SHARED_CODE
