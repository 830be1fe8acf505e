// L2 search on the CPU. Products of 16-bit quantised copies, in register tiles, screen the pairs
// (kernels/l2_bound.h). The few that could beat a row's second-nearest are measured exactly.

// With this pass GCC keeps two copies of each of a tile's sums, and runs out of registers.
#ifndef __clang__
#pragma GCC optimize("no-tree-pre")
#endif

#include <array>
#include <cstring>

#include "core/limits.hpp"
#include "match/cpu_search.hpp"
#include "match/kernels/l2_bound.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "match/cpu_l2.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

using Line = L2Search::Line;
using Screen = L2Search::Screen;

constexpr int kBlockRows = L2Search::kBlockRows;
constexpr int kMaxPairs = kMaxDescriptorLength / 2;
constexpr int kTileRows = 4;
constexpr int kStepRows = 2 * kLanes;
static_assert(kBlockRows % kStepRows == 0 && kSearchBandRows % kTileRows == 0);

/// Running sums of the products of two pairs of 16-bit values in each lane.
struct PairSums {
  // GCC gives an implicit constructor no target attributes, and on Arm it then has no vectors.
  HWY_INLINE PairSums() {}  // NOLINT(modernize-use-equals-default)
#if HWY_TARGET == HWY_SCALAR
  HWY_INLINE void add(Ints a, Ints b) {
    const auto low = [](Ints pair) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(pair)); };
    first = first + low(a) * low(b) + hn::ShiftRight<16>(a) * hn::ShiftRight<16>(b);
  }
#else
  HWY_INLINE void add(Ints a, Ints b) {
    const hn::ScalableTag<std::int16_t> shorts;
    first = hn::ReorderWidenMulAccumulate(kInts, hn::BitCast(shorts, a), hn::BitCast(shorts, b),
                                          first, second);
  }
#endif
  [[nodiscard]] HWY_INLINE Ints total() const { return hn::RearrangeToOddPlusEven(first, second); }

  Ints first, second;
};

/// Returns the copy's squared norm.
int copy_row(const Screen& screen, const float* row, std::int32_t* pairs) {
  const int length = screen.set.length;
  std::int16_t values[kMaxDescriptorLength + 1];
  int index = 0;
  for (; index + kLanes <= length; index += kLanes) {
    const Floats moved = (load(row + index) - load(&screen.centre[index])) * all(screen.scale);
    const Floats most = all(screen.most);
    const Floats clamped =
        hn::IfThenElse(moved > hn::Neg(most), hn::Min(moved, most), hn::Neg(most));
    const hn::Rebind<std::int16_t, hn::ScalableTag<float>> shorts;
    hn::StoreU(hn::DemoteTo(shorts, hn::NearestInt(clamped)), shorts, values + index);
  }
  for (; index < length; ++index) {
    values[index] = static_cast<std::int16_t>(
        std::lrint(screened_value(row[index], screen.centre[index], screen.scale, screen.most)));
  }
  values[length] = 0;
  std::memcpy(pairs, values, screen.pairs() * sizeof(std::int32_t));
  int squared_norm = 0;
  for (index = 0; index < length; ++index) squared_norm += values[index] * values[index];
  return squared_norm;
}

void copy_l2_block(Screen& screen, int block) {
  Line* lines = &screen.lines[static_cast<std::size_t>(block) * (1 + screen.pairs())];
  for (int lane = 0; lane < kBlockRows; ++lane) {
    const int row =
        screen.rows[std::min<std::size_t>(block * kBlockRows + lane, screen.rows.size() - 1)];
    std::int32_t pairs[kMaxPairs];
    lines[0].rows[lane] = -(copy_row(screen, row_of<float>(screen.set, row), pairs) / 2);
    for (int pair = 0; pair < screen.pairs(); ++pair) lines[1 + pair].rows[lane] = pairs[pair];
  }
}

