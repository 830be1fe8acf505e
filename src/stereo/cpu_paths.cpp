// A vector holds one block's costs at consecutive disparities, a byte each. A step along a path
// waits for the last one's least cost, so several paths take turns.
#include "stereo/cpu_paths.hpp"

#include <algorithm>
#include <array>

#include "stereo/engine.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stereo/cpu_paths.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<uchar> kBytes;
constexpr int kByteLanes = static_cast<int>(hn::MaxLanes(kBytes));
static_assert(kDisparityStep % kByteLanes == 0);
using Bytes = hn::Vec<hn::ScalableTag<uchar> >;

constexpr int kNibbles = 8;
constexpr int kRowsAtOnce = 4;
constexpr int kColumnsAtOnce = 8;

HWY_INLINE Bytes all_bytes(int value) { return hn::Set(kBytes, static_cast<uchar>(value)); }
HWY_INLINE Bytes load_bytes(const uchar* first) { return hn::LoadU(kBytes, first); }
HWY_INLINE void store_bytes(Bytes vector, uchar* first) { hn::StoreU(vector, kBytes, first); }

template <class Tag>
HWY_INLINE int least_of(Tag tag, hn::Vec<Tag> vector) {
  if constexpr (hn::MaxLanes(tag) == 1) {
    return hn::GetLane(vector);
#if HWY_TARGET != HWY_SCALAR
  } else {
    constexpr hn::Half<Tag> kHalf;
    return least_of(kHalf, hn::Min(hn::LowerHalf(kHalf, vector), hn::UpperHalf(kHalf, vector)));
#endif
  }
}

/// For each nibble, its Hamming distances to all sixteen.
alignas(16) constexpr auto kNibbleDistances = [] {
  std::array<std::array<uchar, 16>, 16> tables{};
  for (unsigned own = 0; own < 16; ++own) {
    for (unsigned other = 0; other < 16; ++other) tables[own][other] = std::popcount(own ^ other);
  }
  return tables;
}();

HWY_INLINE Bytes distances_from(uint nibble, const uchar* others) {
#if HWY_TARGET == HWY_SCALAR
  return all_bytes(kNibbleDistances[nibble][*others]);
#else
  return hn::TableLookupBytes(hn::LoadDup128(kBytes, kNibbleDistances[nibble].data()),
                              load_bytes(others));
#endif
}

/// `padded` gets the image's rows around a row of blocks, with their edge pixels repeated.
void take_census_row(const GreyView& image, int row, int words, std::vector<uchar>& padded,
                     uint* census, uchar* __restrict greys) {
  constexpr int kOffsets[kCensusPairs][2] = CENSUS_OFFSETS;
  const int pitch = words + 2 * kCensusReach;
  padded.resize(pitch * (2 * kCensusReach + 2) + kByteLanes);
  for (int index = 0; index < 2 * kCensusReach + 2; ++index) {
    const uchar* from =
        row_of(image, std::clamp(2 * row + index - kCensusReach, 0, image.height - 1));
    uchar* to =
        std::copy_n(from, image.width, std::fill_n(&padded[index * pitch], kCensusReach, from[0]));
    std::fill_n(to, pitch - kCensusReach - image.width, from[image.width - 1]);
  }
  const uchar* __restrict upper = &padded[kCensusReach * pitch + kCensusReach];
  for (int x = 0; x < words; x += kByteLanes) {
    const auto byte_of = [&](int lower, int sign) HWY_ATTR {
      const uchar* at = upper + lower * pitch + x;
      const Bytes centre = load_bytes(at);
      Bytes byte = all_bytes(0);
      HWY_UNROLL(8)
      for (int bit = 0; bit < kCensusPairs; ++bit) {
        const Bytes other = load_bytes(at + sign * (kOffsets[bit][1] * pitch + kOffsets[bit][0]));
        byte = byte | hn::IfThenZeroElse(hn::Min(other, centre) == other, all_bytes(1 << bit));
      }
      return byte;
    };
    std::array<uchar, 4 * kByteLanes> last{};
    const bool is_whole = x + kByteLanes <= words;
    hn::StoreInterleaved4(byte_of(0, 1), byte_of(0, -1), byte_of(1, 1), byte_of(1, -1), kBytes,
                          is_whole ? reinterpret_cast<uchar*>(census + x) : last.data());
    if (!is_whole) std::memcpy(census + x, last.data(), sizeof(uint) * (words - x));
  }
  for (int column = 0; greys != nullptr && column < words / 2; ++column) {
    const uchar* at = upper + 2 * column;
    greys[column] = static_cast<uchar>((at[0] + at[1] + at[pitch] + at[pitch + 1] + 2) / 4);
  }
}

