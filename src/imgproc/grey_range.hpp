// Chooses how 16-bit and float samples become bytes. Files and arrays go by the same rule.
#pragma once

#include <algorithm>
#include <cmath>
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

struct SampleExtent {
  GreyRange picture{};
  float darkest = 0;  ///< It is at most 0.
  float brightest = 0;
  bool is_float = false;

  [[nodiscard]] float span() const { return picture.high - picture.low; }
};

/// Measures an image whose samples `at(x, y, channel)` gives.
template <class Samples>
SampleExtent extent_of(int width, int height, int channels, bool is_float, const Samples& at) {
  SampleExtent extent{.brightest = -INFINITY, .is_float = is_float};
  RangeSample sample;
  for (int y = 0; y < height; ++y) {
    for (int channel = 0; channel < channels; ++channel) {
      for (int x = 0; x < width; ++x) {
        const float value = at(x, y, channel);
        if (!std::isfinite(value)) continue;
        extent.darkest = std::min(extent.darkest, value);
        extent.brightest = std::max(extent.brightest, value);
      }
      if (y % range_sample_step(height) == 0)
        sample.add_row(width, [&](int x) { return at(x, y, channel); });
    }
  }
  if (std::isinf(extent.brightest)) extent.brightest = 0;
  extent.picture = picture_range(std::move(sample));
  if (extent.span() <= 0) extent.picture.high = extent.brightest;
  return extent;
}

/// As grey_scale(), for samples that may be floats or negative.
GreyScale scale_for(const SampleExtent& extent);

}  // namespace saccade::detail
