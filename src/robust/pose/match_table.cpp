#include "robust/pose/match_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "robust/lo_ransac.hpp"
#include "saccade/error.hpp"

namespace saccade::detail {
namespace {

// On the plane z = 1, this is 87 degrees off the axis.
constexpr double kMaxRaySlope = 20;
// Floats could not hold the squares of world points that lie further off, in the others' spread.
constexpr double kMaxWorldSpread = 1e9;
constexpr int kLensSteps = 20;
// The share of the points that may lie outside the camera's frame, and by what share of its side.
constexpr double kMaxOutsideShare = 0.1;
constexpr double kFrameSlack = 0.02;
// Centres and spreads are the medians of about this many rows.
constexpr std::size_t kMedianSample = 63;

/// A point of the plane z = 1, and the area that a unit square of the distorted plane has there.
struct Ray {
  double x = NAN;
  double y = NAN;
  double area = 1;
};

Ray through_fisheye(const Distortion& lens, double x, double y) {
  const double radius = std::max(std::hypot(x, y), 1e-12);
  double angle = std::min(radius, 1.5);
  for (int step = 0; step < kLensSteps; ++step) {
    const double a = angle * angle;
    const double miss =
        angle * (1 + a * (lens.k1 + a * (lens.k2 + a * (lens.k3 + a * lens.k4)))) - radius;
    const double slope =
        1 + a * (3 * lens.k1 + a * (5 * lens.k2 + a * (7 * lens.k3 + a * 9 * lens.k4)));
    if (slope <= 0 || angle < 0 || angle > std::atan(kMaxRaySlope)) break;
    if (std::abs(miss) < 1e-9) {
      const double stretch = std::tan(angle) / radius;
      return {x * stretch, y * stretch, stretch / (slope * std::pow(std::cos(angle), 2))};
    }
    angle -= miss / slope;
  }
  return {};
}

/// Newton's method. It gives NaN where the lens's polynomial has folded over.
Ray through_lens(const Distortion& lens, double seen_x, double seen_y) {
  double x = seen_x;
  double y = seen_y;
  for (int step = 0; step < kLensSteps; ++step) {
    const double r = x * x + y * y;
    const double below = 1 + r * (lens.k4 + r * (lens.k5 + r * lens.k6));
    const double s = (1 + r * (lens.k1 + r * (lens.k2 + r * lens.k3))) / below;
    const double d_s_d_r = (lens.k1 + r * (2 * lens.k2 + r * 3 * lens.k3) -
                            s * (lens.k4 + r * (2 * lens.k5 + r * 3 * lens.k6))) /
                           below;
    const double miss_x = s * x + 2 * lens.p1 * x * y + lens.p2 * (r + 2 * x * x) - seen_x;
    const double miss_y = s * y + 2 * lens.p2 * x * y + lens.p1 * (r + 2 * y * y) - seen_y;
    const double xx = s + 2 * x * x * d_s_d_r + 2 * lens.p1 * y + 6 * lens.p2 * x;
    const double xy = 2 * (x * y * d_s_d_r + lens.p1 * x + lens.p2 * y);
    const double yy = s + 2 * y * y * d_s_d_r + 2 * lens.p2 * x + 6 * lens.p1 * y;
    const double determinant = xx * yy - xy * xy;
    if (determinant <= 0 || s <= 0) break;
    if (std::abs(miss_x) + std::abs(miss_y) < 1e-9) return {x, y, 1 / determinant};
    x -= (yy * miss_x - xy * miss_y) / determinant;
    y -= (xx * miss_y - xy * miss_x) / determinant;
  }
  return {};
}

/// Fills three columns from the pixels of one camera.
class View {
 public:
  View(const Camera& camera, MatchTable& table, int first_column)
      : camera_(camera),
        columns_{table.column(first_column), table.column(first_column + 1),
                 table.column(first_column + 2)} {}

  /// Returns whether the pixel has a ray.
  bool write(int row, double u, double v) {
    Ray ray{(u - camera_.cx) * per_fx_, (v - camera_.cy) * per_fy_};
    if (has_lens_) {
      ray = (camera_.distortion.fisheye ? through_fisheye : through_lens)(camera_.distortion, ray.x,
                                                                          ray.y);
    }
    const auto is_beyond = [](double place, int side) {
      return side > 0 && std::abs(place - side / 2.0) > (0.5 + kFrameSlack) * side &&
             std::isfinite(place);
    };
    outside_ += is_beyond(u, camera_.width) || is_beyond(v, camera_.height) ? 1 : 0;
    const bool has_ray = std::abs(ray.x) + std::abs(ray.y) < 2 * kMaxRaySlope;
    if (!has_ray) return false;
    columns_[0][row] = static_cast<float>(ray.x);
    columns_[1][row] = static_cast<float>(ray.y);
    columns_[2][row] = static_cast<float>(ray.area * std::abs(per_fx_ * per_fy_));
    return true;
  }

