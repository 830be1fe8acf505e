#include "stabilize/camera_path.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace saccade::detail {
namespace {

using Complex = std::complex<double>;
using Series = std::vector<double>;

// A few jolts would set the crop for a whole shot, so it gets this share of what they need.
constexpr double kCropShare = 0.6;
// The shares of the crop that turning and zooming may take. Shifting has what they leave.
constexpr double kTurnShare = 0.6;
constexpr double kZoomShare = 0.3;
constexpr int kAdmmSteps = 400;

/// Solves (diagonal * I + stiffness * D'D) x = b, where D takes second differences, by Cholesky's
/// factors of that band matrix.
class BandSolver {
 public:
  BandSolver(std::size_t count, double diagonal, double stiffness)
      : rows_(count, {diagonal, 0, 0}) {
    constexpr std::array kDifference{1.0, -2.0, 1.0};
    for (std::size_t first = 0; first + 2 < count; ++first) {
      for (int row = 0; row < 3; ++row) {
        for (int left = 0; left <= row; ++left)
          rows_[first + row][left] += stiffness * kDifference[row] * kDifference[row - left];
      }
    }
    for (std::size_t index = 0; index < count; ++index) {
      auto& [own, left, far_left] = rows_[index];
      if (index >= 2) far_left /= rows_[index - 2][0];
      if (index >= 1) left = (left - far_left * rows_[index - 1][1]) / rows_[index - 1][0];
      own = std::sqrt(own - left * left - far_left * far_left);
    }
  }

  void solve(Series& values) const {
    const std::size_t count = values.size();
    for (std::size_t index = 0; index < count; ++index) {
      for (std::size_t gap = 1; gap <= std::min<std::size_t>(index, 2); ++gap)
        values[index] -= rows_[index][gap] * values[index - gap];
      values[index] /= rows_[index][0];
    }
    for (std::size_t index = count; index-- > 0;) {
      for (std::size_t gap = 1; gap <= 2 && index + gap < count; ++gap)
        values[index] -= rows_[index + gap][gap] * values[index + gap];
      values[index] /= rows_[index][0];
    }
  }

 private:
  std::vector<std::array<double, 3>> rows_;  ///< The diagonal's entry, and the two to its left.
};

/// The corrections c that minimise the sum of c^2 and of `stiffness` times the squared changes of
/// the result's speed, which is speeds[t] + c[t - 1] - c[t]. That is Whittaker's smoother, which
/// keeps a steady pan and is as steady at the ends as between them. Any limits on |c| are met by
/// ADMM.
Series smooth(const Series& speeds, double stiffness, const Series& limits) {
  const std::size_t count = speeds.size();
  Series pull(count);
  for (std::size_t index = 2; index < count; ++index) {
    const double force = stiffness * (speeds[index] - speeds[index - 1]);
    pull[index] += force;
    pull[index - 1] -= 2 * force;
    pull[index - 2] += force;
  }
  Series free = pull;
  BandSolver(count, 1, stiffness).solve(free);
  if (std::ranges::equal(free, limits,
                         [](double value, double limit) { return std::abs(value) <= limit; }))
    return free;

  const double penalty = std::sqrt(std::max(stiffness, 1.0));
  const BandSolver solver(count, 1 + penalty, stiffness);
  Series bounded(count);
  Series excess(count);
  for (int step = 0; step < kAdmmSteps; ++step) {
    for (std::size_t index = 0; index < count; ++index) {
      bounded[index] = std::clamp(free[index] + excess[index], -limits[index], limits[index]);
      excess[index] += free[index] - bounded[index];
      free[index] = pull[index] + penalty * (bounded[index] - excess[index]);
    }
    solver.solve(free);
  }
  return bounded;
}

/// How far the picture's corners reach along x and y, once multiplied by that.
Complex reach_of(Complex factor, double half_width) {
  const double straight = std::abs(factor.real());
  const double turned = std::abs(factor.imag());
  return {straight * half_width + turned, straight + turned * half_width};
}

/// The shift of the result's centre from the frame before.
Complex speed_after(std::span<const Similarity> steps, std::span<const Similarity> corrections,
                    std::size_t index) {
  return (steps[index].factor * corrections[index - 1].shift + steps[index].shift -
          corrections[index].shift) /
         corrections[index].factor;
}

/// Corrections that leave room for a zoom of 1 - crop, or any if that is infinite.
std::vector<Similarity> corrections_within(std::span<const Similarity> steps,
                                           const PathSettings& settings, double crop) {
  const std::size_t count = steps.size();
  const double stiffness = std::pow(settings.smoothing_frames / 2, 4);
  std::array<Series, 2> speeds{Series(count), Series(count)};
  for (std::size_t index = 1; index < count; ++index) {
    speeds[0][index] = std::log(std::abs(steps[index].factor));
    speeds[1][index] = std::arg(steps[index].factor);
  }
  const double oblong = std::max(settings.half_width, 1 / settings.half_width);
  const Series zooms = smooth(speeds[0], stiffness, Series(count, kZoomShare * crop));
  const Series turns = smooth(speeds[1], stiffness, Series(count, kTurnShare * crop / oblong));

  std::vector<Similarity> corrections(count);
  std::array<Series, 2> limits{Series(count, INFINITY), Series(count, INFINITY)};
  for (std::size_t index = 0; index < count; ++index) {
    corrections[index].factor = std::exp(Complex(zooms[index], turns[index]));
    if (std::isinf(crop)) continue;
    const Complex reach = (1 - crop) * reach_of(corrections[index].factor, settings.half_width);
    limits[0][index] = std::max(settings.half_width - reach.real(), 0.0);
    limits[1][index] = std::max(1 - reach.imag(), 0.0);
  }
  // Turning and zooming act on the shifts too, which a second pass takes in.
  for (int pass = 0; pass < 2; ++pass) {
    for (std::size_t index = 1; index < count; ++index) {
      const Complex speed = speed_after(steps, corrections, index) - corrections[index - 1].shift +
                            corrections[index].shift;
      speeds[0][index] = speed.real();
      speeds[1][index] = speed.imag();
    }
    const Series across = smooth(speeds[0], stiffness, limits[0]);
    const Series down = smooth(speeds[1], stiffness, limits[1]);
    for (std::size_t index = 0; index < count; ++index)
      corrections[index].shift = {across[index], down[index]};
  }
  return corrections;
}

double crop_for(std::span<const Similarity> corrections, double half_width) {
  double kept = 1;
  for (const auto& [factor, shift] : corrections) {
    const Complex reach = reach_of(factor, half_width);
    kept = std::min({kept, (half_width - std::abs(shift.real())) / reach.real(),
                     (1 - std::abs(shift.imag())) / reach.imag()});
  }
  return 1 - kept;
}

}  // namespace

SteadyShot steady_shot(std::span<const Similarity> steps, const PathSettings& settings) {
  const double wanted =
      crop_for(corrections_within(steps, settings, INFINITY), settings.half_width);
  SteadyShot shot{
      corrections_within(steps, settings, std::min(kCropShare * wanted, settings.max_crop))};
  shot.crop = crop_for(shot.corrections, settings.half_width);
  for (std::size_t index = 2; index < steps.size(); ++index) {
    shot.squares_before += std::norm(steps[index].shift - steps[index - 1].shift);
    shot.squares_after += std::norm((speed_after(steps, shot.corrections, index) -
                                     speed_after(steps, shot.corrections, index - 1)) /
                                    (1 - shot.crop));
  }
  for (Similarity& correction : shot.corrections) correction.factor *= 1 - shot.crop;
  return shot;
}

}  // namespace saccade::detail