/// Sums of squared differences: unlike |a|^2 + |b|^2 - 2ab, they keep small distances accurate.
HWY_INLINE float exact_distance(const float* a, const float* b, int length) {
  Floats sums = all(0);
  int index = 0;
  for (; index + kLanes <= length; index += kLanes) {
    const Floats difference = load(a + index) - load(b + index);
    sums = hn::MulAdd(difference, difference, sums);
  }
  float sum = sum_of(sums);
  for (; index < length; ++index) sum += square(a[index] - b[index]);
  return sum;
}

/// The search for one row's neighbours. A pair's score is a . b - |b|^2 / 2, which rises as the
/// copies get nearer.
struct RowSearch {
  const float* values;
  int squared_norm;
  int pruning_score;  ///< No pair that scores this or less can beat the second-nearest.
  Nearest nearest;
};

/// Scores a tile of the band's rows against a step of a block. Returns whether any pair survives
/// pruning.
HWY_INLINE bool score_tile(const RowSearch* searches, const std::int32_t (*own)[kTileRows],
                           int pairs, const Line* lines, int lane,
                           std::int32_t (*scores)[kStepRows]) {
  const auto others_in = [&](int line, int half) {
    return hn::Load(kInts, lines[line].rows + lane + half * kLanes);
  };
  PairSums sums[kTileRows][2];
  for (auto& halves : sums) {
    for (PairSums& half : halves) half.first = half.second = all_ints(0);
  }
  HWY_UNROLL(4)
  for (int pair = 0; pair < pairs; ++pair) {
    const Ints others[2] = {others_in(1 + pair, 0), others_in(1 + pair, 1)};
    for (int row = 0; row < kTileRows; ++row) {
      for (int half = 0; half < 2; ++half)
        sums[row][half].add(all_ints(own[pair][row]), others[half]);
    }
  }
  auto survivors = hn::FirstN(kInts, 0);
  for (int row = 0; row < kTileRows; ++row) {
    for (int half = 0; half < 2; ++half) {
      const Ints score = sums[row][half].total() + others_in(0, half);
      hn::StoreU(score, kInts, scores[row] + half * kLanes);
      survivors = hn::Or(survivors, score > all_ints(searches[row].pruning_score));
    }
  }
  return !hn::AllFalse(kInts, survivors);
}

HWY_NOINLINE void measure_survivors(const Screen& screen, int first, const std::int32_t* scores,
                                    RowSearch& search) {
  const int length = screen.set.length;
  const int count = std::min(kStepRows, static_cast<int>(screen.rows.size()) - first);
  for (int lane = 0; lane < count; lane += kLanes) {
    auto survivors = hn::And(hn::LoadU(kInts, scores + lane) > all_ints(search.pruning_score),
                             hn::FirstN(kInts, std::min(kLanes, count - lane)));
    while (!hn::AllFalse(kInts, survivors)) {
      const int place = static_cast<int>(hn::FindFirstTrue(kInts, survivors));
      survivors = hn::AndNot(hn::FirstN(kInts, place + 1), survivors);
      const int row = screen.rows[first + lane + place];
      const float distance = exact_distance(search.values, row_of<float>(screen.set, row), length);
      // Rows come in rising order, so a tie loses.
      if (!(distance < search.nearest.second_distance)) continue;
      offer_row(&search.nearest, row, distance);
      const double limit =
          screen_limit(search.nearest.second_distance, static_cast<float>(search.squared_norm),
                       screen.scale, 1, length);
      search.pruning_score =
          static_cast<int>(std::max((search.squared_norm - limit) / 2 - 2, double{INT32_MIN}));
    }
  }
}

