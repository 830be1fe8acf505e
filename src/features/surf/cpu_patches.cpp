// A keypoint's orientation, patch and descriptor, in SIMD.
#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "features/surf/cpu_steps.hpp"
#include "features/surf/kernels/patch_maths.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/surf/cpu_patches.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

// A window's side is 2.8 times its keypoint's size. The extra 80 keeps the arrays from lying a
// multiple of 4 kB apart, where they would contend for the same cache sets.
constexpr int kMaxColumns = 3 * kSurfMaxSize + 80;

// The padding lets a vector overrun the last pixel.
using Patch = std::array<float, kSurfPatchPixels + 2 * kLanes>;

float orient(const SurfTables& tables, const SurfImage& image, const uint* integral,
             KernelKeypoint keypoint) {
  const float scale = surf_scale(keypoint.size);
  const int side = wavelet_side(scale);
  const float unit = vote_scale(side);
  // Separate loops let the compiler vectorise all but the scattered accesses.
  std::array<int, kSurfWavelets> offsets;
  std::array<int, kSurfWavelets> xs;
  std::array<int, kSurfWavelets> ys;
  for (int i = 0; i < kSurfWavelets; ++i) {
    offsets[i] = wavelet_corner(&tables, i, image, keypoint, scale, side);
  }
  for (int i = 0; i < kSurfWavelets; ++i) {
    const HaarResponse haar =
        offsets[i] < 0 ? HaarResponse{} : haar_response(integral, offsets[i], image.pitch, side);
    xs[i] = haar.x;
    ys[i] = haar.y;
  }
  for (int i = 0; i < kSurfWavelets; ++i) {
    offsets[i] = orientation_bin({xs[i], ys[i]});
    xs[i] = weighted_vote(xs[i], tables.wavelet_weight[i] * unit);
    ys[i] = weighted_vote(ys[i], tables.wavelet_weight[i] * unit);
  }
  std::array<std::array<int, 2>, kSurfAngleBins> bins{};
  for (int i = 0; i < kSurfWavelets; ++i) {
    bins[offsets[i]][0] += xs[i];
    bins[offsets[i]][1] += ys[i];
  }
  std::array<int, 2> sum{};
  const auto add = [&](int bin, int sign) {
    const std::array<int, 2>& votes = bins[(bin + kSurfAngleBins) % kSurfAngleBins];
    sum = {sum[0] + sign * votes[0], sum[1] + sign * votes[1]};
  };
  for (int bin = -kSurfSectorRadius; bin <= kSurfSectorRadius; ++bin) add(bin, 1);
  std::array<int, 2> best{};
  float strongest = 0;
  for (int centre = 0; centre < kSurfAngleBins; centre += 2) {
    if (const float strength = vote_strength(sum[0], sum[1]); strength > strongest) {
      strongest = strength;
      best = sum;
    }
    for (const int shift : {0, 1}) {
      add(centre + shift - kSurfSectorRadius, -1);
      add(centre + shift + kSurfSectorRadius + 1, 1);
    }
  }
  return direction_of(best[0], -best[1]);
}

/// Samples a window row by row, from the top. Its arrays have room for a vector to overrun.
class WindowRows {
 public:
  WindowRows(const uint* quads, const SurfImage& image, const SurfWindow& window)
      : quads_(reinterpret_cast<const int*>(quads)), image_(image), window_(window) {
    const Floats last_column = all(static_cast<float>(window.side - 1));
    for (int column = 0; column < window.side; column += kLanes) {
      const Floats across = hn::Min(to_floats(counting_from(column)), last_column);
      store(hn::MulAdd(across, all(window.across_x), all(window.x)), &first_x_[column]);
      store(hn::MulAdd(across, all(window.across_y), all(window.y)), &first_y_[column]);
      store(all(0), &totals_[column]);
      store(all(0), &carried_[column]);
    }
  }

  /// Sets each column's sum over one row of the patch, in 1/21 of a sample and shifted right by
  /// patch_sum_shift. Rows must be asked for in order.
  void sum_patch_row(int patch_row, int* HWY_RESTRICT sums) {
    const int side = window_.side;
    const int top = patch_row * side;
    const int bottom = top + side;
    const bool inside =
        rows_are_inside(window_, image_, top / kSurfPatchSide, bottom / kSurfPatchSide, side);
    for (int row = patch_row == 0 ? 0 : top / kSurfPatchSide + 1; row <= bottom / kSurfPatchSide;
         ++row) {
      for (int first = 0; first < side; first += kRun) {
        const int count = std::min(kRun, side - first);
        inside ? locate<true>(row, first, count) : locate<false>(row, first, count);
        fetch(count);
        interpolate(first, count);
      }
    }
    // The last row of samples is shared with the patch's next row.
    const Floats left_over = all(static_cast<float>(kSurfPatchSide - bottom % kSurfPatchSide));
    for (int column = 0; column < side; column += kLanes) {
      const Floats part = load(&latest_[column]) * left_over;
      const Floats sum =
          hn::MulAdd(load(&totals_[column]), all(kSurfPatchSide), load(&carried_[column]) - part);
      store(part, &carried_[column]);
      store(all(0), &totals_[column]);
      hn::StoreU(hn::ShiftRightSame(round_to_int(sum), patch_sum_shift(side)), kInts,
                 sums + column);
    }
  }

