// Two views of one scene, with their truth: what the benchmark and the demo run the image jobs on.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "saccade/image.hpp"

namespace saccade::cli {

/// A homography, row by row.
using Matrix3 = std::array<double, 9>;

struct ImagePair {
  std::string name;
  Image<std::uint8_t> a;
  Image<std::uint8_t> b;
  std::optional<Matrix3> b_from_a;  ///< The truth, if it is known.
};

/// The furnished room from one place, before and after the camera pans, rolls and zooms.
ImagePair generate_pair(int width, int height);

/// The same room, as the camera pans from one place.
std::vector<Image<Rgb>> generate_sweep(int width, int height, int count);

ImagePair load_pair(const std::string& a, const std::string& b);

/// The mean distance in pixels between where two homographies take the corners of `image`.
double corner_error(const Matrix3& estimate, const Matrix3& truth,
                    const ImageView<std::uint8_t>& image);

}  // namespace saccade::cli
