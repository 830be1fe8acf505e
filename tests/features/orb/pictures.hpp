// Seeded images for ORB's tests, and results in a form that compares with ==.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "saccade/features.hpp"

namespace saccade::test {

using Grey = Image<std::uint8_t>;
using Descriptor = std::array<std::uint8_t, 32>;

inline Grey noise(int width, int height, int least = 0, int most = 255) {
  std::mt19937 random(width * height);
  Grey image(width, height);
  for (std::uint8_t& pixel : image) pixel = least + random() % (most - least + 1);
  return image;
}

/// Overlapping rectangles with soft edges, moved right and down by exactly `shift`.
inline Grey rectangles(int width, int height, double shift = 0) {
  std::mt19937 random(width + height);
  const auto uniform = [&](double end) { return end * (random() % 65536) / 65536; };
  const auto profile = [](double from_start, double length) {
    return (std::tanh(from_start) - std::tanh(from_start - length)) / 2;
  };
  Image<double> sum(width, height, 128);
  for (int count = 0; count < width * height / 250; ++count) {
    const std::array box{uniform(width + 20) - 20 + shift, uniform(height + 20) - 20 + shift,
                         4 + uniform(24), 4 + uniform(24), uniform(180) - 90};
    const auto [left, top, across, down, contrast] = box;
    for (int y = std::max(0.0, top - 5); y < std::min<double>(height, top + down + 5); ++y) {
      for (int x = std::max(0.0, left - 5); x < std::min<double>(width, left + across + 5); ++x) {
        sum(x, y) += contrast * profile(x - left, across) * profile(y - top, down);
      }
    }
  }
  Grey image(width, height);
  std::ranges::transform(sum, image.begin(),
                         [](double value) { return std::lrint(std::clamp(value, 0.0, 255.0)); });
  return image;
}

template <class Pixel>
void paint(Image<Pixel>& image, int left, int top, int width, int height, int value) {
  for (int y = top; y < top + height; ++y) std::fill_n(&image(left, y), width, value);
}

struct Copied {
  Copied() = default;
  explicit Copied(const Features& features)
      : keypoints(features.keypoints().begin(), features.keypoints().end()),
        descriptors(features.size()) {
    std::copy_n(static_cast<const Descriptor*>(features.descriptors().data), features.size(),
                descriptors.begin());
  }

  friend bool operator==(const Copied&, const Copied&) = default;

  std::vector<Keypoint> keypoints;
  std::vector<Descriptor> descriptors;
};

inline Copied detect(const Device& device, const OrbOptions& options, const Grey& image,
                     const Grey& mask = {}) {
  return Copied(Orb(device, options).detect(image.view(), mask.view()));
}

}  // namespace saccade::test
