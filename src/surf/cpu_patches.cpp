// A keypoint's angle, patch and descriptor.
#include <algorithm>
#include <array>
#include <bit>

#include "surf/cpu_steps.hpp"
#include "surf/kernels/patch_maths.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "surf/cpu_patches.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

// A window's side is 2.8 times its keypoint's size. Arrays 4 kB apart would contend in the cache.
constexpr int kMostColumns = 3 * kSurfMaxSize + 80;

using Patch = std::array<uchar, kSurfPatchPixels>;

float orient(const SurfTables& tables, const SurfImage& image, const uint* sums,
             KernelKeypoint keypoint) {
  const float scale = surf_scale(keypoint.size);
  const int side = wavelet_side(scale);
  const float unit = vote_scale(side);
  // Loops of their own let the compiler use vectors for all but the scattered accesses.
  std::array<int, kSurfWavelets> places;
  std::array<int, kSurfWavelets> xs;
  std::array<int, kSurfWavelets> ys;
  for (int i = 0; i < kSurfWavelets; ++i) {
    places[i] = wavelet_corner(&tables, i, image, keypoint, scale, side);
  }
  for (int i = 0; i < kSurfWavelets; ++i) {
    const SurfSlope slope =
        places[i] < 0 ? SurfSlope{} : wavelet_slope(sums, places[i], image.pitch, side);
    xs[i] = slope.x;
    ys[i] = slope.y;
  }
  for (int i = 0; i < kSurfWavelets; ++i) {
    places[i] = bin_of_slope({xs[i], ys[i]});
    xs[i] = weighted_vote(xs[i], tables.wavelet_weight[i] * unit);
    ys[i] = weighted_vote(ys[i], tables.wavelet_weight[i] * unit);
  }
  std::array<std::array<int, 2>, kSurfAngleBins> bins{};
  for (int i = 0; i < kSurfWavelets; ++i) {
    bins[places[i]][0] += xs[i];
    bins[places[i]][1] += ys[i];
  }
  std::array<int, 2> sum{};
  const auto add = [&](int bin, int sign) {
    const std::array<int, 2>& votes = bins[(bin + kSurfAngleBins) % kSurfAngleBins];
    sum = {sum[0] + sign * votes[0], sum[1] + sign * votes[1]};
  };
  for (int bin = -kSurfSectorReach; bin <= kSurfSectorReach; ++bin) add(bin, 1);
  std::array<int, 2> best{};
  float strongest = 0;
  for (int centre = 0; centre < kSurfAngleBins; centre += 2) {
    if (const float strength = vote_strength(sum[0], sum[1]); strength > strongest) {
      strongest = strength;
      best = sum;
    }
    for (const int shift : {0, 1}) {
      add(centre + shift - kSurfSectorReach, -1);
      add(centre + shift + kSurfSectorReach + 1, 1);
    }
  }
  return direction_of(best[0], -best[1]);
}

/// One row of a window at a time. Arrays have room for a vector to overrun.
class WindowRows {
 public:
  WindowRows(const uint* quads, const SurfImage& image, const SurfWindow& window)
      : quads_(reinterpret_cast<const int*>(quads)), image_(image), window_(window) {}

