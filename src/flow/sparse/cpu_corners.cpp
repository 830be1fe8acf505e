// Corners on the CPU. A band of rows passes through a few rolling rows, which stay in the cache.
#include <algorithm>
#include <array>
#include <bit>

#include "flow/sparse/corner_choice.hpp"
#include "flow/sparse/engines.hpp"
#include "imgproc/kernels/border.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "flow/sparse/cpu_corners.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

// The values before and after each row, which hold a block's reach and a whole vector.
constexpr int kMargin = 32;

/// Rows that may be read a little beyond their ends. A row's number wraps around.
template <class T>
class RollingRows {
 public:
  RollingRows(int width, int count)
      : pitch_(divide_up(width, kMargin) * kMargin + 2 * kMargin),
        count_(count),
        values_(pitch_ * count) {}
  T* operator[](int row) { return &values_[row % count_ * pitch_ + kMargin]; }

 private:
  int pitch_;
  int count_;
  std::vector<T> values_;
};

template <class T>
void reflect_ends(T* row, int width, int reach) {
  for (int step = 1; step <= reach; ++step) {
    row[-step] = row[reflect_101(-step, width)];
    row[width - 1 + step] = row[reflect_101(width - 1 + step, width)];
  }
}

void filter_down(const std::uint8_t* __restrict above, const std::uint8_t* __restrict middle,
                 const std::uint8_t* __restrict below, int width, std::int16_t* __restrict smooth,
                 std::int16_t* __restrict slope) {
  for (int x = 0; x < width; ++x) {
    smooth[x] = static_cast<std::int16_t>(above[x] + 2 * middle[x] + below[x]);
    slope[x] = static_cast<std::int16_t>(below[x] - above[x]);
  }
}

/// The structure tensor's three entries, summed down the last `block` rows.
class ColumnSums {
 public:
  ColumnSums(const GreyView& image, int block)
      : image_(image),
        block_(block),
        filtered_(image.width, 2),
        gradients_(image.width, 2 * block),
        sums_(image.width, 3) {}

  void add_row(int y) {
    const int width = image_.width;
    y = reflect_101(y, image_.height);
    std::int16_t* smooth = filtered_[0];
    std::int16_t* slope = filtered_[1];
    filter_down(row_of(image_, reflect_101(y - 1, image_.height)), row_of(image_, y),
                row_of(image_, reflect_101(y + 1, image_.height)), width, smooth, slope);
    reflect_ends(smooth, width, 1);
    reflect_ends(slope, width, 1);
    constexpr hn::Rebind<std::int16_t, hn::ScalableTag<float>> kShorts;
    const auto at = [&](const std::int16_t* values) HWY_ATTR { return hn::LoadU(kShorts, values); };
    const auto widened = [&](auto values) HWY_ATTR { return hn::PromoteTo(kInts, values); };
    std::int16_t* old_across = gradients_[2 * added_];
    std::int16_t* old_down = gradients_[2 * added_++ + 1];
    const std::array sums{sums_[0], sums_[1], sums_[2]};
    for (int x = 0; x < width; x += kLanes) {
      const auto new_across = at(smooth + x + 1) - at(smooth + x - 1);
      const auto new_down = at(slope + x - 1) + at(slope + x) + at(slope + x) + at(slope + x + 1);
      // Floats hold these products exactly, and multiply sooner than ints.
      const Floats across = to_floats(widened(new_across));
      const Floats down = to_floats(widened(new_down));
      const Floats leaving_across = to_floats(widened(at(old_across + x)));
      const Floats leaving_down = to_floats(widened(at(old_down + x)));
      hn::StoreU(new_across, kShorts, old_across + x);
      hn::StoreU(new_down, kShorts, old_down + x);
      const auto add = [&](int* sum, Floats change)
                           HWY_ATTR { store(load(sum + x) + truncated(change), sum + x); };
      add(sums[0], hn::MulSub(across, across, squared(leaving_across)));
      add(sums[1], hn::MulSub(across, down, leaving_across * leaving_down));
      add(sums[2], hn::MulSub(down, down, squared(leaving_down)));
    }
    for (int* sum : sums) reflect_ends(sum, width, block_ / 2);
  }

  /// `block` is a parameter so that a constant one unrolls the loop.
  HWY_INLINE void score_row(const CornerParams& params, int block, float* scores) {
    const std::array sums{sums_[0] - block / 2, sums_[1] - block / 2, sums_[2] - block / 2};
    const int width = image_.width;
    const bool is_harris = params.is_harris != 0;
    const Floats k = all(params.harris_k);
    for (int x = 0; x < width; x += kLanes) {
      const auto along = [&](const int* first) HWY_ATTR {
        Ints sum = load(first + x);
        for (int step = 1; step < block; ++step) sum += load(first + x + step);
        return to_floats(sum);
      };
      const Floats xx = along(sums[0]);
      const Floats xy = along(sums[1]);
      const Floats yy = along(sums[2]);
      store(is_harris ? xx * yy - squared(xy) - k * squared(xx + yy)
                      : xx + yy - hn::Sqrt(squared(xx - yy) + squared(xy + xy)),
            scores + x);
    }
  }

