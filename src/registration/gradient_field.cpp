#include "registration/gradient_field.hpp"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "registration/gradient_field.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

// In grey levels per pixel. Rounding to 8 bits alone makes gradients about this strong.
constexpr float kMinGradient = 0.15F;

/// Fills the field with Sobel's gradients, and measures them.
void find_gradients(const Plane& grey, GradientField& field) {
  Floats lengths = all(0);
  std::size_t valid = 0;
  for (int y = 0; y < field.height(); ++y) {
    const float* above = grey.row(y);
    const float* middle = grey.row(y + 1);
    const float* below = grey.row(y + 2);
    for (int x = 0; x < field.width(); x += kLanes) {
      const Floats falling = load(below + x + 2) - load(above + x);
      const Floats rising = load(above + x + 2) - load(below + x);
      const Floats across = hn::MulAdd(load(middle + x + 2) - load(middle + x), all(0.25F),
                                       (falling + rising) * all(0.125F));
      const Floats down = hn::MulAdd(load(below + x + 1) - load(above + x + 1), all(0.25F),
                                     (falling - rising) * all(0.125F));
      const Floats squares = squared(across) + squared(down);
      const Mask is_valid = hn::And(squares >= all(0), hn::FirstN(kFloats, field.width() - x));
      store(where(is_valid, across), field.x.row(y) + x);
      store(where(is_valid, down), field.y.row(y) + x);
      lengths += hn::Sqrt(where(is_valid, squares));
      valid += hn::CountTrue(kFloats, is_valid);
    }
  }
  field.mean_gradient = sum_of(lengths) / static_cast<float>(std::max<std::size_t>(valid, 1));
  field.valid_share =
      static_cast<float>(valid) / static_cast<float>(field.width() * field.height());
}

void fill_field(const Plane& grey, Angles angles, GradientField& field) {
  find_gradients(grey, field);
  const Floats softening =
      all(0.5F * field.mean_gradient * field.mean_gradient + kMinGradient * kMinGradient);
  for (int y = 0; y < field.height(); ++y) {
    for (int x = 0; x < field.width(); x += kLanes) {
      float* to_x = field.x.row(y) + x;
      float* to_y = field.y.row(y) + x;
      const Floats across = load(to_x);
      const Floats down = load(to_y);
      const Floats squares = squared(across) + squared(down) + softening;
      const bool is_doubled = angles == Angles::doubled;
      const Floats scale = all(1) / (is_doubled ? squares : hn::Sqrt(squares));
      store((is_doubled ? squared(across) - squared(down) : across) * scale, to_x);
      store((is_doubled ? (across + across) * down : down) * scale, to_y);
    }
  }
}

constexpr int kWindowSide = kCellSide + 2 * kCellReach;
constexpr float kCellSamples = kCellSide * kCellSide;

/// The sums of value(row, column) over the cell at each place in the window.
template <class Value>
HWY_INLINE void sum_boxes(const Value& value, float (&sums)[kCellShifts][kCellShifts]) {
  float columns[kWindowSide] = {};
  for (int y = 0; y < kWindowSide; ++y) {
    for (int x = 0; x < kWindowSide; ++x) columns[x] += value(y, x);
    const int top = y - (kCellSide - 1);
    if (top < 0) continue;
    float sum = 0;
    for (int x = 0; x < kCellSide - 1; ++x) sum += columns[x];
    for (int left = 0; left < kCellShifts; ++left) {
      sum += columns[left + kCellSide - 1];
      sums[top][left] = sum;
      sum -= columns[left];
    }
    for (int x = 0; x < kWindowSide; ++x) columns[x] -= value(top, x);
  }
}

void correlate(const GradientField& cell, const GradientField& window,
               float (&correlations)[kCellShifts][kCellShifts]) {
  constexpr hn::CappedTag<float, 8> kRun;
  constexpr int kRunLanes = hn::MaxLanes(kRun);
  const auto total = [&](auto values)
                         HWY_ATTR { return hn::GetLane(hn::SumOfLanes(kRun, values)); };
  auto cell_x = hn::Zero(kRun);
  auto cell_y = hn::Zero(kRun);
  auto cell_squares = hn::Zero(kRun);
  for (int y = 0; y < kCellSide; ++y) {
    for (int x = 0; x < kCellSide; x += kRunLanes) {
      const auto across = hn::LoadU(kRun, cell.x.row(y) + x);
      const auto down = hn::LoadU(kRun, cell.y.row(y) + x);
      cell_x += across;
      cell_y += down;
      cell_squares += across * across + down * down;
    }
  }
  const float mean_x = total(cell_x) / kCellSamples;
  const float mean_y = total(cell_y) / kCellSamples;
  const float cell_energy =
      total(cell_squares) - kCellSamples * (mean_x * mean_x + mean_y * mean_y);

  float sums_x[kCellShifts][kCellShifts];
  float sums_y[kCellShifts][kCellShifts];
  float squares[kCellShifts][kCellShifts];
  const auto across = [&](int y, int x) { return window.x.row(y)[x]; };
  const auto down = [&](int y, int x) { return window.y.row(y)[x]; };
  sum_boxes(across, sums_x);
  sum_boxes(down, sums_y);
  sum_boxes([&](int y, int x) { return across(y, x) * across(y, x) + down(y, x) * down(y, x); },
            squares);

  for (int top = 0; top < kCellShifts; ++top) {
    decltype(cell_x) products[kCellShifts];
    for (auto& product : products) product = hn::Zero(kRun);
    const auto add_products = [&](const Plane& own, const Plane& other) HWY_ATTR {
      for (int y = 0; y < kCellSide; ++y) {
        for (int x = 0; x < kCellSide; x += kRunLanes) {
          const auto values = hn::LoadU(kRun, own.row(y) + x);
          const float* first = other.row(top + y) + x;
          for (int left = 0; left < kCellShifts; ++left) {
            products[left] = hn::MulAdd(values, hn::LoadU(kRun, first + left), products[left]);
          }
        }
      }
    };
    add_products(cell.x, window.x);
    add_products(cell.y, window.y);
    for (int left = 0; left < kCellShifts; ++left) {
      const float x = sums_x[top][left];
      const float y = sums_y[top][left];
      const float energy = squares[top][left] - (x * x + y * y) / kCellSamples;
      correlations[top][left] = (total(products[left]) - mean_x * x - mean_y * y) /
                                std::sqrt(std::max(cell_energy, 1.0F) * std::max(energy, 1.0F));
    }
  }
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(fill_field);
HWY_EXPORT(correlate);

void make_gradient_field(const Plane& grey, Angles angles, GradientField& field) {
  field.x.resize(grey.width() - 2, grey.height() - 2);
  field.y.resize(grey.width() - 2, grey.height() - 2);
  HWY_DYNAMIC_DISPATCH(fill_field)(grey, angles, field);
}

void correlate_cell(const GradientField& cell, const GradientField& window,
                    float (&correlations)[kCellShifts][kCellShifts]) {
  HWY_DYNAMIC_DISPATCH(correlate)(cell, window, correlations);
}

}  // namespace saccade::detail
#endif
