#include "stabilize/camera_path.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace saccade::detail {
namespace {

using Complex = std::complex<double>;
using Series = std::vector<double>;

// A few jolts would set the crop for a whole shot. So it gets the least of these shares of what
// they need that leaves under this share of the shake, and under this acceleration, which is hard
// to see.
constexpr std::array kCropShares{0.52, 0.62, 0.74, 0.87, 1.0};
constexpr double kMaxShakeShare = 0.1;
constexpr double kMaxAcceleration = 0.0025;
// The share of the crop that evening out the zoom may take.
constexpr double kZoomShare = 0.15;
constexpr int kAdmmSteps = 400;
// A piece's margin on each side, in times of smoothing, and its length, in margins.
constexpr double kMarginSmoothings = 20;
constexpr std::size_t kPieceMargins = 10;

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

/// For each series of speeds, the corrections c that minimise the sum of c^2 and of `stiffness`
/// times the squared changes of the result's speed, which is speeds[t] + c[t - 1] - c[t]. That is
/// Whittaker's smoother, which keeps a steady pan and is as steady at the ends as between them.
/// confine(t, values) moves one frame's corrections to the nearest that are allowed, and ADMM
/// reconciles the two.
template <std::size_t kCount, class Confine>
std::array<Series, kCount> smooth(const std::array<Series, kCount>& speeds, double stiffness,
                                  const Confine& confine) {
  const std::size_t frames = speeds[0].size();
  std::array<Series, kCount> pulls;
  pulls.fill(Series(frames));
  std::array bounded = pulls;
  std::array excess = pulls;
  for (std::size_t which = 0; which < kCount; ++which) {
    for (std::size_t frame = 2; frame < frames; ++frame) {
      const double force = stiffness * (speeds[which][frame] - speeds[which][frame - 1]);
      pulls[which][frame] += force;
      pulls[which][frame - 1] -= 2 * force;
      pulls[which][frame - 2] += force;
    }
  }
  std::array free = pulls;
  for (Series& series : free) BandSolver(frames, 1, stiffness).solve(series);

  const double penalty = std::sqrt(std::max(stiffness, 1.0));
  const BandSolver solver(frames, 1 + penalty, stiffness);
  for (int step = 0; step < kAdmmSteps; ++step) {
    bool has_excess = false;
    for (std::size_t frame = 0; frame < frames; ++frame) {
      std::array<double, kCount> values{};
      for (std::size_t which = 0; which < kCount; ++which)
        values[which] = free[which][frame] + excess[which][frame];
      const std::array allowed = confine(frame, values);
      has_excess = has_excess || allowed != values;
      for (std::size_t which = 0; which < kCount; ++which) {
        bounded[which][frame] = allowed[which];
        excess[which][frame] = values[which] - allowed[which];
        free[which][frame] =
            pulls[which][frame] + penalty * (allowed[which] - excess[which][frame]);
      }
    }
    if (step == 0 && !has_excess) break;
    for (Series& series : free) solver.solve(series);
  }
  return bounded;
}

/// The nearest x, y and turn for which |x| and |y| stay within their `room`, of which each unit of
/// turn takes `cost`.
std::array<double, 3> share_room(std::array<double, 3> wanted, std::array<double, 2> room,
                                 std::array<double, 2> cost) {
  double turn = std::abs(wanted[2]);
  // The squared distance is quadratic in pieces, and each of Newton's steps ends on one.
  for (int step = 0; step < 3; ++step) {
    double slope = turn - std::abs(wanted[2]);
    double curvature = 1;
    for (const int axis : {0, 1}) {
      const double over = std::abs(wanted[axis]) + cost[axis] * turn - room[axis];
      slope += cost[axis] * std::max(over, 0.0);
      curvature += over > 0 ? cost[axis] * cost[axis] : 0;
    }
    turn -= slope / curvature;
  }
  turn = std::max(std::min({turn, room[0] / cost[0], room[1] / cost[1]}), 0.0);
  const auto shift = [&](int axis) {
    return std::copysign(std::clamp(room[axis] - cost[axis] * turn, 0.0, std::abs(wanted[axis])),
                         wanted[axis]);
  };
  return {shift(0), shift(1), std::copysign(turn, wanted[2])};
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
  const double width = settings.half_width;
  // A turn counts by how far it moves a point at the picture's root mean square radius.
  const double radius = std::sqrt((width * width + 1) / 3);
  std::array zoom_speeds{Series(count)};
  std::array speeds{Series(count), Series(count), Series(count)};
  for (std::size_t index = 1; index < count; ++index) {
    zoom_speeds[0][index] = std::log(std::abs(steps[index].factor));
    speeds[2][index] = radius * std::arg(steps[index].factor);
  }
  const Series zooms =
      smooth(zoom_speeds, stiffness, [&](std::size_t /*frame*/, std::array<double, 1> zoom) {
        return std::array{std::clamp(zoom[0], -kZoomShare * crop, kZoomShare * crop)};
      })[0];
  const auto confine = [&](std::size_t frame, std::array<double, 3> wanted) {
    if (std::isinf(crop)) return wanted;
    const double kept = (1 - crop) * std::exp(zooms[frame]);
    return share_room(wanted, {width * (1 - kept), 1 - kept},
                      {kept / radius, kept * width / radius});
  };

  // Turning and zooming act on the shifts too, which each pass takes from the last.
  std::vector<Similarity> corrections(count);
  for (int pass = 0; pass < 2; ++pass) {
    for (std::size_t index = 1; index < count; ++index) {
      const Complex speed = speed_after(steps, corrections, index) - corrections[index - 1].shift +
                            corrections[index].shift;
      speeds[0][index] = speed.real();
      speeds[1][index] = speed.imag();
    }
    const auto [across, down, turns] = smooth(speeds, stiffness, confine);
    for (std::size_t index = 0; index < count; ++index)
      corrections[index] = {std::exp(Complex(zooms[index], turns[index] / radius)),
                            {across[index], down[index]}};
  }
  return corrections;
}

/// The same, a piece of the shot at a time, so that a long one takes no more room to solve. A
/// frame's correction hardly depends on frames beyond the margin.
std::vector<Similarity> corrections_in_pieces(std::span<const Similarity> steps,
                                              const PathSettings& settings, double crop) {
  const auto margin =
      static_cast<std::size_t>(std::min(kMarginSmoothings * settings.smoothing_frames, 1e9)) + 100;
  const std::size_t length = kPieceMargins * margin;
  std::vector<Similarity> corrections(steps.size());
  for (std::size_t start = 0; start < steps.size(); start += length) {
    const std::size_t lead = std::min(start, margin);
    const std::size_t left = steps.size() - start;
    const std::vector<Similarity> piece = corrections_within(
        steps.subspan(start - lead, lead + std::min(left, length + margin)), settings, crop);
    std::copy_n(piece.begin() + lead, std::min(left, length), corrections.begin() + start);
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

SteadyShot shot_within(std::span<const Similarity> steps, const PathSettings& settings,
                       double crop) {
  SteadyShot shot{.corrections = corrections_in_pieces(steps, settings, crop)};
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

}  // namespace

SteadyShot steady_shot(std::span<const Similarity> steps, const PathSettings& settings) {
  const double wanted =
      crop_for(corrections_in_pieces(steps, settings, INFINITY), settings.half_width);
  SteadyShot shot;
  for (const double share : kCropShares) {
    shot = shot_within(steps, settings, std::min(share * wanted, settings.max_crop));
    const double allowed =
        std::min(kMaxShakeShare * kMaxShakeShare * shot.squares_before,
                 kMaxAcceleration * kMaxAcceleration * static_cast<double>(steps.size()));
    if (shot.squares_after <= allowed || share * wanted >= settings.max_crop) break;
  }
  return shot;
}

}  // namespace saccade::detail
