// The search for the two nearest neighbours on the CPU. Each find() reads the given `rows` of
// `own`, and puts the result for row r in nearest[r].
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "match/layout.hpp"
#include "runtime/cpu/thread_pool.hpp"

namespace saccade::detail {

/// The rows that one task searches for. They share each block of the other set while it is cached.
inline constexpr int kSearchBandRows = 32;

/// Calls task(first, band) for each band of the rows.
template <class Task>
void for_each_row_band(ThreadPool& pool, std::span<const int> rows, const Task& task) {
  const int count = static_cast<int>(rows.size());
  pool.for_each(divide_up(count, kSearchBandRows), [&](int band) {
    const int first = band * kSearchBandRows;
    task(first, rows.subspan(first, std::min(kSearchBandRows, count - first)));
  });
}

/// Never shrinks, since growing again would clear memory that is about to be written.
template <class T>
void grow_to_at_least(std::vector<T>& workspace, std::size_t size) {
  if (workspace.size() < size) workspace.resize(size);
}

class HammingSearch {
 public:
  static constexpr int kBlockRows = 256;
  static constexpr int kChunkNibbles = 2 * kChunkBytes;

  /// One chunk of a block of rows, transposed, with a nibble in each byte.
  struct alignas(64) NibbleBlock {
    // The spare cache line keeps a step's rows from crowding into half of the cache's sets.
    std::uint8_t planes[kChunkNibbles][kBlockRows + 64];
  };
  struct Chunk {
    std::uint64_t words[kChunkBytes / sizeof(std::uint64_t)];
  };
  /// For each nibble of a chunk of two rows, the offset of the table that those nibbles choose.
  struct TableChoice {
    std::uint16_t offsets[kChunkNibbles];
  };
  /// What a band's task reads.
  struct Band {
    Metric metric;
    int chunks;
    int rows;
    int other_rows;
    const Chunk* own;
    const TableChoice* choices;
    const Chunk* others;
    const NibbleBlock* blocks;
  };

  void find(ThreadPool& pool, const DescriptorView& own, std::span<const int> rows,
            const DescriptorView& others, std::span<Nearest> nearest);

 private:
  std::vector<Chunk> own_;
  std::vector<TableChoice> choices_;
  std::vector<Chunk> others_;
  std::vector<NibbleBlock> blocks_;
};

class L2Search {
 public:
  static constexpr int kBlockRows = 32;

  /// One number for each of a block's rows. A block's first line holds -|b|^2 / 2 of each copy b,
  /// and each later line holds two of its 16-bit values.
  struct alignas(64) Line {
    std::int32_t rows[kBlockRows];
  };
  /// The rows of a set that are compared, and how their copies are made (kernels/l2_bound.h).
  struct Screen {
    DescriptorView set;
    std::vector<int> rows;
    std::vector<float> centre;
    float scale = 1;
    float most = 0;
    std::vector<Line> lines;

    [[nodiscard]] int pairs() const { return divide_up(set.length, 2); }
  };

  void find(ThreadPool& pool, const DescriptorView& own, std::span<const int> rows,
            const DescriptorView& others, std::span<Nearest> nearest);

 private:
  void choose_centre_and_scale();

  Screen screen_;
  std::vector<int> own_rows_;
};

}  // namespace saccade::detail
