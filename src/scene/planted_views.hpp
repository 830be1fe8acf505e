// Points that two cameras see, with noise and wrong matches among them.
#pragma once

#include <cstdint>
#include <vector>

#include "saccade/pose.hpp"

namespace saccade::scene {

struct ViewRecipe {
  int count = 2000;
  double inlier_share = 0.25;
  double noise = 0.5;     ///< The standard deviation of each coordinate of each pixel.
  double baseline = 1;    ///< The points are 3 to 9 of this unit away.
  double flat_share = 0;  ///< The share of the points that lie on one slanted plane.
  Camera camera{800, 800, 511.5F, 383.5F, 1024, 768};
  std::uint32_t seed = 0;
};

struct PlantedViews {
  Pose second_from_first;
  std::vector<Correspondence<double>> matches;  ///< In random order.
  /// The same rows as the second camera's pixels, and points in the first camera's frame.
  std::vector<Sighting> sightings;
  std::vector<std::uint8_t> is_planted;
};

PlantedViews plant_views(const ViewRecipe& recipe);

/// The angle between two poses' rotations, and between their translations, in degrees.
double rotation_error(const Pose& one, const Pose& other);
double direction_error(const Pose& one, const Pose& other);

}  // namespace saccade::scene
