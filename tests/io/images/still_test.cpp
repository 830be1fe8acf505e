#include <png.h>

#include <numeric>
#include <vector>

#include "io/images/encoders.hpp"
#include "support/scratch_folder.hpp"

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
  const auto reread = [&](int width, int height) {
    Image<std::uint16_t> mask(width, height);
    mask(0, 0) = 1;
    mask(width - 1, height - 1) = 65535;
    write_png(path("mask.png"), mask.view());
    return pixels(read_grey_with_mask(path("a.jpg"), path("mask.png")).mask);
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

TEST_F(Still, ATiffWhoseJpegEndsEarlyIsAnError) {
  write_tiff(path("a.tif"), color_noise(16, 16), {.tiled = true, .compression = COMPRESSION_JPEG});
  std::string bytes = read("a.tif");
  EXPECT_EQ(read_grey(path("a.tif")).width(), 16);
  EXPECT_THAT(error_reading(bytes.replace(bytes.find("\xFF\xDA") + 40, 2, "\xFF\xD9")),
              HasSubstr("premature end"));
}

TEST_F(Still, TheBestCompressedFilesAreNotTakenForCutOnes) {
  constexpr int kSide = 2048;
  const std::string black(kSide * (kSide + 1), '\0');
  write("a.png", grey_png(kSide, kSide, 8, black, 0, Z_BEST_COMPRESSION));
  write("a.jpg", encode_jpeg(black.data(), kSide, kSide, JCS_GRAYSCALE, 1, 1, true));
  for (const char* name : {"a.png", "a.jpg"}) {
    EXPECT_TRUE(read_grey(path(name)) == Image<std::uint8_t>(kSide, kSide)) << name;
  }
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
