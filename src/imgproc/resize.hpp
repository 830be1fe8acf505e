// Bilinear resizing on the host: the taps for every back end, and the CPU's vector code.
#pragma once

#include <vector>

#include "imgproc/kernels/resize.h"

namespace saccade::detail {

/// Appends the taps that resize one axis from `from` pixels to `to`. The last tap is repeated
/// until `padded` have been added.
void append_resize_taps(int from, int to, int padded, std::vector<ResizeTap>& taps);

/// One image to resize. Rows are written in whole vectors, so the result's pitch is a multiple of
/// 16 and `across` has that many taps. 16 bytes must be readable after the source's last pixel.
struct ResizeParams {
  const uchar* from;
  int from_pitch;
  const ResizeTap* across;  ///< One tap for each column of the result.
  const ResizeTap* down;    ///< One tap for each row of the result.
  uchar* to;
  int width, height, pitch;  ///< The result's size and row pitch, in pixels.
};

/// Computes rows [first, end) of the result.
void resize_rows(const ResizeParams& params, int first, int end);

}  // namespace saccade::detail