 private:
  // locate, fetch and interpolate each take a run of this many samples. As one loop they would
  // overflow a core's reorder buffer, and so wait for every load.
  static constexpr int kRun = 256;
  static constexpr float kRowsAhead = 8;

  /// The nearest integer, from 0 to 2^23, in fewer steps than a conversion.
  static HWY_INLINE Ints round_to_int(Floats value) {
    return hn::BitCast(kInts, value + all(kSurfRoundingBias)) -
           hn::BitCast(kInts, all(kSurfRoundingBias));
  }

  /// Together with fetch and interpolate, this does the same arithmetic as window_sample.
  template <bool kInside>
  HWY_INLINE void locate(int row, int first, int count) {
    const Floats down = all(static_cast<float>(row));
    const Floats down_x = all(window_.down_x);
    const Floats down_y = all(window_.down_y);
    const Floats right = all(static_cast<float>(image_.width - 1));
    const Floats bottom = all(static_cast<float>(image_.height - 1));
    const Ints pitch = all_ints(image_.pitch);
    for (int at = 0; at < count; at += kLanes) {
      Floats x = hn::MulAdd(down, down_x, load(&first_x_[first + at]));
      Floats y = hn::MulAdd(down, down_y, load(&first_y_[first + at]));
      if constexpr (!kInside) {
        const Mask inside = all_of(hn::Min(x, y) >= all(0), x < right, y < bottom);
        x = hn::IfThenElse(inside, x, hn::Round(hn::Min(hn::Max(x, all(0)), right)));
        y = hn::IfThenElse(inside, y, hn::Round(hn::Min(hn::Max(y, all(0)), bottom)));
      }
      const Floats left = hn::Floor(x);
      const Floats top = hn::Floor(y);
      store(x - left, &across_[at]);
      store(y - top, &down_[at]);
      hn::StoreU(round_to_int(top) * pitch + round_to_int(left), kInts, &offsets_[at]);
    }
  }

  HWY_INLINE void fetch(int count) {
    const int* quads = quads_;
    const int* ahead = quads + ahead_;
    for (int at = 0; at < count; at += kLanes) {
      hwy::Prefetch(ahead + offsets_[at]);
      // Below AVX-512 plain loads beat a gather, if the compiler is kept from building one.
      if constexpr (kLanes > 8) {
        const Ints offsets = hn::LoadU(kInts, &offsets_[at]);
        hn::StoreU(hn::GatherIndex(kInts, quads, offsets), kInts, &fetched_[at]);
      } else {
        volatile int* to = &fetched_[at];
        for (int lane = 0; lane < kLanes; ++lane) to[lane] = quads[offsets_[at + lane]];
      }
    }
  }

  HWY_INLINE void interpolate(int first, int count) {
    const auto low_byte = [](Ints bits) HWY_ATTR { return to_floats(bits & all_ints(255)); };
    const auto between = [](Floats from, Floats to, Floats fraction)
                             HWY_ATTR { return hn::MulAdd(to - from, fraction, from); };
    for (int at = 0; at < count; at += kLanes) {
      const Ints quad = hn::LoadU(kInts, &fetched_[at]);
      const Floats across = load(&across_[at]);
      const Floats upper = between(low_byte(quad), low_byte(hn::ShiftRight<8>(quad)), across);
      const Floats lower =
          between(low_byte(hn::ShiftRight<16>(quad)), low_byte(hn::ShiftRight<24>(quad)), across);
      const Floats value = hn::Round(between(upper, lower, load(&down_[at])));
      store(load(&totals_[first + at]) + value, &totals_[first + at]);
      store(value, &latest_[first + at]);
    }
  }

  const int* quads_;
  SurfImage image_;
  SurfWindow window_;
  /// The prefetch distance: from a sample's quad to that of the sample kRowsAhead rows on.
  int ahead_ = static_cast<int>(kRowsAhead * window_.down_y) * image_.pitch +
               static_cast<int>(kRowsAhead * window_.down_x);
  HWY_ALIGN_MAX std::array<int, kRun> offsets_;
  std::array<int, kRun> fetched_;
  std::array<float, kRun> across_;
  std::array<float, kRun> down_;
  /// The positions of the window's first row.
  HWY_ALIGN_MAX std::array<float, kMaxColumns> first_x_;
  std::array<float, kMaxColumns> first_y_;
  std::array<float, kMaxColumns> latest_;   ///< The last row sampled.
  std::array<float, kMaxColumns> totals_;   ///< Each column's sum for this row of the patch.
  std::array<float, kMaxColumns> carried_;  ///< The shared row's part in the next row of the patch.
};

