// Samples a keypoint's rotated window on the CPU, with the same arithmetic as window_sample.
#if defined(SACCADE_WINDOW_STRIP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SACCADE_WINDOW_STRIP_INL
#undef SACCADE_WINDOW_STRIP_INL
#else
#define SACCADE_WINDOW_STRIP_INL
#endif

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <utility>

#include "features/surf/kernels/patch_maths.h"
#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {

/// A strip of a window's columns, which is sampled two rows at a time from the top.
///
/// A block of 2 x 2 samples lies within 4 x 4 pixels at any angle. Those are four neighbouring
/// stacks, so one load and one byte shuffle take the place of a gather. A block's samples are four
/// neighbouring lanes: the upper two, and then the lower two.
class WindowStrip {
 public:
  /// A strip this narrow keeps the pixels that two rows share in the first cache.
  static constexpr int kMaxColumns = 256;

  WindowStrip(const uint* stacks, const SurfImage& image, const SurfWindow& window, int first,
              int columns)
      : stacks_(stacks), image_(image), window_(window), blocks_(divide_up(columns, 2)) {
    const auto x_at = [&](Floats across) HWY_ATTR {
      return hn::MulAdd(across, all(window.across_x), all(window.x));
    };
    const auto y_at = [&](Floats across) HWY_ATTR {
      return hn::MulAdd(across, all(window.across_y), all(window.y));
    };
    const auto column = [&](Ints block, Ints within) HWY_ATTR {
      return to_floats(
          hn::Min(block + block + within + all_ints(first), all_ints(window.side - 1)));
    };
    for (int at = 0; at < 4 * blocks_; at += kLanes) {
      const Ints lane = counting_from(at);
      const Floats across = column(hn::ShiftRight<2>(lane), lane & all_ints(1));
      store(x_at(across), &first_x_[at]);
      store(y_at(across), &first_y_[at]);
      for (Samples* sums : {&latest_, &totals_, &carried_}) store(all(0), &(*sums)[at]);
    }
    for (int at = 0; at < blocks_; at += kLanes) {
      const Ints block = counting_from(at);
      store(x_at(column(block, all_ints(window.across_x < 0 ? 1 : 0))), &least_x_[at]);
      store(y_at(column(block, all_ints(window.across_y < 0 ? 1 : 0))), &least_y_[at]);
    }
  }

  /// Sets each lane's sum over one row of the patch, in 1/21 of a sample and shifted right by
  /// patch_sum_shift. A column's sum is that of its two lanes. Rows must be asked for in order.
  void sum_patch_row(int patch_row, int* HWY_RESTRICT sums) {
    const int side = window_.side;
    const int bottom = (patch_row + 1) * side;
    const bool inside =
        rows_are_inside(window_, image_, next_row_, bottom / kSurfPatchSide + 1, side);
    for (; next_row_ * kSurfPatchSide < bottom; next_row_ += 2) {
      locate_blocks();
      inside ? sample<true>() : sample<false>();
    }
    for (int at = 0, end = 4 * blocks_, next = next_row_; at < end; at += kLanes) {
      // The part of the last two rows that is past the bottom belongs to the patch's next row.
      const Floats past =
          hn::MulAdd(rows_of(at, next - 1), all(kSurfPatchSide), all(static_cast<float>(-bottom)));
      const Floats part = load(&latest_[at]) * hn::Clamp(past, all(0), all(kSurfPatchSide));
      store(
          rounded(hn::MulAdd(load(&totals_[at]), all(kSurfPatchSide), load(&carried_[at]) - part)),
          sums + at);
      store(part, &carried_[at]);
      store(all(0), &totals_[at]);
    }
    if (const int shift = patch_sum_shift(side); shift > 0) {
      for (int column = 0; column < 2 * blocks_; ++column) {
        int* upper = sums + 2 * column - column % 2;
        *upper = (*upper + std::exchange(upper[2], 0)) >> shift;
      }
    }
  }

 private:
  static constexpr int kMaxBlocks = kMaxColumns / 2;
  static constexpr float kRowsAhead = 8;
  using Samples = std::array<float, 4 * kMaxBlocks>;

  /// The row of each lane of the vector at `at`, where the upper one is `upper`.
  static HWY_INLINE Floats rows_of(int at, int upper) {
    const Ints lane = counting_from(kLanes < 4 ? at : 0);
    return to_floats((hn::ShiftRight<1>(lane) & all_ints(1)) + all_ints(upper));
  }

  HWY_INLINE Floats clamp_x(Floats x) const { return hn::Clamp(x, all(0), all(last_x_)); }
  HWY_INLINE Floats clamp_y(Floats y) const { return hn::Clamp(y, all(0), all(last_y_)); }

