// The inverse search on the CPU. A vector holds a row of a patch, or half of one.
#include <algorithm>
#include <array>
#include <cstring>

#include "flow/dense/cpu_steps.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "flow/dense/cpu_search.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

constexpr int kSide = kFlowPatchSide;
constexpr int kPatchPixels = kSide * kSide;
constexpr hn::CappedTag<float, kSide> kRow;
constexpr int kRowLanes = static_cast<int>(hn::MaxLanes(kRow));
using Row = hn::Vec<decltype(kRow)>;

struct SearchedPatch {
  // These are multiplied by the gain, and are zero outside the patch's own window.
  alignas(32) std::array<float, kPatchPixels> grey, gradient_x, gradient_y;
  LevelPair pair;
  int left, top;
  float base;  // This is subtracted from both frames' values, so that their squares stay small.
  TemplateTerms terms;
};

struct RowSums {
  // An implicit constructor would not be compiled for this instruction set.
  HWY_INLINE RowSums() : plain(hn::Zero(kRow)), squared(plain), by_x(plain), by_y(plain) {}

  Row plain, squared, by_x, by_y;

  HWY_INLINE void add(Row value, Row gradient_x, Row gradient_y) {
    plain += value;
    squared = hn::MulAdd(value, value, squared);
    by_x = hn::MulAdd(value, gradient_x, by_x);
    by_y = hn::MulAdd(value, gradient_y, by_y);
  }

  [[nodiscard]] HWY_INLINE PatchSums total() const {
    const auto sum = [](Row row) HWY_ATTR { return hn::GetLane(hn::SumOfLanes(kRow, row)); };
    return {sum(plain), sum(squared), sum(by_x), sum(by_y)};
  }
};

template <class Tag>
HWY_INLINE auto columns_in(Tag tag, const PatchWindow& window, int first) {
  const auto columns = hn::Iota(tag, 0) + hn::Set(tag, static_cast<float>(first));
  return hn::And(columns >= hn::Set(tag, static_cast<float>(window.first_column)),
                 columns < hn::Set(tag, static_cast<float>(window.end_column)));
}

HWY_INLINE void load_patch(SearchedPatch& patch, const LevelPair& pair, int column, int row) {
  patch.pair = pair;
  patch.left = column * kFlowPatchStep;
  patch.top = row * kFlowPatchStep;
  const PatchWindow window = window_in_b(pair, patch.left, patch.top, {0, 0});
  const float* corner = pair.a + patch.top * pair.width + patch.left;
  patch.base = pair.gain * corner[0];
  const Row gain = hn::Set(kRow, pair.gain);
  const Row half_gain = hn::Set(kRow, pair.gain / 2);
  RowSums greys, across, down;
  for (int x = 0; x < kSide; x += kRowLanes) {
    const auto columns = columns_in(kRow, window, x);
    for (int y = 0; y < kSide; ++y) {
      const bool counts = y >= window.first_row && y < window.end_row;
      const auto at = [&](int offset) HWY_ATTR {
        return hn::LoadU(kRow, corner + y * pair.width + x + offset);
      };
      const auto kept = [&](Row value) HWY_ATTR {
        return counts ? hn::IfThenElseZero(columns, value) : hn::Zero(kRow);
      };
      const Row grey = kept(gain * at(0) - hn::Set(kRow, patch.base));
      const Row gradient_x = kept(half_gain * (at(1) - at(-1)));
      const Row gradient_y = kept(half_gain * (at(pair.width) - at(-pair.width)));
      hn::Store(grey, kRow, &patch.grey[y * kSide + x]);
      hn::Store(gradient_x, kRow, &patch.gradient_x[y * kSide + x]);
      hn::Store(gradient_y, kRow, &patch.gradient_y[y * kSide + x]);
      greys.add(grey, gradient_x, gradient_y);
      across.add(gradient_x, gradient_x, gradient_y);
      down.add(gradient_y, gradient_x, gradient_y);
    }
  }
  patch.terms =
      patch_template_terms(pixels_in(window), greys.total(), across.total(), down.total());
}