void extract_nibbles(const uint* __restrict words, int count, int nibble, uchar* __restrict plane) {
  for (int index = 0; index < count; ++index) plane[index] = words[index] >> 4 * nibble & 15U;
}

/// `planes` gets each nibble of the right census, from right to left, so that disparities rise.
void compute_row_costs(const StereoParams& params, const uint* left, const uint* right,
                       std::vector<uint>& reversed, std::vector<uchar>& planes, uchar* costs) {
  const int words = 2 * params.columns;
  const int disparities = params.disparities;
  const int pitch = words + disparities;
  planes.resize(kNibbles * pitch);
  reversed.assign(std::reverse_iterator(right + words), std::reverse_iterator(right));
  for (int nibble = 0; nibble < kNibbles; ++nibble)
    extract_nibbles(reversed.data(), words, nibble, &planes[nibble * pitch]);
  for (int x = 0; x < words; x += 2, costs += disparities) {
    const uint even = left[x];
    const uint odd = left[x + 1];
    const uchar* others = &planes[words - 1 - x];
    for (int first = 0; first < disparities; first += kByteLanes) {
      Bytes sum = all_bytes(0);
      HWY_UNROLL(8)
      for (int nibble = 0; nibble < kNibbles; ++nibble) {
        const uchar* at = others + nibble * pitch + first;
        sum += distances_from(even >> 4 * nibble & 15U, at) +
               distances_from(odd >> 4 * nibble & 15U, at - 1);
      }
      store_bytes(hn::Min(sum, all_bytes(kMaxBlockCost)), costs + first);
    }
    if (x + 1 < disparities) std::fill(costs + x + 1, costs + disparities, kOutOfViewCost);
  }
}

/// A path's costs at its last block.
class Path {
 public:
  explicit HWY_INLINE Path(int disparities) : disparities_(disparities) {}

  HWY_INLINE void restart() {
    // The costs on either side of the disparities are too high to be taken.
    for (auto& costs : costs_) costs.fill(kBeyond);
    std::fill_n(&costs_[0][kMargin], disparities_, 0);
    latest_ = 0;
    least_ = 0;
  }

  /// Calls use(first, cost, message) for each vector of the block's disparities.
  template <class Use>
  HWY_INLINE void step(const uchar* costs, int step_penalty, int jump, const Use& use) {
    const uchar* last = &costs_[latest_][kMargin];
    uchar* next = &costs_[1 - latest_][kMargin];
    const Bytes last_least = all_bytes(least_);
    const int disparities = disparities_;
    Bytes least = all_bytes(kBeyond);
    for (int first = 0; first < disparities; first += kByteLanes) {
      const Bytes stepped = hn::Min(load_bytes(last + first - 1), load_bytes(last + first + 1)) +
                            all_bytes(step_penalty);
      const Bytes message =
          hn::Min(hn::Min(load_bytes(last + first), stepped) - last_least, all_bytes(jump));
      const Bytes own = load_bytes(costs + first) + message;
      store_bytes(own, next + first);
      least = hn::Min(least, own);
      use(first, own, message);
    }
    least_ = least_of(kBytes, least);
    latest_ = 1 - latest_;
  }