  /// Finds each block's top left pixel. Rounding keeps the order of positions, so the same corner
  /// of every block has the least x, and likewise y.
  HWY_INLINE void locate_blocks() {
    const Floats row_x = all(static_cast<float>(next_row_ + (window_.down_x < 0 ? 1 : 0)));
    const Floats row_y = all(static_cast<float>(next_row_ + (window_.down_y < 0 ? 1 : 0)));
    for (int at = 0, end = blocks_; at < end; at += kLanes) {
      const Ints left =
          truncated(clamp_x(hn::MulAdd(row_x, all(window_.down_x), load(&least_x_[at]))));
      const Ints top =
          truncated(clamp_y(hn::MulAdd(row_y, all(window_.down_y), load(&least_y_[at]))));
      store(top * all_ints(image_.pitch) + left, &offsets_[at]);
      store(hn::ShiftLeft<2>(left) + top, &corners_[at]);
    }
  }

  /// The pixels of as many blocks as a vector holds.
  template <class D>
  static HWY_INLINE auto load_blocks(D tag, const uint* stacks, const int* offsets) {
    if constexpr (hn::MaxLanes(D()) <= 4) {
      return hn::LoadU(tag, reinterpret_cast<const int*>(stacks) + *offsets);
    } else {
      const hn::Half<D> half;
      return Combine(tag, load_blocks(half, stacks, offsets + hn::MaxLanes(half) / 4),
                     load_blocks(half, stacks, offsets));
    }
  }

  /// The pixel that is `step` bytes on from each sample's upper left one: 1 for the one below, and
  /// 4 for the one to the right. `corner` is four times the upper left one's x, plus its y.
  HWY_INLINE Floats pixels_at(int at, Ints corner, int step) const {
    const int block = at / 4;
#if HWY_TARGET == HWY_SCALAR
    const auto* pixels = reinterpret_cast<const uchar*>(stacks_ + offsets_[block]);
    return all(pixels[hn::GetLane(corner) - corners_[block] + step]);
#else
    const auto own_block = hn::IndicesFromVec(kInts, hn::ShiftRight<2>(counting_from(0)));
    const Ints byte = corner - hn::TableLookupLanes(load(&corners_[block]), own_block);
    // A shuffle clears the bytes whose index has its top bit set.
    return to_floats(hn::TableLookupBytesOr0(load_blocks(kInts, stacks_, &offsets_[block]),
                                             byte + all_ints(static_cast<int>(0x80808000) + step)));
#endif
  }

  template <bool kInside>
  HWY_INLINE void sample() {
    const auto between = [](Floats from, Floats to, Floats fraction)
                             HWY_ATTR { return hn::MulAdd(to - from, fraction, from); };
    const Floats down_x = all(window_.down_x);
    const Floats down_y = all(window_.down_y);
    const uint* ahead = stacks_ + ahead_;
    for (int at = 0, end = 4 * blocks_, upper = next_row_; at < end; at += kLanes) {
      hwy::Prefetch(ahead + offsets_[at / 4]);
      const Floats rows = rows_of(at, upper);
      Floats x = hn::MulAdd(rows, down_x, load(&first_x_[at]));
      Floats y = hn::MulAdd(rows, down_y, load(&first_y_[at]));
      if constexpr (!kInside) {
        const Mask inside = all_of(hn::Min(x, y) >= all(0), x < all(last_x_), y < all(last_y_));
        x = hn::IfThenElse(inside, x, hn::Round(clamp_x(x)));
        y = hn::IfThenElse(inside, y, hn::Round(clamp_y(y)));
      }
      const Floats left = hn::Floor(x);
      const Floats top = hn::Floor(y);
      const Ints corner = truncated(hn::MulAdd(left, all(4), top));
      const Floats above = between(pixels_at(at, corner, 0), pixels_at(at, corner, 4), x - left);
      const Floats below = between(pixels_at(at, corner, 1), pixels_at(at, corner, 5), x - left);
      const Floats value = hn::Round(between(above, below, y - top));
      store(load(&totals_[at]) + value, &totals_[at]);
      store(value, &latest_[at]);
    }
  }

  const uint* stacks_;
  SurfImage image_;
  SurfWindow window_;
  int blocks_;
  int next_row_ = 0;
  float last_x_ = static_cast<float>(image_.width - 1);
  float last_y_ = static_cast<float>(image_.height - 1);
  /// The prefetch distance: from a sample's stack to that of the sample kRowsAhead rows on.
  int ahead_ = static_cast<int>(kRowsAhead * window_.down_y) * image_.pitch +
               static_cast<int>(kRowsAhead * window_.down_x);
  /// The positions in the window's first row: each sample's, and the least of each block.
  HWY_ALIGN_MAX Samples first_x_;
  Samples first_y_;
  std::array<float, kMaxBlocks> least_x_;
  std::array<float, kMaxBlocks> least_y_;
  Samples latest_;   ///< The last two rows sampled.
  Samples totals_;   ///< The sums for this row of the patch.
  Samples carried_;  ///< The part of the rows before that belongs to this row of the patch.
  /// Each block's top left pixel, as an index of `stacks_` and as four times its x, plus its y.
  std::array<int, kMaxBlocks> offsets_;
  std::array<int, kMaxBlocks + kLanes> corners_;
};

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
