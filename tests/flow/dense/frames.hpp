// Seeded frames whose motion is known, and ways to compare fields.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "saccade/flow.hpp"

namespace saccade::test {

using Grey = Image<std::uint8_t>;
using Field = Image<FlowVector>;

inline constexpr std::array kPresets{FlowPreset::fast, FlowPreset::balanced, FlowPreset::fine};

/// Smooth noise from -1 to 1, with a new value at each whole (x, y).
inline double lattice_noise(double x, double y) {
  const auto at = [&](int across, int down) {
    auto bits = static_cast<std::uint32_t>(static_cast<int>(std::floor(x)) + across) * 0x9e3779b1U +
                static_cast<std::uint32_t>(static_cast<int>(std::floor(y)) + down) * 0x85ebca6bU;
    bits = (bits ^ bits >> 15U) * 0xc2b2ae35U;
    return (bits ^ bits >> 13U) % 2001 / 1000.0 - 1;
  };
  const auto eased = [](double value) {
    const double part = value - std::floor(value);
    return part * part * (3 - 2 * part);
  };
  return std::lerp(std::lerp(at(0, 0), at(1, 0), eased(x)), std::lerp(at(0, 1), at(1, 1), eased(x)),
                   eased(y));
}

/// An endless texture with detail at every scale, moved by `shift`.
inline Grey clouds(int width, int height, FlowVector shift = {}) {
  Grey image(width, height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      double sum = 128;
      for (const double size : {3.1, 7.3, 17.0, 43.0}) {
        sum += 31 * lattice_noise((x - shift.u) / size + size, (y - shift.v) / size);
      }
      image(x, y) = std::lrint(sum);
    }
  }
  return image;
}

template <class Pixel>
Image<Pixel> scaled(const Grey& image, double factor, double offset = 0) {
  Image<Pixel> result(image.width(), image.height());
  std::ranges::transform(image, result.begin(), [&](int value) { return value * factor + offset; });
  return result;
}

inline Field copied(const FlowField& field) {
  Field copy(field.width(), field.height());
  field.copy_to(copy.data(), copy.width(), copy.height());
  return copy;
}

template <class Pixel>
Field flow_of(const Device& device, const FlowOptions& options, const Image<Pixel>& a,
              const Image<Pixel>& b, const FlowView& initial = {}) {
  return copied(DenseFlow(device, options).compute(a.view(), b.view(), initial));
}

/// The mean end-point error, which is NaN if any vector is.
inline double mean_distance(const Field& a, const Field& b) {
  double sum = 0;
  for (std::size_t at = 0; at < a.size(); ++at) {
    sum += std::hypot(a.data()[at].u - b.data()[at].u, a.data()[at].v - b.data()[at].v);
  }
  return sum / static_cast<double>(a.size());
}

inline double mean_error(const Field& field, FlowVector truth) {
  return mean_distance(field, Field(field.width(), field.height(), truth));
}

inline bool is_finite(const Field& field) { return std::isfinite(mean_distance(field, field)); }

}  // namespace saccade::test
