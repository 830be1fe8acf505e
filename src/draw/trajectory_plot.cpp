// A camera's path beside the true one.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "core/association.hpp"
#include "core/rigid.hpp"
#include "draw/drawing.hpp"
#include "draw/lettering.hpp"
#include "saccade/error.hpp"

namespace saccade {
namespace detail {
namespace {

constexpr int kPlotWidth = 1000;
constexpr double kLeft = 90;
constexpr double kRight = kPlotWidth - 40;
constexpr double kTextHeight = 11;

constexpr Rgb kPaper{255, 255, 255};
constexpr Rgb kInk{40, 44, 52};
constexpr Pen kGridPen{{225, 228, 232}};
constexpr Pen kTruthPen{{110, 116, 126}, 2};
constexpr Pen kEstimatePen{{0, 104, 204}, 2};
constexpr Pen kErrorPen{{226, 92, 32}, 1.5};

struct AxisRange {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  void include(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  [[nodiscard]] double length() const { return high - low; }
  [[nodiscard]] AxisRange with_length(double wanted) const {
    return {(low + high - wanted) / 2, (low + high + wanted) / 2};
  }
};

/// 1, 2 or 5 times a power of ten.
double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) {
      return factor * power;
    }
  }
  return 10 * power;
}

/// `share` of the text lies left of the point.
void write(Drawing& drawing, Spot at, double share, const std::string& text) {
  drawing.shapes.emplace_back(
      Label{{at.x - share * text_width(text, kTextHeight), at.y}, text, kTextHeight, kInk});
}

/// A pair of axes across the drawing, with y up.
struct Chart {
  double top = 0;
  double bottom = 0;
  AxisRange x;
  AxisRange y;

  [[nodiscard]] Spot place(Spot value) const {
    return {kLeft + (value.x - x.low) / x.length() * (kRight - kLeft),
            bottom - (value.y - y.low) / y.length() * (bottom - top)};
  }

  void draw(Drawing& drawing, std::vector<Spot> values, const Pen& pen) const {
    for (Spot& value : values) {
      value = place(value);
    }
    drawing.shapes.emplace_back(Polyline{std::move(values), pen});
  }

  void draw_axes(Drawing& drawing, const std::string& x_title, const std::string& y_title) const {
    for_each_tick(x, kRight - kLeft, [&](double value, const std::string& text) {
      draw(drawing, {{value, y.low}, {value, y.high}}, kGridPen);
      write(drawing, {place({value, 0}).x, bottom + 20}, 0.5, text);
    });
    for_each_tick(y, bottom - top, [&](double value, const std::string& text) {
      draw(drawing, {{x.low, value}, {x.high, value}}, kGridPen);
      write(drawing, {kLeft - 8, place({0, value}).y + kTextHeight / 2}, 1, text);
    });
    draw(drawing, {{x.low, y.high}, {x.low, y.low}, {x.high, y.low}}, {kInk});
    write(drawing, {(kLeft + kRight) / 2, bottom + 42}, 0.5, x_title);
    write(drawing, {kLeft - 40, top - 14}, 0, y_title);
  }

