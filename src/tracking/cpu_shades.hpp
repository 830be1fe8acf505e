// kernels/shades.h on the CPU.
#pragma once

#include <span>
#include <vector>

#include "runtime/cpu/thread_pool.hpp"
#include "tracking/kernels/shades.h"

namespace saccade::detail {

/// A shade and the one below it, so that one load fetches the four around a point.
struct ShadeColumn {
  short upper, lower;
};

class CpuShades {
 public:
  /// `paints` is the finest level.
  void set(ThreadPool& pool, const TrackRequest& request, std::span<const Paint> paints);

  /// Laid out as on a GPU, and followed by room for a vector.
  [[nodiscard]] const short* data() const { return shades_.data(); }
  /// Laid out likewise.
  [[nodiscard]] std::vector<ShadeColumn> columns(const TrackRequest& request) const;

 private:
  std::vector<ushort> greys_;
  std::vector<ushort> row_sums_;
  std::vector<short> shades_;
};

}  // namespace saccade::detail
