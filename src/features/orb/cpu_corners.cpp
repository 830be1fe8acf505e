// FAST and Harris in SIMD. A vector of pixels is either scored or rejected as a whole.
#include <algorithm>
#include <array>
#include <bit>

#include "features/orb/cpu_steps.hpp"
#include "features/orb/kernels/corner_maths.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/orb/cpu_corners.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

constexpr hn::CappedTag<std::uint8_t, 64> kBytes;
constexpr int kByteLanes = static_cast<int>(hn::MaxLanes(kBytes));
using Bytes = hn::Vec<decltype(kBytes)>;

HWY_INLINE Bytes load_bytes(const uchar* pixels) { return hn::LoadU(kBytes, pixels); }
HWY_INLINE bool all_zero(Bytes bytes) { return hn::AllTrue(kBytes, bytes == hn::Zero(kBytes)); }

/// The segment test for bright arcs, or with every comparison reversed for dark ones.
template <bool kBright>
struct Polarity {
  static HWY_INLINE Bytes weaker(Bytes a, Bytes b) { return kBright ? Min(a, b) : Max(a, b); }
  static HWY_INLINE Bytes stronger(Bytes a, Bytes b) { return kBright ? Max(a, b) : Min(a, b); }
  static HWY_INLINE Bytes contrast(Bytes ring, Bytes centre) {
    return kBright ? SaturatedSub(ring, centre) : SaturatedSub(centre, ring);
  }

  /// An arc of nine holds one of every two opposite pixels, so no contrast is above this.
  static HWY_INLINE Bytes bound(const uchar* centre, int pitch, int first) {
    const auto pair = [&](int at) HWY_ATTR {
      return stronger(load_bytes(centre + ring_offset(at, pitch)),
                      load_bytes(centre + ring_offset(at + 8, pitch)));
    };
    return contrast(weaker(pair(first), pair(first + 4)), load_bytes(centre));
  }

  /// As brightest_arc.
  static HWY_INLINE Bytes best_contrast(const uchar* centre, int pitch) {
    const auto ring = [&](int at)
                          HWY_ATTR { return load_bytes(centre + ring_offset(at % 16, pitch)); };
    Bytes two[8];
    Bytes four[8];
    HWY_UNROLL(8)
    for (int at = 0; at < 8; ++at) two[at] = weaker(ring(2 * at), ring(2 * at + 1));
    HWY_UNROLL(8)
    for (int at = 0; at < 8; ++at) four[at] = weaker(two[at], two[(at + 1) % 8]);
    Bytes best = load_bytes(centre);
    HWY_UNROLL(8)
    for (int at = 0; at < 8; ++at) {
      const Bytes ninth = stronger(ring(2 * at + 15), ring(2 * at + 8));
      best = stronger(best, weaker(weaker(four[at], four[(at + 2) % 8]), ninth));
    }
    return contrast(best, load_bytes(centre));
  }
};

/// Stores by how much each pixel's contrast exceeds the threshold. Returns false if the quick test
/// rejected the whole row.
bool score_row(const uchar* pixels, int pitch, int first, int end, int threshold, uchar* excess) {
  using Bright = Polarity<true>;
  using Dark = Polarity<false>;
  const Bytes limit = hn::Set(kBytes, threshold);
  bool any = false;
  for (int x = first; x < end; x += kByteLanes) {
    const uchar* centre = pixels + x;
    const Bytes bright = Min(Bright::bound(centre, pitch, 0), Bright::bound(centre, pitch, 2));
    const Bytes dark = Min(Dark::bound(centre, pitch, 0), Dark::bound(centre, pitch, 2));
    Bytes contrast = hn::Zero(kBytes);
    if (!all_zero(SaturatedSub(Max(bright, dark), limit))) {
      contrast = Max(Bright::best_contrast(centre, pitch), Dark::best_contrast(centre, pitch));
      any = true;
    }
    hn::StoreU(SaturatedSub(contrast, limit), kBytes, excess + x);
  }
  return any;
}