 private:
  GreyView image_;
  int block_;
  int added_ = 0;
  RollingRows<std::int16_t> filtered_;
  RollingRows<std::int16_t> gradients_;
  RollingRows<int> sums_;
};

float highest_in_row(const float* scores, const std::uint8_t* mask, int width) {
  constexpr hn::Rebind<std::uint8_t, hn::ScalableTag<float>> kBytes;
  Floats highest = all(0);
  int x = 0;
  for (; x + kLanes <= width; x += kLanes) {
    Floats score = load(scores + x);
    if (mask != nullptr)
      score = hn::IfThenZeroElse(is_zero(hn::PromoteTo(kInts, hn::LoadU(kBytes, mask + x))), score);
    highest = hn::Max(highest, score);
  }
  float most = hn::GetLane(hn::MaxOfLanes(kFloats, highest));
  for (; x < width; ++x) most = mask == nullptr || mask[x] != 0 ? std::max(most, scores[x]) : most;
  return most;
}

void add_peaks(const std::array<const float*, 3>& rows, const std::uint8_t* mask, int y, int width,
               float least, std::vector<Peak2x2>& peaks) {
  const auto [above, middle, below] = rows;
  // Whole words of verdicts make for fewer branches that cannot be predicted.
  for (int start = 1; start < width - 1; start += 64) {
    std::uint64_t bits = 0;
    for (int x = start; x < std::min(start + 64, width - 1); x += kLanes) {
      const auto highest_of = [&](const float* row, Floats more) HWY_ATTR {
        return hn::Max(hn::Max(load(row + x - 1), load(row + x)), hn::Max(load(row + x + 1), more));
      };
      const Floats score = load(middle + x);
      const Mask is_peak =
          all_of(score >= highest_of(above, load(middle + x - 1)),
                 score > highest_of(below, hn::Max(load(middle + x + 1), all(least))),
                 hn::FirstN(kFloats, std::min(width - 1 - x, kLanes)));
      std::uint64_t own = 0;
      hn::StoreMaskBits(kFloats, is_peak, reinterpret_cast<std::uint8_t*>(&own));
      bits |= own << (x - start);
    }
    for (; bits != 0; bits &= bits - 1) {
      const int x = start + std::countr_zero(bits);
      if (mask == nullptr || mask[x] != 0) peaks.push_back({middle[x], y * width + x});
    }
  }
}

/// Returns the highest score of those rows.
float find_band_peaks(const CornerParams& params, const GreyView& image, const GreyView& mask,
                      int first, int end, std::vector<Peak2x2>& peaks) {
  const auto mask_row = [&](int y) { return mask.data != nullptr ? row_of(mask, y) : nullptr; };
  ColumnSums sums(image, params.block);
  RollingRows<float> scores(image.width, 3);
  const int top = std::max(first - 1, 0);
  const int lead = params.block - 1 - params.block / 2;
  for (int y = top - params.block / 2; y < top + lead; ++y) sums.add_row(y);
  float highest = 0;
  for (int y = top; y < std::min(end + 1, image.height); ++y) {
    sums.add_row(y + lead);
    if (params.block == 3) {
      sums.score_row(params, 3, scores[y]);
    } else {
      sums.score_row(params, params.block, scores[y]);
    }
    highest = std::max(highest, highest_in_row(scores[y], mask_row(y), image.width));
    if (y >= top + 2) {
      add_peaks({scores[y - 2], scores[y - 1], scores[y]}, mask_row(y - 1), y - 1, image.width,
                params.quality * highest, peaks);
    }
  }
  return highest;
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(find_band_peaks);

namespace {

constexpr int kCornerBandRows = 64;

class CpuCorners final : public CornerEngine {
 public:
  explicit CpuCorners(ThreadPool& pool) : pool_(pool) {}

  std::vector<Point2> detect(const CornerParams& params, const GreyView& image,
                             const GreyView& mask) override {
    bands_.resize(divide_up(image.height, kCornerBandRows));
    pool_.for_each_run(image.height, kCornerBandRows, [&](int first, int end) {
      Band& band = bands_[first / kCornerBandRows];
      band.peaks.clear();
      band.highest =
          HWY_DYNAMIC_DISPATCH(find_band_peaks)(params, image, mask, first, end, band.peaks);
    });
    peaks_.clear();
    for (const Band& band : bands_)
      peaks_.insert(peaks_.end(), band.peaks.begin(), band.peaks.end());
    return choose_corners(params, peaks_,
                          std::ranges::max_element(bands_, {}, &Band::highest)->highest);
  }

 private:
  struct Band {
    std::vector<Peak2x2> peaks;
    float highest = 0;
  };

  ThreadPool& pool_;
  std::vector<Band> bands_;
  std::vector<Peak2x2> peaks_;
};

}  // namespace

std::unique_ptr<CornerEngine> make_cpu_corners(ThreadPool& pool) {
  return std::make_unique<CpuCorners>(pool);
}

}  // namespace saccade::detail
#endif
