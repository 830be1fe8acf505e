// Masks in files.
#pragma once

#include <cstdint>
#include <filesystem>

#include "saccade/image.hpp"

namespace saccade::detail {

/// It is 255 where any sample of the file is not 0, and 0 elsewhere.
Image<std::uint8_t> read_mask(const std::filesystem::path& path);

}  // namespace saccade::detail
