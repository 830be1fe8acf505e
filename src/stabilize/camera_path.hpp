// Smooths a camera's path within a bound on the crop. Points are complex numbers, from the
// picture's centre, in units of half its height.
#pragma once

#include <complex>
#include <span>
#include <vector>

namespace saccade::detail {

/// The map from p to factor * p + shift.
struct Similarity {
  std::complex<double> factor = 1;
  std::complex<double> shift = 0;
};

struct PathSettings {
  double half_width = 1;
  double smoothing_frames = 15;
  double max_crop = 0;
};

struct SteadyShot {
  /// For each frame, the map from the result's points to its own. None leads outside it.
  std::vector<Similarity> corrections;
  double crop = 0;
  /// The sums of the centre's squared accelerations.
  double squares_before = 0;
  double squares_after = 0;
};

/// `steps` has the map into each frame from the one before it. The first is not read.
SteadyShot steady_shot(std::span<const Similarity> steps, const PathSettings& settings);

}  // namespace saccade::detail
