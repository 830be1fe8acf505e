// Image files of the kinds that Saccade reads but does not write.
#pragma once

#include <tiffio.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

// It needs <cstdio> first.
#include <jpeglib.h>
// The kernels' dialect has macros of these names too.
#undef GLOBAL
#undef LOCAL

#include "saccade/image.hpp"

namespace saccade::test {

inline Image<Rgb> color_noise(int width, int height) {
  Image<Rgb> image(width, height);
  std::mt19937 random(width);
  const auto byte = [&] { return static_cast<std::uint8_t>(random()); };
  for (Rgb& pixel : image) {
    pixel = {byte(), byte(), byte()};
  }
  return image;
}

/// A JPEG of the highest quality, with an EXIF orientation.
inline std::string encode_jpeg(const void* samples, int width, int height, J_COLOR_SPACE space,
                               int channels, char orientation = 1, bool progressive = false) {
  using namespace std::string_literals;
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{.err = jpeg_std_error(&errors)};
  jpeg_create_compress(&jpeg);
  unsigned char* memory = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &memory, &size);
  jpeg.image_width = width;
  jpeg.image_height = height;
  jpeg.input_components = channels;
  jpeg.in_color_space = space;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, 100, TRUE);
  if (progressive) jpeg_simple_progression(&jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  const std::string exif =
      "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + orientation + std::string(6, 0);
  jpeg_write_marker(&jpeg, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(exif.data()),
                    exif.size());
  for (int y = 0; y < height; ++y) {
    auto* row = const_cast<JSAMPLE*>(static_cast<const JSAMPLE*>(samples)) + y * width * channels;
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  std::string bytes(memory, memory + size);
  std::free(memory);
  return bytes;
}

struct TiffLayout {
  int bits = 8;
  int samples = 3;
  bool tiled = false;
  bool planar = false;
  int photometric = PHOTOMETRIC_RGB;
  int orientation = 1;
  int compression = COMPRESSION_NONE;
};

/// Big-endian. 16-bit samples use 12 bits, and a fourth sample is a clear alpha.
inline void write_tiff(const std::filesystem::path& path, const Image<Rgb>& image,
                       TiffLayout layout) {
  constexpr int kBlockSide = 16;
  TIFF* const tiff = TIFFOpen(path.c_str(), "wb");
  const std::initializer_list<std::pair<int, int>> fields{
      {TIFFTAG_IMAGEWIDTH, image.width()},
      {TIFFTAG_IMAGELENGTH, image.height()},
      {TIFFTAG_BITSPERSAMPLE, layout.bits},
      {TIFFTAG_SAMPLESPERPIXEL, layout.samples},
      {TIFFTAG_PHOTOMETRIC, layout.photometric},
      {TIFFTAG_ORIENTATION, layout.orientation},
      {TIFFTAG_COMPRESSION, layout.compression},
      {TIFFTAG_PLANARCONFIG, layout.planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG},
      {layout.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, kBlockSide}};
  for (const auto& [tag, value] : fields) {
    TIFFSetField(tiff, tag, value);
  }
  if (layout.tiled) {
    TIFFSetField(tiff, TIFFTAG_TILEWIDTH, kBlockSide);
  }
  const int block_width = layout.tiled ? kBlockSide : image.width();
  const int interleaved = layout.planar ? 1 : layout.samples;
  int index = 0;
  for (int plane = 0; plane < layout.samples; plane += interleaved) {
    for (int top = 0; top < image.height(); top += kBlockSide) {
      for (int left = 0; left < image.width(); left += block_width) {
        std::vector<std::uint8_t> narrow;
        std::vector<std::uint16_t> wide;
        for (int i = 0; i < block_width * kBlockSide * interleaved; ++i) {
          const Rgb pixel =
              image(std::min(left + i / interleaved % block_width, image.width() - 1),
                    std::min(top + i / interleaved / block_width, image.height() - 1));
          narrow.push_back(std::array<int, 4>{pixel.r, pixel.g, pixel.b}[plane + i % interleaved]);
          wide.push_back(narrow.back() * 4095 / 255);
        }
        (layout.tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(
            tiff, index++, layout.bits == 8 ? static_cast<void*>(narrow.data()) : wide.data(),
            narrow.size() * layout.bits / 8);
      }
    }
  }
  TIFFClose(tiff);
}

inline std::string big_endian(std::uint32_t value) {
  return {static_cast<char>(value >> 24U), static_cast<char>(value >> 16U),
          static_cast<char>(value >> 8U), static_cast<char>(value)};
}

inline std::string chunk(const std::string& type, const std::string& data) {
  const std::string body = type + data;
  const uLong crc = crc32(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
  return big_endian(data.size()) + body + big_endian(crc);
}

/// A grey PNG made without libpng. `rows` includes each row's filter byte.
inline std::string grey_png(std::uint32_t width, std::uint32_t height, char bits,
                            const std::string& rows, char interlace = 0,
                            int level = Z_DEFAULT_COMPRESSION) {
  uLongf size = compressBound(rows.size());
  std::string packed(size, '\0');
  compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
            reinterpret_cast<const Bytef*>(rows.data()), rows.size(), level);
  packed.resize(size);
  return "\x89PNG\r\n\x1a\n" +
         chunk("IHDR",
               big_endian(width) + big_endian(height) + std::string{bits, 0, 0, 0, interlace}) +
         chunk("gAMA", big_endian(45455)) + chunk("IDAT", packed) + chunk("IEND", "");
}

}  // namespace saccade::test
