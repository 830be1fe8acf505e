// Turns a file's 16-bit and float samples into bytes.
#pragma once

#include <span>

#include "io/images/stored_image.hpp"

namespace saccade::detail {

/// Images that are given together get one scale, unless their ranges are so unlike that they cannot
/// be from one sensor at one setting.
void reduce_to_8_bits(std::span<StoredImage> images);

}  // namespace saccade::detail
