// The host's work in double, on either side of the search in float: centring the matches first,
// and afterwards the matrix and its mask in the caller's coordinates.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "robust/fit_params.hpp"

namespace saccade::detail {

using Matrix3 = std::array<double, 9>;

struct Centring {
  Correspondence<double> origin;
  Extents extents;
  int count = 0;  ///< The number of finite matches.
};

/// Copies the finite matches, with their approximate median subtracted, and their distances if
/// there are any.
template <class Real>
Centring centre_matches(const FitProblem<Real>& problem, PointPair* pairs, float* distances);

/// Returns a found model in the caller's coordinates. If the matches are doubles, it is first
/// refined on them.
template <class Real>
Matrix3 final_matrix(const FitParams& params, const FitReport& report,
                     const Correspondence<double>& origin,
                     std::span<const Correspondence<Real>> matches);

struct Support {
  int inliers = 0;
  double residual = 0;
};

/// Fills `mask`, and returns the number of inliers and their RMS error in pixels.
Support mark_inliers(const Matrix3& matrix, double threshold,
                     std::span<const Correspondence<float>> matches, std::uint8_t* mask);
Support mark_inliers(const Matrix3& matrix, double threshold,
                     std::span<const Correspondence<double>> matches, std::uint8_t* mask);

}  // namespace saccade::detail
