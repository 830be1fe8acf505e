// The integral image of kernels/integral_image.h on the CPU. The loops are plain, and the
// compiler vectorises them for each instruction set.
#if defined(SACCADE_INTEGRAL_IMAGE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SACCADE_INTEGRAL_IMAGE_INL
#undef SACCADE_INTEGRAL_IMAGE_INL
#else
#define SACCADE_INTEGRAL_IMAGE_INL
#endif

#include <algorithm>
#include <array>

#include "imgproc/views.hpp"
#include "runtime/cpu/simd-inl.hpp"
#include "runtime/dialect/dialect.h"

HWY_BEFORE_NAMESPACE();
namespace saccade::detail::HWY_NAMESPACE {

/// The row pass for rows [first, end). It also packs each pixel and the three below it into a word
/// of `stacks`. That is null for a mask, whose pixels count as 0 or 1.
inline void integrate_row_range(const GreyView& view, int first, int end, int pitch, uint* integral,
                                uint* stacks) {
  const int last = view.width - 1;
  const uint max_value = stacks != nullptr ? 255 : 1;
  for (int y = first; y < end; ++y) {
    const uchar* HWY_RESTRICT row = view.data + y * stride_of(view);
    uint* HWY_RESTRICT row_sums = integral + (y + 1) * pitch;
    uint sum = row_sums[0] = 0;
    for (int x = 0; x <= last; ++x) row_sums[x + 1] = sum += std::min<uint>(row[x], max_value);
    if (stacks == nullptr) continue;
    const auto below = [&](int rows) {
      return view.data + std::min(y + rows, view.height - 1) * stride_of(view);
    };
    const std::array<const uchar*, 3> rest{below(1), below(2), below(3)};
    uint* HWY_RESTRICT words = stacks + y * pitch;
    for (int x = 0; x <= last; ++x) {
      words[x] = row[x] | rest[0][x] << 8 | rest[1][x] << 16 | static_cast<uint>(rest[2][x]) << 24;
    }
  }
}

/// The column pass for columns [first, end), once all rows are done.
inline void integrate_column_range(int height, int pitch, int first, int end, uint* integral) {
  std::fill(integral + first, integral + end, 0);
  for (int y = 0; y < height; ++y) {
    const uint* HWY_RESTRICT above = integral + y * pitch;
    uint* HWY_RESTRICT row = integral + (y + 1) * pitch;
    for (int x = first; x < end; ++x) row[x] += above[x];
  }
}

}  // namespace saccade::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