  /// Sets each column's sum over the patch's next row, in 21sts of a sample.
  void sum_patch_row(int patch_row, int* HWY_RESTRICT sums) {
    const int side = window_.side;
    const int top = patch_row * side;
    const int bottom = top + side;
    const bool inside =
        rows_are_inside(window_, image_, top / kSurfPatch, bottom / kSurfPatch, side);
    if (patch_row == 0) {
      std::fill_n(latest_.begin(), side + kLanes, 0.0F);
      std::fill_n(whole_.begin(), side + kLanes, 0.0F);
      std::fill_n(spent_.begin(), side + kLanes, 0.0F);
    }
    for (int row = patch_row == 0 ? 0 : top / kSurfPatch + 1; row <= bottom / kSurfPatch; ++row) {
      for (int first = 0; first < side; first += kRun) {
        const int count = std::min(kRun, side - first);
        inside ? locate<true>(row, first, count) : locate<false>(row, first, count);
        fetch(count);
        mix(first, count);
      }
    }
    for (int column = 0; column < side; column += kLanes) {
      const Floats part = load(&latest_[column]) * all(static_cast<float>(bottom % kSurfPatch));
      const Floats sum =
          hn::MulAdd(load(&whole_[column]), all(kSurfPatch), part - load(&spent_[column]));
      store(part, &spent_[column]);
      store(all(0), &whole_[column]);
      hn::StoreU(whole_number(sum), kInts, sums + column);
    }
  }

 private:
  // The three steps each take a run of samples, since together they overflow a core's window of
  // instructions and so wait for every load.
  static constexpr int kRun = 256;

  /// The nearest integer, from 0 to 2^23, in fewer steps than a conversion.
  static HWY_INLINE Ints whole_number(Floats value) {
    return hn::BitCast(kInts, value + all(kSurfRoundingBias)) -
           hn::BitCast(kInts, all(kSurfRoundingBias));
  }

  /// With the next two, the same arithmetic as window_sample.
  template <bool kInside>
  HWY_INLINE void locate(int row, int first, int count) {
    const SurfWindow window = window_;
    const Floats down = all(static_cast<float>(row));
    const Floats last_column = all(static_cast<float>(window.side - 1));
    const Floats right = all(static_cast<float>(image_.width - 1));
    const Floats bottom = all(static_cast<float>(image_.height - 1));
    const Ints pitch = all_ints(image_.pitch);
    Floats columns = to_floats(counting_from(first));
    for (int at = 0; at < count; at += kLanes, columns = columns + all(kLanes)) {
      const Floats across = hn::Min(columns, last_column);
      Floats x = hn::MulAdd(down, all(window.down_x),
                            hn::MulAdd(across, all(window.across_x), all(window.x)));
      Floats y = hn::MulAdd(down, all(window.down_y),
                            hn::MulAdd(across, all(window.across_y), all(window.y)));
      if constexpr (!kInside) {
        const Mask inside = all_of(hn::Min(x, y) >= all(0), x < right, y < bottom);
        x = hn::IfThenElse(inside, x, hn::Round(hn::Min(hn::Max(x, all(0)), right)));
        y = hn::IfThenElse(inside, y, hn::Round(hn::Min(hn::Max(y, all(0)), bottom)));
      }
      const Floats left = hn::Floor(x);
      const Floats top = hn::Floor(y);
      store(x - left, &across_[at]);
      store(y - top, &down_[at]);
      hn::StoreU(whole_number(top) * pitch + whole_number(left), kInts, &places_[at]);
    }
  }

  HWY_INLINE void fetch(int count) {
    const int* HWY_RESTRICT quads = quads_;
    for (int at = 0; at < count; at += kLanes) {
      int* places = &places_[at];
      // Below AVX-512 plain loads beat a gather, if the compiler is kept from building one.
      if constexpr (kLanes > 8) {
        hn::StoreU(hn::GatherIndex(kInts, quads, hn::LoadU(kInts, places)), kInts, places);
      } else {
        volatile int* fetched = places;
        for (int lane = 0; lane < kLanes; ++lane)
          fetched[lane] = quads[static_cast<uint>(places[lane])];
      }
    }
  }