// Interpolates B row after row at a window's subpixel offsets, and gives gain * B - base.
template <class Tag>
class WindowReader {
 public:
  HWY_INLINE WindowReader(const LevelPair& pair, const PatchWindow& window, int x, int y,
                          float base)
      : pixels_(pair.b + (window.y + y) * pair.width + window.x + x),
        stride_(pair.width),
        left_(hn::Set(Tag(), pair.gain * (1 - window.right))),
        right_(hn::Set(Tag(), pair.gain * window.right)),
        down_(hn::Set(Tag(), window.down)),
        base_(hn::Set(Tag(), base)),
        above_(between_columns()) {}

  HWY_INLINE hn::Vec<Tag> next() {
    const auto above = above_;
    pixels_ += stride_;
    above_ = between_columns();
    return hn::MulAdd(down_, above_ - above, above);
  }

 private:
  [[nodiscard]] HWY_INLINE hn::Vec<Tag> between_columns() const {
    return hn::MulAdd(left_, hn::LoadU(Tag(), pixels_),
                      hn::MulSub(right_, hn::LoadU(Tag(), pixels_ + 1), base_));
  }

  const float* pixels_;
  std::ptrdiff_t stride_;
  hn::Vec<Tag> left_, right_, down_, base_, above_;
};

template <bool kWhole>
HWY_INLINE PatchSums sum_window(const SearchedPatch& patch, const PatchWindow& window, float bias) {
  RowSums sums;
  const int first_row = kWhole ? 0 : window.first_row;
  for (int x = 0; x < kSide; x += kRowLanes) {
    WindowReader<decltype(kRow)> b(patch.pair, window, x, first_row, patch.base + bias);
    for (int y = first_row; y < (kWhole ? kSide : window.end_row); ++y) {
      const int at = y * kSide + x;
      Row difference = b.next() - hn::Load(kRow, &patch.grey[at]);
      if (!kWhole) difference = hn::IfThenElseZero(columns_in(kRow, window, x), difference);
      sums.add(difference, hn::Load(kRow, &patch.gradient_x[at]),
               hn::Load(kRow, &patch.gradient_y[at]));
    }
  }
  return sums.total();
}

HWY_INLINE PatchSums sum_differences(const SearchedPatch* patch, const PatchWindow& window,
                                     float bias, bool wanted) {
  if (!wanted) return {};
  return pixels_in(window) == kPatchPixels ? sum_window<true>(*patch, window, bias)
                                           : sum_window<false>(*patch, window, bias);
}

HWY_INLINE bool may_skip(bool wanted) { return !wanted; }

#include "flow/dense/kernels/inverse_search.h"

HWY_FLATTEN void search_row(const LevelPair& pair, const SearchPassParams& pass,
                            const PixelMotion* coarser, const FlowGuess& guess,
                            const PatchFit* fits, int row, PatchFit* improved) {
  const int columns = patches_along(pair.width);
  SearchedPatch patch;
  for (int column = 0; column < columns; ++column) {
    const PatchCandidates candidates = candidates_of(pass, column, row, fits, coarser, guess);
    bool has_work = pass.reach == 0;
    for (int side = 0; side < kPatchNeighbours; ++side) {
      has_work |= motion_distance(candidates.others[side], candidates.own.motion) > kSameMotion;
    }
    if (has_work) load_patch(patch, pair, column, row);
    improved[row * columns + column] =
        has_work ? improve_fit(&patch, &candidates, pass.reach == 0) : candidates.own;
  }
}

constexpr int kCell = kFlowPatchStep;
constexpr hn::CappedTag<float, kCell> kCellRow;
constexpr int kCellLanes = static_cast<int>(hn::MaxLanes(kCellRow));
using CellRow = hn::Vec<decltype(kCellRow)>;