 private:
  static constexpr int kMargin = 64;
  static constexpr uchar kBeyond = 240;

  alignas(64) std::array<std::array<uchar, kMaxDisparities + 2 * kMargin>, 2> costs_{};
  int disparities_;
  int latest_ = 0;
  int least_ = 0;
};

std::array<uchar, 256> jump_penalties(int most) {
  std::array<uchar, 256> penalties{};
  for (int edge = 0; edge < 256; ++edge) penalties[edge] = jump_penalty(most, edge);
  return penalties;
}

void aggregate_rows(const StereoParams& params, const GreyView& left, const GreyView& right,
                    int top, int bottom, AggregatedBlocks& blocks) {
  const int columns = params.columns;
  const std::size_t disparities = params.disparities;
  const std::size_t row_bytes = columns * disparities;
  const auto penalties = jump_penalties(kRowJumpPenalty);
  std::vector<Path> paths(kRowsAtOnce, Path(params.disparities));
  LargeVector<uchar> costs(kRowsAtOnce * row_bytes);
  std::vector<uchar> padded;
  std::vector<uint> reversed;
  std::vector<uchar> planes;
  for (; top < bottom; top += kRowsAtOnce) {
    const int rows = std::min(kRowsAtOnce, bottom - top);
    uchar* greys = &blocks.greys[block_index(params.pitch, 0, top)];
    for (int row = 0; row < rows; ++row) {
      uint* own = &blocks.census[2 * columns * (top + row)];
      uint* other = own + 2 * columns * params.rows;
      take_census_row(left, top + row, 2 * columns, padded, own, greys + row * params.pitch);
      take_census_row(right, top + row, 2 * columns, padded, other, nullptr);
      compute_row_costs(params, own, other, reversed, planes, &costs[row * row_bytes]);
    }
    const auto sweep = [&](int column, int sign, const auto& combine) HWY_ATTR {
      for (Path& path : paths) path.restart();
      for (int step = 0; step < columns; ++step, column += sign) {
        for (int row = 0; row < rows; ++row) {
          const uchar* grey = greys + row * params.pitch + column;
          const std::size_t offset = row * row_bytes + column * disparities;
          uchar* to = &blocks.row_costs[top * row_bytes + offset];
          paths[row].step(&costs[offset], kRowStepPenalty, penalties[std::abs(*grey - grey[-sign])],
                          [&](int first, Bytes own, Bytes /*message*/)
                              HWY_ATTR { store_bytes(combine(own, to + first), to + first); });
        }
      }
    };
    sweep(0, 1, [](Bytes own, const uchar* /*other*/) HWY_ATTR { return own; });
    sweep(columns - 1, -1, [](Bytes own, const uchar* other) HWY_ATTR {
      return hn::AverageRound(own, load_bytes(other));
    });
  }
}

HWY_INLINE BlockWinner choose_disparity(const uchar* totals, int disparities, int least) {
  int best = 0;
  for (;; best += kByteLanes) {
    const auto lane = hn::FindFirstTrue(kBytes, load_bytes(totals + best) == all_bytes(least));
    if (lane < 0) continue;
    best += static_cast<int>(lane);
    break;
  }
  // A window into this hides the winner and its neighbours.
  static constexpr auto kHidden = [] {
    std::array<uchar, 2 * kMaxDisparities> mask{};
    mask[kMaxDisparities - 1] = mask[kMaxDisparities] = mask[kMaxDisparities + 1] = 255;
    return mask;
  }();
  Bytes rival = all_bytes(255);
  for (int first = 0; first < disparities; first += kByteLanes) {
    rival = hn::Min(
        rival, load_bytes(totals + first) | load_bytes(&kHidden[kMaxDisparities - best + first]));
  }
  return make_winner(totals, disparities, best, least_of(kBytes, rival));
}

