// kernels/local_contrast.h on the CPU.
#pragma once

#include <span>
#include <vector>

#include "runtime/cpu/thread_pool.hpp"
#include "tracking/kernels/local_contrast.h"

namespace saccade::detail {

/// A pixel's local contrast and that of the pixel below, so that one load fetches all four for
/// bilinear interpolation.
struct ContrastColumn {
  short upper, lower;
};

class CpuContrastPyramid {
 public:
  /// `packed_colors` is the finest level.
  void set(ThreadPool& pool, const TrackParams& params, std::span<const PackedColor> packed_colors);

  /// Laid out as on a GPU, and followed by room for a vector.
  [[nodiscard]] const short* data() const { return contrasts_.data(); }
  /// Indexed as data() is.
  [[nodiscard]] std::vector<ContrastColumn> columns(const TrackParams& params) const;

 private:
  std::vector<ushort> greys_;
  std::vector<ushort> row_sums_;
  std::vector<short> contrasts_;
};

}  // namespace saccade::detail