// Densifies the columns from `x` on of the cell at (left, top) into `cell`.
HWY_INLINE void densify_cell(const LevelPair& pair, const std::array<const PatchFit*, 4>& fits,
                             int left, int top, int x, PixelMotion* cell) {
  CellRow a[kCell], weights[kCell], u[kCell], v[kCell];
  for (int y = 0; y < kCell; ++y) {
    a[y] = hn::Set(kCellRow, pair.gain) *
           hn::LoadU(kCellRow, pair.a + (top + y) * pair.width + left + x);
    weights[y] = u[y] = v[y] = hn::Zero(kCellRow);
  }
  for (const PatchFit* fit : fits) {
    PatchWindow window = window_in_b(pair, left, top, fit->motion);
    const auto columns = columns_in(kCellRow, window, x);
    // Clamping keeps the loads within the padding, and affects only pixels that do not count.
    window.x = std::clamp(window.x, -kCell, pair.width);
    window.y = std::clamp(window.y, -kCell, pair.height);
    WindowReader<decltype(kCellRow)> b(pair, window, x, 0, fit->bias);
    for (int y = 0; y < kCell; ++y) {
      const CellRow difference = b.next() - a[y];
      CellRow cost = hn::Set(kCellRow, fit->cost);
      if (y >= window.first_row && y < window.end_row) {
        cost = hn::IfThenElse(columns, difference * difference, cost);
      }
      const CellRow weight =
          hn::Set(kCellRow, 1) / (cost + hn::Set(kCellRow, densify_error_floor(*fit)));
      weights[y] += weight;
      u[y] = hn::MulAdd(weight, hn::Set(kCellRow, fit->motion.u), u[y]);
      v[y] = hn::MulAdd(weight, hn::Set(kCellRow, fit->motion.v), v[y]);
    }
  }
  for (int y = 0; y < kCell; ++y) {
    hn::StoreInterleaved2(u[y] / weights[y], v[y] / weights[y], kCellRow,
                          reinterpret_cast<float*>(cell + y * kCell + x));
  }
}

HWY_FLATTEN void densify_row(const LevelPair& pair, const PatchFit* fits, int row,
                             PixelMotion* field) {
  const int columns = patches_along(pair.width);
  const int rows = patches_along(pair.height);
  const PatchFit* upper = fits + clamp_index(row - 1, rows) * columns;
  const PatchFit* lower = fits + clamp_index(row, rows) * columns;
  const int top = row * kCell;
  std::array<PixelMotion, kCell * kCell> cell;
  for (int left = 0; left < pair.width; left += kCell) {
    const int before = clamp_index(left / kCell - 1, columns);
    const int after = clamp_index(left / kCell, columns);
    for (int x = 0; x < kCell; x += kCellLanes) {
      densify_cell(pair, {upper + before, upper + after, lower + before, lower + after}, left, top,
                   x, cell.data());
    }
    for (int y = 0; y < min_int(kCell, pair.height - top); ++y) {
      PixelMotion* to = field + (top + y) * pair.width + left;
      if (left + kCell <= pair.width) {
        std::memcpy(to, &cell[y * kCell], sizeof(PixelMotion) * kCell);
      } else {
        std::copy_n(&cell[y * kCell], pair.width - left, to);
      }
    }
  }
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(search_row);
HWY_EXPORT(densify_row);

void search_patch_row(const LevelPair& pair, const SearchPassParams& pass,
                      const PixelMotion* coarser, const FlowGuess& guess, const PatchFit* fits,
                      int row, PatchFit* improved) {
  HWY_DYNAMIC_DISPATCH(search_row)(pair, pass, coarser, guess, fits, row, improved);
}

void densify_cell_row(const LevelPair& pair, const PatchFit* fits, int row, PixelMotion* field) {
  HWY_DYNAMIC_DISPATCH(densify_row)(pair, fits, row, field);
}

}  // namespace saccade::detail
#endif
