// SLAMBench 1's .raw (Nardi et al. 2015). A record is a header of width and height, depth in
// millimetres, the header again, and colour. Its LIGHT_RAW builds leave the last two out, and
// nothing in the file says so.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "io/recordings/layouts/layout.hpp"

namespace saccade::detail {

inline constexpr std::size_t kRawHeaderBytes = 8;

/// Nothing if the bytes are too few, or no image has such a size.
std::optional<FrameSize> parse_raw_header(std::string_view bytes);

struct RawFormat {
  FrameSize size;
  bool has_color = false;

  [[nodiscard]] std::size_t depth_bytes() const { return kRawHeaderBytes + 2 * size.pixels(); }
  [[nodiscard]] std::size_t record_bytes() const {
    return depth_bytes() + (has_color ? kRawHeaderBytes + 3 * size.pixels() : 0);
  }

  /// Where the two kinds first differ: here lies either the third header, or colour.
  [[nodiscard]] std::size_t telling_offset() const { return 2 * depth_bytes(); }
  /// Takes a header's worth of bytes from there, or as many as there are.
  void decide_color(std::string_view bytes);

  void check_header(std::string_view bytes, const FrameFile& frame) const;
};

}  // namespace saccade::detail