  template <class Visit>
  static void for_each_tick(const AxisRange& range, double pixels, const Visit& visit) {
    constexpr double kLeastPixels = 50;
    const double step = round_step(range.length() * kLeastPixels / pixels);
    const double first = std::ceil(range.low / step);
    const int decimals = std::max(0, static_cast<int>(std::ceil(-std::log10(step) - 0.01)));
    for (int i = 0; i <= pixels / kLeastPixels && (first + i) * step <= range.high; ++i) {
      visit((first + i) * step, fmt::format("{:.{}f}", (first + i) * step, decimals));
    }
  }
};

/// A frame that has a true pose.
struct Sample {
  double time = 0;  ///< Since the first frame.
  Position estimate;
  Position truth;
};

/// Draws the paths at one scale across and up.
void draw_paths(Drawing& drawing, const std::vector<Position>& estimate,
                const std::vector<Sample>& samples, Chart chart) {
  std::array<AxisRange, 3> ranges;
  for (int axis = 0; axis < 3; ++axis) {
    for (const Position& position : estimate) {
      ranges[axis].include(position[axis]);
    }
    for (const Sample& sample : samples) {
      ranges[axis].include(sample.truth[axis]);
    }
  }
  std::array axes{0, 1, 2};
  std::ranges::stable_sort(axes, {}, [&](int axis) { return -ranges[axis].length(); });
  const int across = axes[0];
  const int up = axes[1];
  constexpr double kLeastMetresAPixel = 1e-5;
  const double metres_a_pixel =
      1.1 * std::max({ranges[across].length() / (kRight - kLeft),
                      ranges[up].length() / (chart.bottom - chart.top), kLeastMetresAPixel});
  chart.x = ranges[across].with_length(metres_a_pixel * (kRight - kLeft));
  chart.y = ranges[up].with_length(metres_a_pixel * (chart.bottom - chart.top));
  chart.draw_axes(drawing, fmt::format("{} (m)", "xyz"[across]), fmt::format("{} (m)", "xyz"[up]));

  const auto flat = [&](const Position& position) { return Spot{position[across], position[up]}; };
  std::vector<Spot> points;
  for (const Sample& sample : samples) {
    points.push_back(flat(sample.truth));
    chart.draw(drawing, {points.back(), flat(sample.estimate)}, {kErrorPen.color, 1, 0.35});
  }
  chart.draw(drawing, points, kTruthPen);
  points.resize(estimate.size());
  std::ranges::transform(estimate, points.begin(), flat);
  chart.draw(drawing, points, kEstimatePen);

  const auto [x, y] = chart.place(points.front());
  drawing.shapes.emplace_back(
      Polygon{{{x - 6, y}, {x, y - 6}, {x + 6, y}, {x, y + 6}}, kInk, 1, {kPaper, 1.5}});
  write(drawing, {x + 10, y - 8}, 0, "start");
}

void draw_errors(Drawing& drawing, const std::vector<Sample>& samples, Chart chart) {
  chart.x = {0, 1e-3};
  chart.y = {0, 0.01};
  std::vector<Spot> points;
  for (const auto& [time, a, b] : samples) {
    points.push_back({time, 1000 * std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2])});
    chart.x.include(time);
    chart.y.include(1.1 * points.back().y);
  }
  const bool has_clock =
      std::ranges::any_of(points, [](Spot point) { return point.x != std::floor(point.x); });
  chart.draw_axes(drawing, has_clock ? "seconds" : "frames", "error (mm)");
  chart.draw(drawing, points, kErrorPen);
}

Drawing plot_trajectory(const Trajectory& estimate, const Trajectory& truth) {
  const std::optional<TrajectoryError> error = absolute_trajectory_error(estimate, truth);
  const std::vector<std::optional<Pose>> true_poses = poses_at(truth, timestamps_of(estimate));
  std::vector<Position> positions;
  std::vector<Sample> samples;
  for (std::size_t i = 0; i < estimate.size(); ++i) {
    const Pose& pose = estimate[i].world_from_camera;
    positions.push_back((error ? error->truth_from_estimate * pose : pose).translation);
    if (const std::optional<Pose>& true_pose = true_poses[i]; true_pose && error) {
      samples.push_back({estimate[i].timestamp - estimate.front().timestamp, positions.back(),
                         true_pose->translation});
    }
  }

  Drawing drawing{Image<Rgb>(kPlotWidth, error ? 1000 : 740, kPaper)};
  draw_paths(drawing, positions, samples, {.top = 80, .bottom = 670});
  double key_left = kLeft;
  const auto add_key = [&](const Pen& pen, const std::string& text) {
    drawing.shapes.emplace_back(Polyline{{{key_left, 28}, {key_left + 28, 28}}, pen});
    write(drawing, {key_left + 36, 28 + kTextHeight / 2}, 0, text);
    key_left += 70 + text_width(text, kTextHeight);
  };
  add_key(kEstimatePen, "estimate");
  if (error) {
    add_key(kTruthPen, "truth");
    add_key(kErrorPen,
            fmt::format("error: {:.1f} mm RMS over {} poses", 1000 * error->rmse, error->pairs));
    draw_errors(drawing, samples, {.top = 760, .bottom = 940});
  }
  return drawing;
}

}  // namespace
}  // namespace detail

Figure draw_trajectory(const Trajectory& estimate, const Trajectory& truth) {
  Trajectory finite = estimate;
  std::erase_if(finite,
                [](const StampedPose& pose) { return !detail::is_finite(pose.world_from_camera); });
  if (finite.empty()) throw InvalidArgument("the estimate has no finite pose to draw");
  return detail::Drawing::publish(detail::plot_trajectory(finite, truth));
}

}  // namespace saccade
