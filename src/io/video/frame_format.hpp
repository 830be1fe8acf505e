// What the frames of one stream must share.
#pragma once

#include <filesystem>
#include <string_view>

#include "saccade/flow.hpp"

namespace saccade::detail {

struct FrameFormat {
  int width = 0;
  int height = 0;
  std::string_view pixels;  ///< It is "8-bit", "16-bit" or "float".

  friend bool operator==(const FrameFormat&, const FrameFormat&) = default;
};

FrameFormat format_of(const FrameView& frame);

/// Throws BadFile, naming both files, if the formats differ.
void check_alike(const std::filesystem::path& first_path, const FrameFormat& first,
                 const std::filesystem::path& second_path, const FrameFormat& second);

}  // namespace saccade::detail