  HWY_INLINE void mix(int first, int count) {
    const auto low_byte = [](Ints bits) HWY_ATTR { return to_floats(bits & all_ints(255)); };
    const auto between = [](Floats from, Floats to, Floats share)
                             HWY_ATTR { return hn::MulAdd(to - from, share, from); };
    for (int at = 0; at < count; at += kLanes) {
      const Ints quad = hn::LoadU(kInts, &places_[at]);
      const Floats across = load(&across_[at]);
      const Floats upper = between(low_byte(quad), low_byte(hn::ShiftRight<8>(quad)), across);
      const Floats lower =
          between(low_byte(hn::ShiftRight<16>(quad)), low_byte(hn::ShiftRight<24>(quad)), across);
      store(load(&whole_[first + at]) + load(&latest_[first + at]), &whole_[first + at]);
      store(hn::Round(between(upper, lower, load(&down_[at]))), &latest_[first + at]);
    }
  }

  const int* quads_;
  SurfImage image_;
  SurfWindow window_;
  HWY_ALIGN_MAX std::array<int, kRun> places_;  ///< Of the quads, and then the quads themselves.
  std::array<float, kRun> across_;
  std::array<float, kRun> down_;
  std::array<float, kMostColumns> latest_;  ///< The last row sampled, which two patch rows share.
  std::array<float, kMostColumns> whole_;   ///< The sum of the rows before it.
  std::array<float, kMostColumns> spent_;   ///< What the last patch row took of the first of them.
};

Patch reduce_window(const uint* quads, const SurfImage& image, const SurfWindow& window) {
  const int side = window.side;
  const int shift = patch_sum_shift(side);
  WindowRows rows(quads, image, window);
  std::array<int, kMostColumns> column_sums;
  std::array<uint, kMostColumns> before;
  std::array<int, kSurfPatchPixels> sums;
  column_sums[side] = 0;
  for (int row = 0; row < kSurfPatch; ++row) {
    rows.sum_patch_row(row, column_sums.data());
    // These may wrap, but no pixel's sum does.
    uint total = before[0] = 0;
    for (int column = 0; column < side; ++column) {
      before[column + 1] = total += column_sums[column] >> shift;
    }
    uint left = 0;
    for (int pixel = 0; pixel < kSurfPatch; ++pixel) {
      const uint edge = (pixel + 1) * side;
      const uint column = edge / kSurfPatch;
      const uint right =
          before[column] * kSurfPatch + (column_sums[column] >> shift) * (edge % kSurfPatch);
      sums[row * window.patch_down + pixel * window.patch_across] = static_cast<int>(right - left);
      left = right;
    }
  }
  Patch patch;
  for (int pixel = 0; pixel < kSurfPatchPixels; ++pixel) {
    patch[pixel] = patch_pixel(sums[pixel], side);
  }
  return patch;
}

}  // namespace

HWY_FLATTEN void describe_one_blob(const SurfLayout& layout, const uint* sums, const uint* quads,
                                   Keypoint& keypoint, float* descriptor) {
  const SurfSettings& settings = layout.settings();
  const SurfImage& image = layout.images()[0];
  auto blob = std::bit_cast<KernelKeypoint>(keypoint);
  keypoint.angle = blob.angle =
      settings.upright != 0 ? kSurfUprightAngle : orient(layout.tables(), image, sums, blob);
  const Patch patch = reduce_window(quads, image, window_of(blob, settings.upright));
  const int per_cell = surf_length(layout.options()) / kSurfCells;
  float squares = 0;
  for (int cell = 0; cell < kSurfCells; ++cell) {
    std::array<float, 8> values;
    squares +=
        describe_cell(patch.data(), &layout.tables(), cell, settings.extended, values.data());
    std::copy_n(values.begin(), per_cell, descriptor + cell * per_cell);
  }
  const float factor = unit_length_factor(squares);
  for (float& value : std::span(descriptor, kSurfCells * per_cell)) value *= factor;
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(describe_one_blob);

void describe_blob(const SurfLayout& layout, const uint* sums, const uint* quads,
                   Keypoint& keypoint, float* descriptor) {
  HWY_DYNAMIC_DISPATCH(describe_one_blob)(layout, sums, quads, keypoint, descriptor);
}

}  // namespace saccade::detail
#endif
