// kernels/shades.h on the CPU.
#pragma once

#include <span>
#include <vector>

#include "runtime/cpu/thread_pool.hpp"
#include "tracking/kernels/shades.h"

namespace saccade::detail {

class CpuShades {
 public:
  /// `paints` is the finest level.
  void set(ThreadPool& pool, const TrackRequest& request, std::span<const Paint> paints);

  /// Laid out as on a GPU, and followed by room for a vector.
  [[nodiscard]] const short* data() const { return shades_.data(); }

 private:
  std::vector<ushort> greys_;
  std::vector<ushort> row_sums_;
  std::vector<short> shades_;
};

}  // namespace saccade::detail
