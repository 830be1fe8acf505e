// Chooses how 16-bit and float samples become bytes. Files and arrays go by the same rule.
#pragma once

#include <algorithm>
#include <vector>

#include "imgproc/kernels/narrow.h"

namespace saccade::detail {

/// The range is judged on about this many rows and columns, evenly spaced.
inline constexpr int kRangeSampleSide = 64;

/// The spacing of the sampled rows or columns. It is odd, so as not to beat with a mosaic.
inline int range_sample_step(int side) { return (side - 1) / kRangeSampleSide | 1; }

struct RangeSample {
  std::vector<float> values;
  std::vector<float> steps;  ///< They are the values' distances from their right neighbours'.

  /// Values that are not finite, 0 or 65535 are passed over, as dead, padded or saturated.
  void add(float value, float neighbour);
  /// Takes one of the sampled rows, whose values `at(x)` gives.
  template <class Row>
  void add_row(int width, const Row& at) {
    for (int x = 0; x < width; x += range_sample_step(width))
      add(at(x), at(std::min(x + 1, width - 1)));
  }
};

/// The range that holds the picture, without its outlying pixels.
GreyRange picture_range(RangeSample sample);

}  // namespace saccade::detail
