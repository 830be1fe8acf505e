// A frame's pyramid on the CPU.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "flow/sparse/kernels/track_layout.h"

namespace saccade::detail {

/// A level whose edge pixels repeat outwards, as far as any patch can reach.
struct PaddedLevel {
  static constexpr int kPadding = kTrackOverhang + kTrackSide;

  [[nodiscard]] std::uint8_t* at(int x, int y) { return bytes.data() + offset(x, y); }
  [[nodiscard]] const std::uint8_t* at(int x, int y) const { return bytes.data() + offset(x, y); }
  [[nodiscard]] std::ptrdiff_t pitch() const { return width + 2 * kPadding; }
  [[nodiscard]] std::ptrdiff_t offset(int x, int y) const {
    return (y + kPadding) * pitch() + x + kPadding;
  }

  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> bytes;
};

using BytePyramid = std::array<PaddedLevel, kMaxTrackLevels>;

}  // namespace saccade::detail