Patch reduce_window(const uint* quads, const SurfImage& image, const SurfWindow& window) {
  const int side = window.side;
  std::array<int, kSurfPatchSide> last_columns;
  std::array<int, kSurfPatchSide> last_shares;
  for (int pixel = 0; pixel < kSurfPatchSide; ++pixel) {
    last_columns[pixel] = (pixel + 1) * side / kSurfPatchSide;
    last_shares[pixel] = (pixel + 1) * side % kSurfPatchSide;
  }
  WindowRows rows(quads, image, window);
  std::array<int, kMaxColumns> column_sums;
  std::array<uint, kMaxColumns> before;
  std::array<int, kSurfPatchPixels> sums;
  column_sums[side] = 0;
  for (int row = 0; row < kSurfPatchSide; ++row) {
    rows.sum_patch_row(row, column_sums.data());
    // The prefix sums may wrap, but no pixel's sum does.
    uint total = before[0] = 0;
    for (int column = 0; column < side; ++column) {
      before[column + 1] = total += column_sums[column];
    }
    uint left = 0;
    for (int pixel = 0; pixel < kSurfPatchSide; ++pixel) {
      const int column = last_columns[pixel];
      const uint right = before[column] * kSurfPatchSide + column_sums[column] * last_shares[pixel];
      sums[row * window.patch_down + pixel * window.patch_across] = static_cast<int>(right - left);
      left = right;
    }
  }
  Patch patch{};
  for (int pixel = 0; pixel < kSurfPatchPixels; ++pixel) {
    patch[pixel] = patch_pixel(sums[pixel], side);
  }
  return patch;
}

/// The sums of describe_cell, for the four cells that start at row `top`.
template <bool kExtended>
void describe_cell_row(const Patch& patch, const SurfTables& tables, int top, float* values) {
  constexpr int kPerCell = kExtended ? 8 : 4;
  constexpr int kColumns = kSurfPatchSide - 1;
  std::array<float, kColumns + kLanes> column_weights{};
  std::ranges::copy(tables.patch_weight, column_weights.begin());
  std::array<std::array<float, kColumns + kLanes>, kPerCell> column_sums{};
  for (int column = 0; column < kColumns; column += kLanes) {
    const auto add = [&](int value, Floats term) HWY_ATTR {
      store(load(&column_sums[value][column]) + term, &column_sums[value][column]);
    };
    const auto add_split = [&](int value, Floats term, Floats other) HWY_ATTR {
      const Floats negative = where(other < all(0), term);
      add(value, term - negative);
      add(value + 1, hn::Abs(term - negative));
      add(value + 2, negative);
      add(value + 3, hn::Abs(negative));
    };
    for (int row = top; row < top + 5; ++row) {
      const float* at = &patch[row * kSurfPatchSide + column];
      const Floats diagonal = load(at + kSurfPatchSide + 1) - load(at);
      const Floats antidiagonal = load(at + 1) - load(at + kSurfPatchSide);
      const Floats weight = load(&column_weights[column]) * all(tables.patch_weight[row]);
      const Floats dx = (diagonal + antidiagonal) * weight;
      const Floats dy = (diagonal - antidiagonal) * weight;
      if constexpr (kExtended) {
        add_split(0, dx, dy);
        add_split(4, dy, dx);
      } else {
        add(0, dx);
        add(1, dy);
        add(2, hn::Abs(dx));
        add(3, hn::Abs(dy));
      }
    }
  }
  for (int left = 0; left < kColumns; left += 5) {
    for (const auto& sums : column_sums) {
      *values++ = std::accumulate(&sums[left], &sums[left + 5], 0.0F);
    }
  }
}

}  // namespace

HWY_FLATTEN void describe_one_blob(const SurfLayout& layout, const uint* integral,
                                   const uint* quads, Keypoint& keypoint, float* descriptor) {
  const SurfParams& params = layout.params();
  const SurfImage& image = layout.images()[0];
  auto blob = std::bit_cast<KernelKeypoint>(keypoint);
  keypoint.angle = blob.angle =
      params.upright != 0 ? kSurfUprightAngle : orient(layout.tables(), image, integral, blob);
  const Patch patch = reduce_window(quads, image, window_of(blob, params.upright));
  const std::span values(descriptor, surf_descriptor_length(layout.options()));
  for (int cell_row = 0; cell_row < 4; ++cell_row) {
    float* to = &values[cell_row * values.size() / 4];
    params.extended != 0 ? describe_cell_row<true>(patch, layout.tables(), 5 * cell_row, to)
                         : describe_cell_row<false>(patch, layout.tables(), 5 * cell_row, to);
  }
  const float factor =
      unit_length_factor(std::inner_product(values.begin(), values.end(), values.begin(), 0.0F));
  for (float& value : values) value *= factor;
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(describe_one_blob);

void describe_blob(const SurfLayout& layout, const uint* integral, const uint* quads,
                   Keypoint& keypoint, float* descriptor) {
  HWY_DYNAMIC_DISPATCH(describe_one_blob)(layout, integral, quads, keypoint, descriptor);
}

}  // namespace saccade::detail
#endif
