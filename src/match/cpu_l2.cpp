// L2 search in register tiles. A lane is a row of the other set, so no sum crosses lanes, and a
// pair's distance has the same bits from either side.
#include <array>

#include "match/cpu_search.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "match/cpu_l2.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

constexpr int kTileRows = 4;
constexpr int kStepRows = 2 * kLanes;
static_assert(L2Search::kBlockRows % kStepRows == 0);

/// The squared distances from kTileRows of our rows to a step of a block, which starts at `lane`.
HWY_NOINLINE void measure_tile(const float* const* rows, int length, const L2Search::Column* block,
                               int lane, float (*distances)[kStepRows]) {
  Floats sums[kTileRows][2];
  for (auto& halves : sums) halves[0] = halves[1] = all(0);
  for (int index = 0; index < length; ++index) {
    const float* column = block[index].values + lane;
    const Floats others[2] = {load(column), load(column + kLanes)};
    for (int row = 0; row < kTileRows; ++row) {
      for (int half = 0; half < 2; ++half) {
        const Floats difference = others[half] - all(rows[row][index]);
        sums[row][half] = hn::MulAdd(difference, difference, sums[row][half]);
      }
    }
  }
  for (int row = 0; row < kTileRows; ++row) {
    store(sums[row][0], distances[row]);
    store(sums[row][1], distances[row] + kLanes);
  }
}

HWY_INLINE void offer_step(const float* distances, int first, int end, Nearest& nearest) {
  const Floats limit = all(nearest.second_distance);
  if (none(hn::Or(load(distances) < limit, load(distances + kLanes) < limit))) return;
  for (int other = first; other < end; ++other) {
    const float distance = distances[other - first];
    if (distance < nearest.second_distance) offer_row(&nearest, other, distance);
  }
}

void search_l2_band(const DescriptorView& own, std::span<const int> band,
                    const L2Search::Column* columns, int other_rows, std::span<Nearest> nearest) {
  std::array<Nearest, kBandRows> found{};
  found.fill(no_nearest());
  const int count = static_cast<int>(band.size());
  const float* rows[kBandRows];
  for (int row = 0; row < kBandRows; ++row) {
    rows[row] = row_of<float>(own, band[std::min(row, count - 1)]);
  }
  for (int first = 0; first < other_rows; first += kStepRows) {
    const L2Search::Column* block = columns + first / L2Search::kBlockRows * own.length;
    float distances[kBandRows][kStepRows];
    for (int row = 0; row < count; row += kTileRows) {
      measure_tile(rows + row, own.length, block, first % L2Search::kBlockRows, distances + row);
    }
    for (int row = 0; row < count; ++row) {
      offer_step(distances[row], first, std::min(first + kStepRows, other_rows), found[row]);
    }
  }
  for (int row = 0; row < count; ++row) nearest[band[row]] = found[row];
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(search_l2_band);

void L2Search::find(ThreadPool& pool, const DescriptorView& own, std::span<const int> rows,
                    const DescriptorView& others, std::span<Nearest> nearest) {
  const int blocks = divide_up(others.count, kBlockRows);
  hold_at_least(columns_, blocks * others.length);
  pool.for_each(blocks, [&](int block) {
    Column* columns = &columns_[block * others.length];
    for (int lane = 0; lane < kBlockRows; ++lane) {
      const auto* row =
          row_of<float>(others, std::min(block * kBlockRows + lane, others.count - 1));
      for (int index = 0; index < others.length; ++index) columns[index].values[lane] = row[index];
    }
  });
  for_each_row_band(pool, rows, [&](int /*first*/, std::span<const int> band) {
    HWY_DYNAMIC_DISPATCH(search_l2_band)(own, band, columns_.data(), others.count, nearest);
  });
}

}  // namespace saccade::detail
#endif