  void check_size(std::size_t count) const {
    if (outside_ <= std::max(kMaxOutsideShare * count, 1.0)) return;
    throw InvalidArgument(
        fmt::format("{} of {} points lie outside the camera's {}x{} pixels; it is for another size",
                    outside_, count, camera_.width, camera_.height));
  }

 private:
  Camera camera_;
  std::array<float*, 3> columns_;
  double per_fx_ = 1.0 / camera_.fx;
  double per_fy_ = 1.0 / camera_.fy;
  bool has_lens_ = camera_.distortion != Distortion{};
  int outside_ = 0;
};

/// Calls write(row of the table, row of the input) in a shuffled order. It returns whether to keep
/// it.
template <class Write>
void fill(PoseProblem& problem, std::size_t count, const Write& write) {
  problem.rows.resize(count);
  const std::size_t step = shuffling_step(count);
  int kept = 0;
  for (std::size_t done = 0, from = 0; done < count; ++done) {
    problem.rows[kept] = static_cast<int>(from);
    kept += write(kept, from) ? 1 : 0;
    from += step;
    if (from >= count) from -= count;
  }
  problem.rows.resize(kept);
  problem.table.finish(kept);
}

/// The median of the values that are finite, or 0.
template <class Row, class Value>
double rough_median(std::span<const Row> rows, const Value& value_of) {
  std::vector<double> values;
  const std::size_t step = shuffling_step(rows.size());
  for (std::size_t done = 0; done < rows.size() && values.size() < kMedianSample; ++done) {
    const double value = value_of(rows[done * step % rows.size()]);
    if (std::isfinite(value)) values.push_back(value);
  }
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return values.empty() ? 0 : *middle;
}

}  // namespace

void MatchTable::reserve(int count) {
  // The further block has room for a whole vector after the last row.
  pitch_ = (divide_up(count, MatchColumns::kBlock) + 1) * MatchColumns::kBlock;
  values_.resize(std::max(values_.size(), std::size_t{1} * kMatchSize * pitch_));
}

void MatchTable::finish(int count) {
  count_ = count;
  for (int index = 0; index < kMatchSize; ++index)
    std::fill(column(index) + count, column(index) + columns().padded_count(), NAN);
}

void PoseProblem::assign(std::span<const Correspondence<double>> matches, const Camera& first,
                         const Camera& second) {
  table.reserve(static_cast<int>(matches.size()));
  View first_view(first, table, 0);
  View second_view(second, table, 3);
  fill(*this, matches.size(), [&](int row, std::size_t from) {
    const bool has_first = first_view.write(row, matches[from].x1, matches[from].y1);
    return second_view.write(row, matches[from].x2, matches[from].y2) && has_first;
  });
  first_view.check_size(matches.size());
  second_view.check_size(matches.size());
}

WorldFrame PoseProblem::assign(std::span<const Sighting> sightings, const Camera& camera) {
  WorldFrame world;
  for (int axis = 0; axis < 3; ++axis)
    world.centre[axis] =
        rough_median(sightings, [&](const Sighting& row) { return row.point[axis]; });
  const auto offset = [&](const Sighting& row, int axis) {
    return row.point[axis] - world.centre[axis];
  };
  const auto distance = [&](const Sighting& row) {
    return std::abs(offset(row, 0)) + std::abs(offset(row, 1)) + std::abs(offset(row, 2));
  };
  const double spread = rough_median(sightings, distance);
  world.scale = spread > 0 ? spread : 1;
  table.reserve(static_cast<int>(sightings.size()));
  View view(camera, table, 0);
  const double shrink = 1 / world.scale;
  fill(*this, sightings.size(), [&](int row, std::size_t from) {
    const Sighting& sighting = sightings[from];
    const bool is_usable =
        view.write(row, sighting.x, sighting.y) && distance(sighting) * shrink < kMaxWorldSpread;
    for (int axis = 0; is_usable && axis < 3; ++axis)
      table.column(3 + axis)[row] = static_cast<float>(offset(sighting, axis) * shrink);
    return is_usable;
  });
  view.check_size(sightings.size());
  return world;
}

std::array<Camera, 2> conditioning_cameras(std::span<const Correspondence<double>> matches) {
  using Match = Correspondence<double>;
  const auto camera_for = [&](double Match::*x, double Match::*y) {
    const double cx = rough_median(matches, [&](const Match& row) { return row.*x; });
    const double cy = rough_median(matches, [&](const Match& row) { return row.*y; });
    const double spread = rough_median(
        matches, [&](const Match& row) { return std::abs(row.*x - cx) + std::abs(row.*y - cy); });
    const auto focal = static_cast<float>(std::max(2 * spread, 1e-3));
    return Camera{focal, focal, static_cast<float>(cx), static_cast<float>(cy)};
  };
  return {camera_for(&Match::x1, &Match::y1), camera_for(&Match::x2, &Match::y2)};
}

}  // namespace saccade::detail
