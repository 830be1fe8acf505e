// The pixels of a 16-bit grey PNG that is not interlaced, which nearly all depth frames are.
// Inflating them whole with libdeflate is 1.5 to 2.3 times as fast as libpng's row by row, and
// decoding is what bounds the frame rate on a GPU.
#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <string_view>

namespace saccade::detail {

/// A chunk's length and type.
using PngChunkHeader = std::array<std::uint8_t, 8>;

/// Reads on from just after the header of the first IDAT chunk, to the end of the image. Returns
/// what is wrong with the file, or nothing.
std::string_view read_png_depth_rows(std::FILE* file, PngChunkHeader header, int width, int height,
                                     std::uint16_t* pixels);

}  // namespace saccade::detail
