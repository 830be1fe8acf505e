// Takes a decoded image's samples as depths.
#pragma once

#include <cstdint>
#include <filesystem>

#include "io/images/stored_image.hpp"

namespace saccade::detail {

/// Throws BadFile for a picture of depth, and LimitExceeded for too large a frame.
void check_holds_depth(const std::filesystem::path& path, const StoredImage& image);

/// Integers keep their units, and one that 16 bits cannot hold becomes no reading.
void copy_depth(const StoredImage& image, std::uint16_t* units);
/// Floats are divided by `depth_scale`.
void copy_depth(const StoredImage& image, float depth_scale, float* metres);

}  // namespace saccade::detail
