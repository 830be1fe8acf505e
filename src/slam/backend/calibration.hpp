// What a scan can learn about its sensor: the focal length's error, and the depth's.
#pragma once

#include <array>
#include <optional>

#include "saccade/geometry.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

/// A structured-light or stereo camera whose parts are slightly out of line tilts and bends every
/// surface, by an amount that is constant in 1 / z.
/// So a reading z is truly z + b z^2, where b is a polynomial in the pixel's position. Its mean is
/// 0, since depth alone cannot tell that.
struct DepthBias {
  /// They are the products of Legendre polynomials in x and y whose total degree is 1 to 4.
  static constexpr int kTerms = 14;
  using Terms = std::array<float, kTerms>;

  static Terms terms_at(int x, int y, int width, int height);
  /// The value of b at each pixel of an image of this size, in 1 / metres.
  [[nodiscard]] Image<float> field(int width, int height) const;

  Terms coefficients{};
};

struct Calibration {
  [[nodiscard]] bool corrects_anything() const { return focal_factor != 1 || bias; }
  [[nodiscard]] Camera refocused(Camera camera) const;

  double focal_factor = 1;  ///< It is the true focal length divided by the given one.
  std::optional<DepthBias> bias = std::nullopt;
};

inline float without_bias(float depth, float bias) { return depth + bias * depth * depth; }

/// Fills `metres` with the corrected depth. `depth` is on the host, and all three have one size.
void remove_bias(const DepthView& depth, const Image<float>& field, Image<float>& metres);

}  // namespace saccade::detail