void search_l2_band(const Screen& screen, const DescriptorView& own, std::span<const int> band,
                    std::span<Nearest> nearest) {
  const int count = static_cast<int>(band.size());
  const int pairs = screen.pairs();
  std::array<RowSearch, kSearchBandRows> searches{};
  std::int32_t tiles[kSearchBandRows / kTileRows * kMaxPairs][kTileRows];
  for (int row = 0; row < divide_up(count, kTileRows) * kTileRows; ++row) {
    const auto* values = row_of<float>(own, band[std::min(row, count - 1)]);
    std::int32_t copy[kMaxPairs];
    searches[row] = {values, copy_row(screen, values, copy), row < count ? INT32_MIN : INT32_MAX,
                     no_nearest()};
    for (int pair = 0; pair < pairs; ++pair) {
      tiles[row / kTileRows * pairs + pair][row % kTileRows] = copy[pair];
    }
  }
  for (int first = 0; first < static_cast<int>(screen.rows.size()); first += kStepRows) {
    const Line* lines = &screen.lines[static_cast<std::size_t>(first / kBlockRows) * (1 + pairs)];
    for (int row = 0; row < count; row += kTileRows) {
      std::int32_t scores[kTileRows][kStepRows];
      if (!score_tile(&searches[row], tiles + row / kTileRows * pairs, pairs, lines,
                      first % kBlockRows, scores)) {
        continue;
      }
      for (int within = 0; within < kTileRows; ++within) {
        measure_survivors(screen, first, scores[within], searches[row + within]);
      }
    }
  }
  for (int row = 0; row < count; ++row) nearest[band[row]] = searches[row].nearest;
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(copy_l2_block);
HWY_EXPORT(search_l2_band);

/// Uses medians over a few rows spread through the set, so that outlying rows do not count.
void L2Search::choose_centre_and_scale() {
  constexpr int kSamples = 15;
  const int length = screen_.set.length;
  const auto median_of = [&](const auto& measure) {
    std::array<float, kSamples> values{};
    for (int sample = 0; sample < kSamples; ++sample) {
      const int row = screen_.rows[sample * screen_.rows.size() / kSamples];
      const float value = measure(row_of<float>(screen_.set, row));
      values[sample] = std::isfinite(value) ? value : 0;
    }
    std::nth_element(values.begin(), values.begin() + kSamples / 2, values.end());
    return values[kSamples / 2];
  };
  screen_.centre.resize(length);
  for (int index = 0; index < length; ++index) {
    screen_.centre[index] = median_of([&](const float* row) { return row[index]; });
  }
  const float spread = median_of([&](const float* row) {
    float farthest = 0;
    for (int index = 0; index < length; ++index) {
      farthest = std::max(farthest, std::abs(row[index] - screen_.centre[index]));
    }
    return farthest;
  });
  // A score lies within 1.5 * length * most^2 of zero, which must fit in 31 bits.
  screen_.most = std::floor(std::sqrt(0x1p30F / static_cast<float>(length + 1)));
  screen_.scale = scale_for(spread, std::ilogb(screen_.most));
}

void L2Search::find(ThreadPool& pool, const DescriptorView& own, std::span<const int> rows,
                    const DescriptorView& others, std::span<Nearest> nearest) {
  const bool is_signed = own.signs != nullptr && others.signs != nullptr;
  screen_.set = others;
  for (const int sign : {-1, 0, 1}) {
    own_rows_.clear();
    for (const int row : rows) {
      if ((is_signed ? std::clamp<int>(own.signs[row], -1, 1) : 0) == sign)
        own_rows_.push_back(row);
    }
    if (own_rows_.empty()) continue;
    screen_.rows.clear();
    for (int row = 0; row < others.count; ++row) {
      if (!is_signed || !signs_clash(sign, others.signs[row])) screen_.rows.push_back(row);
    }
    if (screen_.rows.empty()) {
      for (const int row : own_rows_) nearest[row] = no_nearest();
      continue;
    }
    choose_centre_and_scale();
    const int blocks = divide_up(static_cast<int>(screen_.rows.size()), kBlockRows);
    grow_to_at_least(screen_.lines, static_cast<std::size_t>(blocks) * (1 + screen_.pairs()));
    pool.for_each(blocks, [&](int block) { HWY_DYNAMIC_DISPATCH(copy_l2_block)(screen_, block); });
    for_each_row_band(pool, own_rows_, [&](int /*first*/, std::span<const int> band) {
      HWY_DYNAMIC_DISPATCH(search_l2_band)(screen_, own, band, nearest);
    });
  }
}

}  // namespace saccade::detail
#endif
