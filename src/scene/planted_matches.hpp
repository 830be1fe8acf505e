// Matches in a square, some of which follow a known map.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "saccade/homography.hpp"

namespace saccade::scene {

using Matrix3 = std::array<double, 9>;

struct MatchRecipe {
  int count = 2000;
  double inlier_share = 0.25;
  double noise = 1;  ///< The standard deviation of each coordinate in the second image, in pixels.
  MotionModel model = MotionModel::homography;
  std::uint32_t seed = 0;
};

struct PlantedMatches {
  static constexpr double kSide = 1000;

  Matrix3 truth{};
  std::vector<Correspondence<float>> matches;  ///< In random order.
  std::vector<std::uint8_t> is_planted;
};

PlantedMatches plant_matches(const MatchRecipe& recipe);

std::array<double, 2> transform(const Matrix3& map, double x, double y);

/// The mean distance between where two maps take the corners of a rectangle from the origin.
double corner_error(const Matrix3& one, const Matrix3& other, double right = PlantedMatches::kSide,
                    double bottom = PlantedMatches::kSide);

}  // namespace saccade::scene
