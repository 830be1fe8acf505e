// The pixels of ROS's image messages, raw or as image_transport compresses them.
#pragma once

#include "io/bags/messages.hpp"
#include "io/images/stored_image.hpp"

namespace saccade::detail {

enum class ImageKind { depth, color, grey, unknown };

/// By its encoding. Any 16-bit or float grey may be depth.
ImageKind kind_of(const ImageMessage& message);

/// Colour comes as red, green and blue, and depth in its own units, or in metres as floats.
StoredImage decode_image(const ImageMessage& message);

}  // namespace saccade::detail
