#include "io/still.hpp"

#include <png.h>
#include <tiffio.h>

#include <cstdio>
#include <numeric>
#include <vector>

// It needs <cstdio> first.
#include <jpeglib.h>

#include "io/scratch_folder.hpp"

namespace saccade::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using namespace std::string_literals;

template <class Pixel>
std::vector<Pixel> pixels(const Image<Pixel>& image) {
  return {image.begin(), image.end()};
}

Image<Rgb> color_noise(int width, int height) {
  Image<Rgb> image(width, height);
  std::mt19937 random(width);
  const auto byte = [&] { return static_cast<std::uint8_t>(random()); };
  for (Rgb& pixel : image) {
    pixel = {byte(), byte(), byte()};
  }
  return image;
}

/// A JPEG of the highest quality, with an EXIF orientation.
std::string encode_jpeg(const void* samples, int width, int height, J_COLOR_SPACE space,
                        int channels, char orientation = 1) {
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
};

/// Big-endian. 16-bit samples use 12 bits, and a fourth sample is a clear alpha.
void write_tiff(const std::filesystem::path& path, const Image<Rgb>& image, TiffLayout layout) {
  constexpr int kBlockSide = 16;
  TIFF* const tiff = TIFFOpen(path.c_str(), "wb");
  const std::initializer_list<std::pair<int, int>> fields{
      {TIFFTAG_IMAGEWIDTH, image.width()},
      {TIFFTAG_IMAGELENGTH, image.height()},
      {TIFFTAG_BITSPERSAMPLE, layout.bits},
      {TIFFTAG_SAMPLESPERPIXEL, layout.samples},
      {TIFFTAG_PHOTOMETRIC, layout.photometric},
      {TIFFTAG_ORIENTATION, layout.orientation},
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

class Still : public testing::Test, protected ScratchFolder {
 protected:
  template <class Exception = BadFile>
  std::string error_reading(std::string_view bytes) {
    write("still", bytes);
    return error_of<Exception>([&] { read_grey(path("still")); });
  }

  /// One row, through libpng's simple interface.
  std::vector<Rgb> reread_png(png_uint_32 format, const std::vector<png_byte>& samples,
                              const std::vector<Rgb>& palette = {}) {
    png_image png{
        .version = PNG_IMAGE_VERSION,
        .width = static_cast<png_uint_32>(samples.size()) / PNG_IMAGE_PIXEL_CHANNELS(format),
        .height = 1,
        .format = format,
        .colormap_entries = static_cast<png_uint_32>(palette.size())};
    png_image_write_to_file(&png, path("a.png").c_str(), 0, samples.data(), 0, palette.data());
    return pixels(read_color(path("a.png")));
  }
};

TEST_F(Still, GreyAndColourPngsComeBackAsWritten) {
  const Image<Rgb> color = color_noise(37, 21);
  write_png(path("color.png"), color.view());
  EXPECT_EQ(read_color(path("color.png")), color);

  Image<std::uint8_t> grey(16, 16);
  std::iota(grey.begin(), grey.end(), 0);
  write_png(path("grey.jpg"), grey.view());  // The name does not matter.
  EXPECT_EQ(read_grey(path("grey.jpg")), grey);
  EXPECT_EQ(read_color(path("grey.jpg"))(7, 0), (Rgb{7, 7, 7}));
}

TEST_F(Still, GreyHasOpenCvsWeights) {
  reread_png(PNG_FORMAT_RGB, {255, 0, 0, 0, 255, 0, 0, 0, 255, 255, 255, 255});
  EXPECT_THAT(pixels(read_grey(path("a.png"))), ElementsAre(76, 150, 29, 255));
}

TEST_F(Still, PngAlphaIsIgnoredAndPalettesAreLookedUp) {
  EXPECT_THAT(reread_png(PNG_FORMAT_RGBA, {1, 2, 3, 0, 4, 5, 6, 99}),
              ElementsAre(Rgb{1, 2, 3}, Rgb{4, 5, 6}));
  EXPECT_THAT(reread_png(PNG_FORMAT_GA, {9, 0, 8, 99}), ElementsAre(Rgb{9, 9, 9}, Rgb{8, 8, 8}));
  EXPECT_THAT(reread_png(PNG_FORMAT_RGB_COLORMAP, {1, 0, 1}, {{1, 2, 3}, {4, 5, 6}}),
              ElementsAre(Rgb{4, 5, 6}, Rgb{1, 2, 3}, Rgb{4, 5, 6}));
}

TEST_F(Still, SixteenBitsAreScaledByThoseInUse) {
  for (const int bits : {8, 10, 12, 14, 16}) {
    Image<std::uint8_t> narrow(200, 1);
    std::iota(narrow.begin(), narrow.end(), 0);
    Image<std::uint16_t> wide(200, 1);
    std::ranges::transform(narrow, wide.begin(),
                           [&](int v) { return v * ((1 << bits) - 1) / 255; });
    write_png(path("wide.png"), wide.view());
    EXPECT_EQ(read_grey(path("wide.png")), narrow) << bits;
  }
}

TEST_F(Still, EveryTiffLayoutGivesTheSamePixels) {
  const Image<Rgb> image = color_noise(37, 21);
  for (int kind = 0; kind < 16; ++kind) {
    write_tiff(path("a.tif"), image,
               {(kind & 1) != 0 ? 16 : 8, (kind & 2) != 0 ? 4 : 3, (kind & 4) != 0, kind >= 8});
    EXPECT_EQ(read_color(path("a.tif")), image) << kind;
  }
}

TEST_F(Still, ATiffThatLibtiffConvertsIsTurnedOnce) {
  const Image<Rgb> image = color_noise(5, 3);
  for (int orientation = 1; orientation <= 8; ++orientation) {
    write_tiff(path("black.tif"), image,
               {.samples = 1, .photometric = PHOTOMETRIC_MINISBLACK, .orientation = orientation});
    write_tiff(path("white.tif"), image,
               {.samples = 1, .photometric = PHOTOMETRIC_MINISWHITE, .orientation = orientation});
    Image<std::uint8_t> inverted = read_grey(path("white.tif"));
    std::ranges::transform(inverted, inverted.begin(), std::bit_not<std::uint8_t>());
    EXPECT_EQ(inverted, read_grey(path("black.tif"))) << orientation;
  }
}

TEST_F(Still, AJpegIsTurnedAsItsExifSays) {
  const std::array<std::uint8_t, 6> stored{20, 40, 60, 80, 100, 120};
  // Codes 0 and 9 mean nothing.
  const std::array expected{"123456", "123456", "321654", "654321", "456123",
                            "142536", "415263", "635241", "362514", "123456"};
  for (int code = 0; code < std::ssize(expected); ++code) {
    write("a.jpg", encode_jpeg(stored.data(), 3, 2, JCS_GRAYSCALE, 1, static_cast<char>(code)));
    const Image<std::uint8_t> image = read_grey(path("a.jpg"));
    std::string order;
    for (const int pixel : image) {
      order += std::to_string((pixel + 10) / 20);
    }
    EXPECT_EQ(order, expected[code]) << code;
    EXPECT_EQ(image.width(), code >= 5 && code <= 8 ? 2 : 3);
  }
}

TEST_F(Still, AMaskIsTurnedWithItsImageUnlessItIsUprightAlready) {
  write("a.jpg", encode_jpeg(color_noise(3, 2).data(), 3, 2, JCS_RGB, 3, 6));
  const detail::GreyStill still = detail::read_grey_still(path("a.jpg"));
  const auto reread = [&](int width, int height) {
    Image<std::uint16_t> mask(width, height);
    mask(0, 0) = 1;
    mask(width - 1, height - 1) = 65535;
    write_png(path("mask.png"), mask.view());
    return pixels(detail::read_mask(path("mask.png"), still));
  };
  EXPECT_THAT(reread(3, 2), ElementsAre(0, 255, 0, 0, 255, 0));
  EXPECT_THAT(reread(2, 3), ElementsAre(255, 0, 0, 0, 0, 255));
  EXPECT_THAT(error_of([&] { reread(3, 3); }), HasSubstr("the mask is 3x3, but the image is 2x3"));
}

TEST_F(Still, ColourAndCmykJpegsGiveRgb) {
  const std::array<std::uint8_t, 4> samples{200, 100, 50, 128};
  write("rgb.jpg", encode_jpeg(samples.data(), 1, 1, JCS_RGB, 3));
  EXPECT_EQ(read_color(path("rgb.jpg"))(0, 0), (Rgb{200, 100, 50}));
  write("cmyk.jpg", encode_jpeg(samples.data(), 1, 1, JCS_CMYK, 4));
  EXPECT_EQ(read_color(path("cmyk.jpg"))(0, 0), (Rgb{100, 50, 25}));
}

TEST_F(Still, AFileCutAnywhereIsAnError) {
  const Image<Rgb> image = color_noise(37, 21);
  write("a.jpg", encode_jpeg(image.data(), 37, 21, JCS_RGB, 3));
  write_png(path("a.png"), image.view());
  write_tiff(path("a.tif"), image, {});
  for (const char* name : {"a.jpg", "a.png", "a.tif"}) {
    const std::string whole = read(name);
    for (std::size_t size = 8; size < whole.size() - 8; size += 41) {
      EXPECT_THAT(error_reading(whole.substr(0, size)), HasSubstr("cut short")) << name << size;
    }
  }
  // A tool that mends a cut JPEG adds the end marker, but the pixels are still gone.
  EXPECT_THAT(error_reading(read("a.jpg").substr(0, 1200) + "\xFF\xD9"),
              HasSubstr("premature end"));
}

TEST_F(Still, AHeaderPastTheLimitsIsRefused) {
  std::string jpeg = encode_jpeg(color_noise(8, 8).data(), 8, 8, JCS_RGB, 3);
  const std::size_t size_field = jpeg.find("\xFF\xC0") + 5;
  EXPECT_THAT(error_reading<LimitExceeded>(jpeg.replace(size_field, 4, "\0\x01\xEA\x60"s)),
              AllOf(HasSubstr("60000x1;"), HasSubstr("a side")));
  EXPECT_THAT(error_reading<LimitExceeded>(jpeg.replace(size_field, 4, "\x75\x30\x75\x30")),
              HasSubstr("30000x30000"));
}

TEST_F(Still, WhatIsNotAnImageIsNamed) {
  EXPECT_THAT(error_reading(""), HasSubstr("empty"));
  EXPECT_THAT(error_reading("GIF89a"), HasSubstr("not a PNG, JPEG or TIFF"));
  EXPECT_THAT(error_of([&] { read_grey(root()); }), HasSubstr("folder"));
  EXPECT_THAT(error_of([&] { read_grey(path("absent.png")); }), HasSubstr("absent.png"));
}

}  // namespace
}  // namespace saccade::test
