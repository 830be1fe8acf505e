#include "robust/precision.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "robust/kernels/least_squares.h"

namespace saccade::detail {
namespace {

// The number of matches from which the origin and the extents are estimated.
constexpr std::size_t kCentreSamples = 15;
// Each pass gains about five digits, the precision of a step solved in float.
constexpr int kPolishPasses = 2;
// A last entry below this fraction of w at the centre is taken for a rounded 0. The matrix is then
// scaled to a Frobenius norm of 1.
constexpr double kNegligibleCorner = 1e-6;

template <class Real>
bool is_finite(const Correspondence<Real>& match) {
  return std::isfinite(match.x1) && std::isfinite(match.y1) && std::isfinite(match.x2) &&
         std::isfinite(match.y2);
}

/// Estimates the origin and the extents from a few matches. The origin is a median, because one
/// wild row must not move it.
template <class Real>
Centring estimate_centring(std::span<const Correspondence<Real>> matches) {
  std::array<std::array<double, kCentreSamples>, 4> columns{};
  std::size_t taken = 0;
  for (std::size_t part = 0; part < kCentreSamples; ++part) {
    const auto end = matches.begin() + (part + 1) * matches.size() / kCentreSamples;
    const auto match = std::find_if(matches.begin() + part * matches.size() / kCentreSamples, end,
                                    is_finite<Real>);
    if (match == end) continue;
    columns[0][taken] = match->x1;
    columns[1][taken] = match->y1;
    columns[2][taken] = match->x2;
    columns[3][taken++] = match->y2;
  }
  if (taken == 0) return {};
  std::array<float, 4> ranges{};
  for (std::size_t axis = 0; axis < columns.size(); ++axis) {
    std::ranges::sort(std::span(columns[axis]).first(taken));
    ranges[axis] = static_cast<float>(columns[axis][taken - 1] - columns[axis][0]);
  }
  const std::size_t middle = taken / 2;
  return {{columns[0][middle], columns[1][middle], columns[2][middle], columns[3][middle]},
          {std::ranges::min(ranges), std::ranges::max(ranges)}};
}

template <class Real>
Correspondence<double> relative(const Correspondence<Real>& match,
                                const Correspondence<double>& origin) {
  return {match.x1 - origin.x1, match.y1 - origin.y1, match.x2 - origin.x2, match.y2 - origin.y2};
}

struct TransferredPoint {
  double x, y;
};

TransferredPoint transfer(const Matrix3& h, double x, double y) {
  const double inverse_w = 1 / (h[6] * x + h[7] * y + h[8]);
  return {(h[0] * x + h[1] * y + h[2]) * inverse_w, (h[3] * x + h[4] * y + h[5]) * inverse_w};
}

/// Adds `map` to `matrix`, and keeps rounding from giving a similarity a shear.
void add_map(Matrix3& matrix, const PlanarTransform& map, int sample_size) {
  const auto entries = std::bit_cast<std::array<float, 9>>(map);
  std::ranges::transform(matrix, entries, matrix.begin(), std::plus{});
  if (sample_size == kSimilaritySample) {
    matrix[3] = -matrix[1];
    matrix[4] = matrix[0];
  }
}

/// Mixed-precision iterative refinement: the residuals are computed in double, so the step may be
/// solved in float.
void polish(const FitParams& params, const FitReport& report, const Correspondence<double>& origin,
            std::span<const Correspondence<double>> matches, Matrix3& matrix) {
  const Gate gate = final_gate(&params, &report.best, report.cutoff);
  Hypothesis hypothesis = report.best;
  hypothesis.map = report.map;
  for (int pass = 0; pass < kPolishPasses; ++pass) {
    std::array<float, kFitSumCount> sums{};
    for (const Correspondence<double>& given : matches) {
      const Correspondence<double> match = relative(given, origin);
      const TransferredPoint transferred = transfer(matrix, match.x1, match.y1);
      add_residual(&hypothesis, gate, static_cast<float>(transferred.x),
                   static_cast<float>(transferred.y), static_cast<float>(match.x2 - transferred.x),
                   static_cast<float>(match.y2 - transferred.y), sums.data());
    }
    add_map(matrix, gauss_newton_update(&hypothesis, params.sample_size, sums.data()),
            params.sample_size);
  }
}

}  // namespace

template <class Real>
Centring centre_matches(const FitProblem<Real>& problem, PointPair* pairs, float* distances) {
  Centring centring = estimate_centring(problem.matches);
  // The origin's coordinates are some of the matches' own, so they lose nothing as a Real.
  const Correspondence<Real> origin{
      static_cast<Real>(centring.origin.x1), static_cast<Real>(centring.origin.y1),
      static_cast<Real>(centring.origin.x2), static_cast<Real>(centring.origin.y2)};
  // All rows are usually finite, and a loop that assumes so is vectorised.
  int are_finite = 1;
  for (PointPair* pair = pairs; const auto [x1, y1, x2, y2] : problem.matches) {
    *pair++ = {static_cast<float>(x1 - origin.x1), static_cast<float>(y1 - origin.y1),
               static_cast<float>(x2 - origin.x2), static_cast<float>(y2 - origin.y2)};
    are_finite &= x1 * 0 + y1 * 0 + x2 * 0 + y2 * 0 == 0 ? 1 : 0;
  }
  std::ranges::copy(problem.distances, distances);
  centring.count = static_cast<int>(problem.matches.size());
  if (are_finite != 0) return centring;
  int count = 0;
  for (std::size_t index = 0; index < problem.matches.size(); ++index) {
    if (!is_finite(problem.matches[index])) continue;
    if (!problem.distances.empty()) distances[count] = distances[index];
    pairs[count++] = pairs[index];
  }
  centring.count = count;
  return centring;
}

template <class Real>
Matrix3 final_matrix(const FitParams& params, const FitReport& report,
                     const Correspondence<double>& origin,
                     std::span<const Correspondence<Real>> matches) {
  Matrix3 h{};
  add_map(h, report.map, params.sample_size);
  if constexpr (std::is_same_v<Real, double>) polish(params, report, origin, matches, h);

  const double w_at_origin = h[8];
  for (int row = 0; row < 9; row += 3) h[row + 2] -= h[row] * origin.x1 + h[row + 1] * origin.y1;
  for (int column = 0; column < 3; ++column) {
    h[column] += origin.x2 * h[6 + column];
    h[3 + column] += origin.y2 * h[6 + column];
  }
  const double divisor = std::abs(h[8]) > kNegligibleCorner * std::abs(w_at_origin)
                             ? h[8]
                             : std::sqrt(std::inner_product(h.begin(), h.end(), h.begin(), 0.0));
  for (double& entry : h) entry /= divisor;
  return h;
}

template Centring centre_matches(const FitProblem<float>&, PointPair*, float*);
template Centring centre_matches(const FitProblem<double>&, PointPair*, float*);
template Matrix3 final_matrix(const FitParams&, const FitReport&, const Correspondence<double>&,
                              std::span<const Correspondence<float>>);
template Matrix3 final_matrix(const FitParams&, const FitReport&, const Correspondence<double>&,
                              std::span<const Correspondence<double>>);

}  // namespace saccade::detail
