#include "slam/backend/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>

namespace saccade::detail {
namespace {

constexpr int kDegree = 4;

std::array<float, kDegree + 1> legendre_at(int pixel, int pixels) {
  const float t = static_cast<float>(2 * pixel + 1) / static_cast<float>(pixels) - 1;
  const float t2 = t * t;
  return {1, t, (3 * t2 - 1) / 2, (5 * t2 - 3) * t / 2, ((35 * t2 - 30) * t2 + 3) / 8};
}

template <class Reading>
void correct_rows(const DepthView& depth, const Image<float>& field, Image<float>& metres) {
  const float scale = 1 / depth.units_per_metre();
  for (int y = 0; y < depth.height(); ++y) {
    const auto* row = reinterpret_cast<const Reading*>(static_cast<const std::byte*>(depth.data()) +
                                                       y * depth.stride_bytes());
    std::transform(row, row + depth.width(), &field(0, y), &metres(0, y),
                   [scale](Reading reading, float bias) {
                     // Far beyond the range of the estimate, the quadratic could fold a reading
                     // back into range.
                     constexpr float kMaxCorrected = 10;
                     const float measured = scale * reading;
                     return without_bias(measured, measured < kMaxCorrected ? bias : 0);
                   });
  }
}

}  // namespace

DepthBias::Terms DepthBias::terms_at(int x, int y, int width, int height) {
  const auto across = legendre_at(x, width);
  const auto down = legendre_at(y, height);
  Terms terms{};
  int next = 0;
  for (int degree = 1; degree <= kDegree; ++degree) {
    for (int in_x = 0; in_x <= degree; ++in_x) terms[next++] = across[in_x] * down[degree - in_x];
  }
  return terms;
}

Image<float> DepthBias::field(int width, int height) const {
  Image<float> values(width, height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      values(x, y) = std::inner_product(coefficients.begin(), coefficients.end(),
                                        terms_at(x, y, width, height).begin(), 0.0F);
    }
  }
  return values;
}

Camera Calibration::refocused(Camera camera) const {
  const auto factor = static_cast<float>(focal_factor);
  camera.fx *= factor;
  camera.fy *= factor;
  // The lens is rescaled so that it moves each pixel as it did.
  Distortion& lens = camera.distortion;
  for (float* k : {&lens.k1, &lens.k4}) *k *= std::pow(factor, 2.0F);
  for (float* k : {&lens.k2, &lens.k5}) *k *= std::pow(factor, 4.0F);
  for (float* k : {&lens.k3, &lens.k6}) *k *= std::pow(factor, 6.0F);
  lens.p1 *= factor;
  lens.p2 *= factor;
  return camera;
}

void remove_bias(const DepthView& depth, const Image<float>& field, Image<float>& metres) {
  if (depth.is_float()) {
    correct_rows<float>(depth, field, metres);
  } else {
    correct_rows<std::uint16_t>(depth, field, metres);
  }
}

}  // namespace saccade::detail