void aggregate_columns(const StereoParams& params, int left, int right, AggregatedBlocks& blocks) {
  constexpr int kRowsAhead = 3;
  constexpr int kCacheLine = 64;
  const int disparities = params.disparities;
  const std::size_t row_bytes = static_cast<std::size_t>(params.columns) * disparities;
  const std::size_t strip_bytes = static_cast<std::size_t>(kColumnsAtOnce) * disparities;
  const auto penalties = jump_penalties(kColumnJumpPenalty);
  std::vector<Path> paths(kColumnsAtOnce, Path(disparities));
  LargeVector<uchar> sums(params.rows * strip_bytes);
  for (; left < right; left += kColumnsAtOnce) {
    const int columns = std::min(kColumnsAtOnce, right - left);
    const auto step = [&](int row, int sign, int column, const auto& use) HWY_ATTR {
      const uchar* grey = &blocks.greys[block_index(params.pitch, left + column, row)];
      const uchar* costs = &blocks.row_costs[row * row_bytes + (left + column) * disparities];
      if (const int ahead = row + sign * kRowsAhead; ahead >= 0 && ahead < params.rows) {
        for (int first = 0; first < disparities; first += kCacheLine)
          hwy::Prefetch(costs + sign * kRowsAhead * static_cast<std::ptrdiff_t>(row_bytes) + first);
      }
      paths[column].step(costs, kColumnStepPenalty,
                         penalties[std::abs(*grey - grey[-sign * params.pitch])], use);
    };
    for (Path& path : paths) path.restart();
    for (int row = 0; row < params.rows; ++row) {
      for (int column = 0; column < columns; ++column) {
        uchar* to = &sums[row * strip_bytes + column * disparities];
        step(row, 1, column, [&](int first, Bytes own, Bytes /*message*/) HWY_ATTR {
          store_bytes(own, to + first);
        });
      }
    }
    for (Path& path : paths) path.restart();
    for (int row = params.rows - 1; row >= 0; --row) {
      uchar* totals = &sums[row * strip_bytes];
      std::array<int, kColumnsAtOnce> leasts{};
      for (int column = 0; column < columns; ++column) {
        uchar* to = totals + column * disparities;
        Bytes least = all_bytes(255);
        step(row, -1, column, [&](int first, Bytes /*own*/, Bytes message) HWY_ATTR {
          const Bytes total = load_bytes(to + first) + message;
          store_bytes(total, to + first);
          least = hn::Min(least, total);
        });
        leasts[column] = least_of(kBytes, least);
      }
      for (int column = 0; column < columns; ++column) {
        blocks.winners[row * params.columns + left + column] =
            choose_disparity(totals + column * disparities, disparities, leasts[column]);
      }
    }
  }
}

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(aggregate_rows);
HWY_EXPORT(aggregate_columns);

void aggregate_blocks(ThreadPool& pool, const StereoParams& params, const GreyView& left,
                      const GreyView& right, AggregatedBlocks& blocks) {
  const std::size_t count = static_cast<std::size_t>(params.columns) * params.rows;
  blocks.census.resize(4 * count);
  blocks.greys.resize(plane_size(params));
  blocks.winners.resize(count);
  if (blocks.row_costs.size() < count * params.disparities)
    regrow(blocks.row_costs, count * params.disparities, 0);
  // Each task has a workspace, so there are few. The sums are exact, however the work is cut.
  const auto run_length = [&](int lines) { return divide_up(lines, 8 * pool.threads()) * 8; };
  pool.for_each_run(params.rows, run_length(params.rows), [&](int top, int bottom) {
    HWY_DYNAMIC_DISPATCH(aggregate_rows)(params, left, right, top, bottom, blocks);
  });
  pool.for_each_run(params.columns, run_length(params.columns), [&](int first, int end) {
    HWY_DYNAMIC_DISPATCH(aggregate_columns)(params, first, end, blocks);
  });
}

}  // namespace saccade::detail
#endif
