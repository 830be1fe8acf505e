// Hamming search by SIMD table look-ups. A lane is a row of the other set. A nibble of the query
// row chooses a table of sixteen distances, and one byte shuffle looks up that nibble of every
// lane. Two query rows share a table, in the halves of each byte. The sums are a tight lower bound,
// and the few rows that it does not prune are counted exactly.
#include <array>
#include <bit>
#include <cstring>

#include "match/cpu_search.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "match/cpu_hamming.cpp"
#include <hwy/foreach_target.h>

#include "runtime/cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {
namespace {

using Band = HammingSearch::Band;

HWY_INLINE float exact_distance(const Band& band, int own, int other) {
  constexpr std::uint64_t kLowBits = 0x5555555555555555;
  int distance = 0;
  for (int chunk = 0; chunk < band.chunks; ++chunk) {
    const auto& a = band.own[own * band.chunks + chunk].words;
    const auto& b = band.others[other * band.chunks + chunk].words;
    for (std::size_t word = 0; word < std::size(a); ++word) {
      const std::uint64_t bits = a[word] ^ b[word];
      distance +=
          std::popcount(band.metric == Metric::hamming ? bits : (bits | bits >> 1U) & kLowBits);
    }
  }
  return static_cast<float>(distance);
}

void search_band_by_popcount(const Band& band, Nearest* nearest) {
  for (int other = 0; other < band.other_rows; ++other) {
    for (int own = 0; own < band.rows; ++own) {
      const float distance = exact_distance(band, own, other);
      if (distance < nearest[own].second_distance) offer_row(&nearest[own], other, distance);
    }
  }
}

#if HWY_TARGET == HWY_SCALAR

void search_band(const Band& band, Nearest* nearest) { search_band_by_popcount(band, nearest); }

#else

constexpr hn::ScalableTag<std::uint8_t> kBytes;
constexpr hn::ScalableTag<std::uint16_t> kShorts;
constexpr int kByteLanes = static_cast<int>(hn::MaxLanes(kBytes));
constexpr int kVectors = 4;  // With their sums and four tables, they fill sixteen registers.
constexpr int kStepRows = kVectors * kByteLanes;
static_assert(HammingSearch::kBlockRows % kStepRows == 0);

using Bytes = hn::Vec<hn::ScalableTag<std::uint8_t> >;
using Shorts = hn::Vec<hn::ScalableTag<std::uint16_t> >;

/// For each of two rows, a lower bound of its distances to a step's rows.
struct Bounds {
  // GCC gives an implicit constructor no target attributes, and on Arm it then has no vectors.
  HWY_INLINE Bounds() {}  // NOLINT(modernize-use-equals-default)
  Bytes of[2][kVectors];
};

// Four nibbles can differ by 16 bits, one too many for half a byte, so the first one's tables
// saturate at 3.
constexpr int kRunNibbles = 4;
constexpr int kTableBytes = 16;

struct alignas(64) Tables {
  std::uint8_t first[256 * kTableBytes];
  std::uint8_t others[256 * kTableBytes];
};

constexpr Tables make_tables(Metric metric) {
  const auto distance = [metric](unsigned bits) {
    return std::popcount(metric == Metric::hamming ? bits : (bits | bits >> 1U) & 5U);
  };
  Tables tables{};
  for (unsigned index = 0; index < std::size(tables.first); ++index) {
    const int low = distance((index ^ index >> 4U) % 16);
    const int high = distance((index ^ index >> 8U) % 16);
    tables.first[index] = std::min(low, 3) + 16 * std::min(high, 3);
    tables.others[index] = low + 16 * high;
  }
  return tables;
}

constexpr Tables kBitTables = make_tables(Metric::hamming);
constexpr Tables kCellTables = make_tables(Metric::hamming2);

HWY_INLINE Shorts as_shorts(Bytes bytes) { return hn::BitCast(kShorts, bytes); }
HWY_INLINE Bytes as_bytes(Shorts shorts) { return hn::BitCast(kBytes, shorts); }

/// The bounds of one chunk, which are at most 240. `lane` is the step's first row in the block.
HWY_INLINE Bounds bound_chunk(const Tables& tables, const HammingSearch::TableChoice& choice,
                              const HammingSearch::NibbleBlock& block, int lane) {
  // Each sum also picks up bits from the other half of the byte. They are subtracted once, at the
  // end.
  Bytes low[kVectors];
  Bytes high[kVectors];
  for (int vector = 0; vector < kVectors; ++vector) low[vector] = high[vector] = hn::Zero(kBytes);
  HWY_UNROLL(4)
  for (int first = 0; first < HammingSearch::kChunkNibbles; first += kRunNibbles) {
    Bytes runs[kVectors];
    for (int nibble = 0; nibble < kRunNibbles; ++nibble) {
      const Bytes table = hn::LoadDup128(
          kBytes, (nibble == 0 ? tables.first : tables.others) + choice.offsets[first + nibble]);
      const std::uint8_t* plane = block.planes[first + nibble] + lane;
      for (int vector = 0; vector < kVectors; ++vector) {
        const Bytes found =
            hn::TableLookupBytes(table, hn::Load(kBytes, plane + vector * kByteLanes));
        // It never saturates, but GCC would regroup plain sums and run out of registers.
        runs[vector] = nibble == 0 ? found : hn::SaturatedAdd(runs[vector], found);
      }
    }
    for (int vector = 0; vector < kVectors; ++vector) {
      low[vector] += runs[vector];
      high[vector] += as_bytes(hn::ShiftRight<4>(as_shorts(runs[vector])));
    }
  }
  Bounds bounds;
  for (int vector = 0; vector < kVectors; ++vector) {
    const Shorts crosstalk = hn::ShiftRight<4>(as_shorts(low[vector])) & hn::Set(kShorts, 0x00f0);
    bounds.of[1][vector] = high[vector] - as_bytes(crosstalk);
    bounds.of[0][vector] = low[vector] - hn::ShiftLeft<4>(bounds.of[1][vector]);
  }
  return bounds;
}

/// The sum of the chunks' bounds, shifted right so that it fits a byte again.
HWY_NOINLINE Bounds bound_chunks(const Tables& tables, const HammingSearch::TableChoice* choices,
                                 const HammingSearch::NibbleBlock* blocks, int lane, int chunks,
                                 int shift) {
  Shorts even[2 * kVectors];
  Shorts odd[2 * kVectors];
  for (int index = 0; index < 2 * kVectors; ++index) even[index] = odd[index] = hn::Zero(kShorts);
  Bounds bounds;
  for (int chunk = 0; chunk < chunks; ++chunk) {
    bounds = bound_chunk(tables, choices[chunk], blocks[chunk], lane);
    for (int index = 0; index < 2 * kVectors; ++index) {
      const Shorts both = as_shorts(bounds.of[index / kVectors][index % kVectors]);
      even[index] += both & hn::Set(kShorts, 0x00ff);
      odd[index] += hn::ShiftRight<8>(both);
    }
  }
  for (int index = 0; index < 2 * kVectors; ++index) {
    bounds.of[index / kVectors][index % kVectors] =
        as_bytes(hn::ShiftRightSame(even[index], shift) |
                 hn::ShiftLeft<8>(hn::ShiftRightSame(odd[index], shift)));
  }
  return bounds;
}

// The rows of the other set that are bounded at a time. A longer span wastes fewer exact counts on
// rows that a later one beats. At this length a band's spans still fit the L2 cache.
constexpr int kSpanRows = 4096;
static_assert(kSpanRows / kStepRows <= 64);

/// The bounds of one query row against a span of the other set.
struct alignas(64) Span {
  std::uint8_t bounds[kSpanRows];
  std::uint8_t least[kSpanRows / kStepRows][kByteLanes];  ///< The minimum over each step's vectors.
};

HWY_INLINE void store_bounds(const Bounds& bounds, int step, Span* pair) {
  for (int half = 0; half < 2; ++half) {
    Bytes least = bounds.of[half][0];
    for (int vector = 0; vector < kVectors; ++vector) {
      hn::Store(bounds.of[half][vector], kBytes,
                pair[half].bounds + step * kStepRows + vector * kByteLanes);
      if (vector > 0) least = hn::Min(least, bounds.of[half][vector]);
    }
    hn::Store(least, kBytes, pair[half].least[step]);
  }
}

/// Bounds shrink by this many bits, so that those of all chunks together fit a byte.
int bound_shift(const Band& band) { return static_cast<int>(std::bit_width(band.chunks - 1U)); }

HWY_NOINLINE void bound_spans(const Band& band, int first, int end, Span* spans) {
  const Tables& tables = band.metric == Metric::hamming ? kBitTables : kCellTables;
  const int chunks = band.chunks;
  const int pairs = divide_up(band.rows, 2);
  for (int row = first, step = 0; row < end; row += kStepRows, ++step) {
    const auto* blocks = band.blocks + row / HammingSearch::kBlockRows * chunks;
    const int lane = row % HammingSearch::kBlockRows;
    for (int pair = 0; pair < pairs; ++pair) {
      const auto* choices = band.choices + pair * chunks;
      if (chunks == 1) {
        store_bounds(bound_chunk(tables, *choices, *blocks, lane), step, spans + 2 * pair);
      } else {
        store_bounds(bound_chunks(tables, choices, blocks, lane, chunks, bound_shift(band)), step,
                     spans + 2 * pair);
      }
    }
  }
}

HWY_INLINE std::uint64_t lanes_below(const std::uint8_t* bounds, int limit) {
  std::uint8_t bytes[sizeof(std::uint64_t)] = {};
  const Bytes margin =
      hn::SaturatedSub(hn::Set(kBytes, static_cast<std::uint8_t>(limit)), hn::Load(kBytes, bounds));
  hn::StoreMaskBits(kBytes, margin != hn::Zero(kBytes), bytes);
  return std::bit_cast<std::uint64_t>(bytes);
}

/// Calls visit(row) for each of a span's first `rows` whose bound is below `limit`.
template <class Visit>
HWY_INLINE void for_each_below(const Span& span, int rows, int limit, const Visit& visit) {
  // The masks are gathered before branching, because no branch here can be predicted.
  std::uint64_t steps = 0;
  for (int step = 0; step * kStepRows < rows; ++step) {
    steps |= std::uint64_t{lanes_below(span.least[step], limit) != 0} << step;
  }
  for (; steps != 0; steps &= steps - 1) {
    const int first = std::countr_zero(steps) * kStepRows;
    const std::uint64_t lanes = lanes_below(span.least[first / kStepRows], limit);
    for (std::uint64_t left = lanes; left != 0; left &= left - 1) {
      const int lane = first + std::countr_zero(left);
      unsigned vectors = 0;
      for (int vector = 0; vector < kVectors; ++vector) {
        vectors |= unsigned{span.bounds[lane + vector * kByteLanes] < limit} << vector;
      }
      for (; vectors != 0; vectors &= vectors - 1) {
        const int row = lane + std::countr_zero(vectors) * kByteLanes;
        if (row < rows) visit(row);
      }
    }
  }
}

/// Returns a limit just above the second least bound. The two nearest rows are nearly always below
/// it.
HWY_INLINE int likely_limit(const std::uint8_t (&bounds)[kByteLanes]) {
  std::uint8_t least = 255;
  std::uint8_t gap = 255;  // To the next bound, less one: the least itself wraps round to 255.
  for (const std::uint8_t bound : bounds) least = std::min(least, bound);
  for (const std::uint8_t bound : bounds) gap = std::min<std::uint8_t>(gap, bound - least - 1);
  return least + gap + 2;
}

void offer_span(const Band& band, int own, const Span& span, int first, int end, Nearest& nearest) {
  // A row at `distance` or nearer has a bound below this.
  const auto limit_for = [&](float distance) {
    return std::min((static_cast<int>(std::min(distance, 1e6F)) >> bound_shift(band)) + 1, 255);
  };
  const auto offer = [&](int row) {
    offer_row(&nearest, first + row, exact_distance(band, own, first + row));
  };
  Bytes running = hn::Load(kBytes, span.least[0]);
  for (int step = 1; step * kStepRows < end - first; ++step) {
    running = hn::Min(running, hn::Load(kBytes, span.least[step]));
  }
  alignas(64) std::uint8_t least[kByteLanes];
  hn::Store(running, kBytes, least);

  // The second-nearest so far has a lower index, and so wins a tie.
  const int limit = limit_for(nearest.second_distance - 1);
  if (lanes_below(least, limit) == 0) return;
  const int likely = std::min(likely_limit(least), limit);
  for_each_below(span, end - first, likely, offer);
  const int certain = std::min(limit_for(nearest.second_distance), limit);
  if (certain <= likely) return;
  for_each_below(span, end - first, certain, [&](int row) {
    if (span.bounds[row] >= likely) offer(row);
  });
}

void search_band(const Band& band, Nearest* nearest) {
  Span spans[kSearchBandRows];
  for (int first = 0; first < band.other_rows; first += kSpanRows) {
    const int end = std::min(first + kSpanRows, band.other_rows);
    bound_spans(band, first, end, spans);
    for (int own = 0; own < band.rows; ++own) {
      offer_span(band, own, spans[own], first, end, nearest[own]);
    }
  }
}

#endif

}  // namespace
}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saccade::detail {

HWY_EXPORT(search_band);
HWY_EXPORT(search_band_by_popcount);

namespace {

// For fewer rows than this, transposing the other set costs more than it saves.
constexpr std::size_t kMinRowsForTables = 8;

void copy_padded(const DescriptorView& set, int row, HammingSearch::Chunk* to) {
  to[row_chunks(set) - 1] = {};
  std::memcpy(to, row_of<std::byte>(set, row), set.length);
}

const std::uint8_t* bytes_of(const HammingSearch::Chunk& chunk) {
  return reinterpret_cast<const std::uint8_t*>(chunk.words);
}

// A chunk's low nibbles come first, and then its high ones.
void transpose(const HammingSearch::Chunk* rows, int count, int chunks,
               HammingSearch::NibbleBlock& block) {
  for (int byte = 0; byte < kChunkBytes; ++byte) {
    auto& low = block.planes[byte];
    auto& high = block.planes[kChunkBytes + byte];
    for (int row = 0; row < count; ++row) low[row] = bytes_of(rows[row * chunks])[byte];
    for (int row = 0; row < HammingSearch::kBlockRows; ++row) {
      high[row] = low[row] / 16;
      low[row] %= 16;
    }
  }
}

void choose_tables(const HammingSearch::Chunk& low, const HammingSearch::Chunk& high,
                   HammingSearch::TableChoice& choice) {
  for (int byte = 0; byte < kChunkBytes; ++byte) {
    const int a = bytes_of(low)[byte];
    const int b = bytes_of(high)[byte];
    choice.offsets[byte] = 16 * (a % 16) + 256 * (b % 16);
    choice.offsets[kChunkBytes + byte] = 16 * (a / 16) + 256 * (b / 16);
  }
}

}  // namespace

void HammingSearch::find(ThreadPool& pool, const DescriptorView& own, std::span<const int> rows,
                         const DescriptorView& others, std::span<Nearest> nearest) {
  const bool use_tables = rows.size() >= kMinRowsForTables;
  const int chunks = row_chunks(own);
  const int blocks = divide_up(others.count, kBlockRows);
  grow_to_at_least(others_, others.count * chunks);
  if (use_tables) grow_to_at_least(blocks_, blocks * chunks);
  pool.for_each(blocks, [&](int block) {
    const int first = block * kBlockRows;
    const int count = std::min(kBlockRows, others.count - first);
    Chunk* copies = &others_[first * chunks];
    for (int row = 0; row < count; ++row) copy_padded(others, first + row, copies + row * chunks);
    for (int chunk = 0; use_tables && chunk < chunks; ++chunk) {
      transpose(copies + chunk, count, chunks, blocks_[block * chunks + chunk]);
    }
  });

  const int pairs = divide_up(static_cast<int>(rows.size()), 2);
  grow_to_at_least(own_, 2 * pairs * chunks);
  grow_to_at_least(choices_, pairs * chunks);
  for_each_row_band(pool, rows, [&](int first, std::span<const int> band) {
    const int count = static_cast<int>(band.size());
    Chunk* copies = &own_[first * chunks];
    TableChoice* choices = &choices_[first / 2 * chunks];
    for (int row = 0; row < count; ++row) copy_padded(own, band[row], copies + row * chunks);
    for (int pair = 0; 2 * pair < count; ++pair) {
      for (int chunk = 0; chunk < chunks; ++chunk) {
        const Chunk* low = copies + 2 * pair * chunks + chunk;
        choose_tables(*low, low[chunks], choices[pair * chunks + chunk]);
      }
    }
    const Band task{own.metric, chunks,  count,          others.count,
                    copies,     choices, others_.data(), blocks_.data()};
    std::array<Nearest, kSearchBandRows> found{};
    found.fill(no_nearest());
    if (use_tables) {
      HWY_DYNAMIC_DISPATCH(search_band)(task, found.data());
    } else {
      HWY_DYNAMIC_DISPATCH(search_band_by_popcount)(task, found.data());
    }
    for (int row = 0; row < count; ++row) nearest[band[row]] = found[row];
  });
}

}  // namespace saccade::detail
#endif
