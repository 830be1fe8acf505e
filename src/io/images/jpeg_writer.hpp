// Encodes JPEG, for textures.
#pragma once

#include <string>

#include "saccade/image.hpp"

namespace saccade::detail {

/// The file's bytes, with colour at full resolution. `quality` is libjpeg's, from 1 to 100.
std::string encode_jpeg(const Image<Rgb>& image, int quality);

}  // namespace saccade::detail
