// A grey frame with all the precision that its file had.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <variant>

#include "saccade/flow.hpp"

namespace saccade::detail {

using GreyFrame = std::variant<Image<std::uint8_t>, Image<std::uint16_t>, Image<float>>;

FrameView view_of(const GreyFrame& frame);

/// For a picture. A deeper frame's finite values are stretched from black to white.
Image<std::uint8_t> to_8_bits(const GreyFrame& frame);

struct FrameFormat {
  int width = 0;
  int height = 0;
  std::string_view pixels;  ///< "8-bit", "16-bit" or "float".

  friend bool operator==(const FrameFormat&, const FrameFormat&) = default;
};

FrameFormat format_of(const GreyFrame& frame);

/// Throws BadFile, naming both files, if the formats differ.
void check_alike(const std::filesystem::path& first_path, const FrameFormat& first,
                 const std::filesystem::path& second_path, const FrameFormat& second);

}  // namespace saccade::detail
