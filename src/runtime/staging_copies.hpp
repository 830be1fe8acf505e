// A run's copies from pageable to pinned memory. One core copies far slower than the bus carries,
// so the device's threads share them when they are large.
#pragma once

#include <algorithm>
#include <vector>

#include "runtime/cpu/thread_pool.hpp"
#include "runtime/gpu.hpp"

namespace saccade::detail {

/// For each run, call clear, add for each upload, and then run.
class StagingCopies {
 public:
  void clear() {
    slices_.clear();
    bytes_ = 0;
  }

  /// The rows will lie end to end at `to`. There must be at least one byte.
  void add(const Rows& rows, unsigned char* to) {
    const auto* from = static_cast<const unsigned char*>(rows.data);
    bytes_ += rows.bytes();
    if (rows.contiguous()) {
      for (std::size_t at = 0; at < rows.bytes(); at += kSliceBytes) {
        slices_.push_back({{from + at, std::min(kSliceBytes, rows.bytes() - at)}, to + at});
      }
      return;
    }
    const std::size_t step = std::max<std::size_t>(kSliceBytes / rows.row_bytes, 1);
    for (std::size_t row = 0; row < rows.count; row += step) {
      slices_.push_back({{from + row * rows.stride_bytes, rows.row_bytes,
                          std::min(step, rows.count - row), rows.stride_bytes},
                         to + row * rows.row_bytes});
    }
  }

  void run(ThreadPool& threads) const {
    const auto copy = [&](int index) { slices_[index].from.copy_to(slices_[index].to); };
    const int count = static_cast<int>(slices_.size());
    if (bytes_ >= kMinParallelBytes) {
      threads.for_each(count, copy);
    } else {
      for (int index = 0; index < count; ++index) copy(index);
    }
  }

 private:
  static constexpr std::size_t kSliceBytes = 64 << 10;
  // A smaller copy is not worth waking the threads.
  static constexpr std::size_t kMinParallelBytes = 256 << 10;

  struct Slice {
    Rows from;
    unsigned char* to;
  };

  std::vector<Slice> slices_;
  std::size_t bytes_ = 0;
};

}  // namespace saccade::detail
