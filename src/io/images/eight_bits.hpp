// Turns a file's 16-bit and float samples into bytes.
#pragma once

#include <span>

#include "io/images/stored_image.hpp"

namespace saccade::detail {

/// When images get one scale. Those of very unlike ranges may be from different sensors.
enum class OneScale { if_alike, always };

void reduce_to_8_bits(std::span<StoredImage> images, OneScale when = OneScale::if_alike);

}  // namespace saccade::detail
