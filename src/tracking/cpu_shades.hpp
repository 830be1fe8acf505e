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
  /// `packed_colors` is the finest level.
  void set(ThreadPool& pool, const TrackParams& request,
           std::span<const PackedColor> packed_colors);

  /// Laid out as on a GPU, and followed by room for a vector.
  [[nodiscard]] const short* data() const { return shades_.data(); }
  /// Laid out likewise.
  [[nodiscard]] std::vector<ShadeColumn> columns(const TrackParams& request) const;

 private:
  std::vector<ushort> greys_;
  std::vector<ushort> row_sums_;
  std::vector<short> shades_;
};

}  // namespace saccade::detail