void list_peaks(const std::array<uchar*, 3>& rows, int first, int end, int y, int threshold,
                std::vector<OrbCorner>& corners) {
  const auto [above, middle, below] = rows;
  for (int x = first; x < end; x += kByteLanes) {
    const Bytes centre = load_bytes(middle + x);
    if (all_zero(centre)) continue;
    Bytes around = Max(load_bytes(middle + x - 1), load_bytes(middle + x + 1));
    for (int dx = -1; dx <= 1; ++dx) {
      around = Max(around, Max(load_bytes(above + x + dx), load_bytes(below + x + dx)));
    }
    std::uint64_t peaks = 0;
    hn::StoreMaskBits(kBytes, centre > around, reinterpret_cast<std::uint8_t*>(&peaks));
    for (; peaks != 0; peaks &= peaks - 1) {
      const int column = x + std::countr_zero(peaks);
      const uint score = middle[column] + threshold - 1;
      // A score of 0 does not beat a neighbour that is not a corner, so it is suppressed.
      if (column < end && score > 0) corners.push_back({corner_position(column, y), score});
    }
  }
}

}  // namespace

void find_peaks(const uchar* pyramid, const OrbLevel& level, int border, int threshold, int first,
                int end, std::vector<uchar>& scratch, std::vector<OrbCorner>& corners) {
  const int row_length = level.width + 2 * kByteLanes;
  scratch.assign(3 * row_length, 0);
  std::array rows{scratch.data(), scratch.data() + row_length, scratch.data() + 2 * row_length};
  bool middle_has_corners = false;
  for (int y = first - 1; y <= end; ++y) {
    rows = {rows[1], rows[2], rows[0]};
    bool has_corners = false;
    if (y >= kFastRadius && y < level.height - kFastRadius) {
      has_corners = score_row(pyramid + level.pixels + y * level.pitch, level.pitch,
                              std::max(border - 1, kFastRadius), level.width - border + 1,
                              threshold, rows[2]);
      rows[2][level.width - kFastRadius] = 0;
    } else {
      std::fill_n(rows[2], row_length, 0);
    }
    if (y > first && middle_has_corners) {
      list_peaks(rows, border, level.width - border, y - 1, threshold, corners);
    }
    middle_has_corners = has_corners;
  }
}

float harris_inside(const uchar* centre, int pitch) {
  const hn::CappedTag<std::int32_t, 8> ints;
  const hn::Rebind<std::uint8_t, decltype(ints)> bytes;
  constexpr int kBlockRadius = kHarrisRadius - 1;
  auto xx = hn::Zero(ints);
  auto yy = xx;
  auto xy = xx;
  for (int dx = -kBlockRadius; dx <= kBlockRadius; dx += static_cast<int>(hn::Lanes(ints))) {
    const auto in_block = hn::FirstN(ints, kBlockRadius + 1 - dx);
    hn::Vec<decltype(ints)> differences[2 * kHarrisRadius + 1];
    hn::Vec<decltype(ints)> sums[2 * kHarrisRadius + 1];
    HWY_UNROLL(9)
    for (int row = 0; row <= 2 * kHarrisRadius; ++row) {
      const uchar* pixels = centre + (row - kHarrisRadius) * pitch + dx;
      const auto left = hn::PromoteTo(ints, hn::LoadU(bytes, pixels - 1));
      const auto middle = hn::PromoteTo(ints, hn::LoadU(bytes, pixels));
      const auto right = hn::PromoteTo(ints, hn::LoadU(bytes, pixels + 1));
      differences[row] = hn::IfThenElseZero(in_block, right - left);
      sums[row] = hn::IfThenElseZero(in_block, left + middle + middle + right);
      if (row < 2) continue;
      const auto gx =
          differences[row - 2] + differences[row - 1] + differences[row - 1] + differences[row];
      const auto gy = sums[row] - sums[row - 2];
      xx += gx * gx;
      yy += gy * gy;
      xy += gx * gy;
    }
  }
  return harris_from_sums(hn::GetLane(hn::SumOfLanes(ints, xx)),
                          hn::GetLane(hn::SumOfLanes(ints, yy)),
                          hn::GetLane(hn::SumOfLanes(ints, xy)));
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(find_peaks);
HWY_EXPORT(harris_inside);

void find_row_corners(const uchar* pyramid, const OrbLevel& level, int border, int threshold,
                      int first, int end, std::vector<uchar>& scratch,
                      std::vector<OrbCorner>& corners) {
  HWY_DYNAMIC_DISPATCH(find_peaks)(pyramid, level, border, threshold, first, end, scratch, corners);
}

float harris_response_simd(const uchar* pyramid, const OrbLevel& level, int x, int y) {
  if (!is_inside(&level, x, y, kHarrisRadius)) return harris_response(pyramid, &level, x, y);
  const uchar* centre = pyramid + level.pixels + y * level.pitch + x;
  return HWY_DYNAMIC_DISPATCH(harris_inside)(centre, level.pitch);
}

}  // namespace saccade::detail
#endif
