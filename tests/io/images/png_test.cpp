#include <cstring>

#include "io/images/encoders.hpp"
#include "io/images/stored_image.hpp"
#include "support/scratch_folder.hpp"

namespace saccade::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Image<std::uint16_t> noise(int width, int height) {
  Image<std::uint16_t> image(width, height);
  std::mt19937 random(width);
  for (std::uint16_t& pixel : image) {
    pixel = static_cast<std::uint16_t>(random());
  }
  return image;
}

class Png : public testing::Test, protected ScratchFolder {
 protected:
  template <class Exception = BadFile>
  std::string error_reading(std::string_view bytes) {
    write("frame.png", bytes);
    return error_of<Exception>([&] { read_depth_png(path("frame.png")); });
  }
};

TEST_F(Png, ValuesAreReadAsStoredWhateverTheGammaOrInterlacing) {
  write("plain.png", grey_png(2, 1, 16, {0, 1, 2, 3, 4}));
  write("interlaced.png", grey_png(2, 1, 16, {0, 1, 2, 0, 3, 4}, 1));
  for (const char* name : {"plain.png", "interlaced.png"}) {
    const Image<std::uint16_t> depth = read_depth_png(path(name));
    EXPECT_EQ(depth(0, 0), 0x0102) << name;
    EXPECT_EQ(depth(1, 0), 0x0304) << name;
  }
}

TEST_F(Png, EveryFilterIsUndoneAsLibpngUndoesIt) {
  constexpr int kWidth = 301;
  constexpr int kHeight = 200;
  std::mt19937 random(1);
  std::string rows;
  for (int y = 0; y < kHeight; ++y) {
    rows += static_cast<char>(4 - y % 5);
    for (int x = 0; x < 2 * kWidth; ++x) {
      rows += static_cast<char>(y < kHeight / 2 ? random() % 5 - 2 : random());  // Ties, then any.
    }
  }
  write("frame.png", grey_png(kWidth, kHeight, 16, rows));
  const Image<std::uint16_t> depth = read_depth_png(path("frame.png"));
  const detail::StoredImage still = detail::decode_still(path("frame.png"));
  EXPECT_EQ(std::memcmp(depth.data(), still.bytes.get(), 2 * depth.size()), 0);

  EXPECT_THAT(error_reading(grey_png(1, 1, 16, {5, 0, 0})), HasSubstr("unknown filter"));
  EXPECT_THAT(error_reading(grey_png(1, 2, 16, {0, 0, 0})), HasSubstr("damaged"));
}

TEST_F(Png, DepthOfAnySizeComesBackTheSame) {
  for (const auto& [width, height] : {std::pair{1, 1}, {4096, 1}, {1, 4096}, {333, 251}}) {
    const Image<std::uint16_t> depth = noise(width, height);
    write_png(path("depth.png"), depth.view());
    EXPECT_TRUE(read_depth_png(path("depth.png")) == depth) << width << "x" << height;
  }
}

TEST_F(Png, ACroppedViewIsWrittenWithoutItsPadding) {
  const Image<std::uint16_t> depth = noise(10, 4);
  write_png(path("crop.png"), ImageView<std::uint16_t>{&depth(2, 1), 3, 2, 20});
  const Image<std::uint16_t> crop = read_depth_png(path("crop.png"));
  EXPECT_EQ(crop.size(), 6);
  EXPECT_EQ(crop(2, 1), depth(4, 2));
}

TEST_F(Png, WhatIsNotDepthIsNamed) {
  EXPECT_THAT(error_reading(""), AllOf(HasSubstr("frame.png"), HasSubstr("empty")));
  EXPECT_THAT(error_reading("\xff\xd8\xff\xe0 a JPEG"), HasSubstr("not a PNG"));
  EXPECT_THAT(error_reading(grey_png(2, 1, 8, {0, 1, 2})), HasSubstr("8-bit grey"));
  write_png(path("colour.png"), Image<Rgb>(2, 2).view());
  EXPECT_THAT(error_reading(read("colour.png")), HasSubstr("8-bit colour"));
  EXPECT_THAT(error_of([&] { read_depth_png(path("absent.png")); }), HasSubstr("No such file"));
  EXPECT_THAT(error_of([&] { read_depth_png(root()); }), HasSubstr("a folder"));
}

TEST_F(Png, ACutAnywhereIsAnError) {
  write_png(path("whole.png"), noise(5, 4).view());
  const std::string whole = read("whole.png");
  for (std::size_t size = 1; size < whole.size(); ++size) {
    EXPECT_THAT(error_reading(whole.substr(0, size)), HasSubstr("cut short")) << size;
  }
}

TEST_F(Png, AChangedByteAnywhereIsAnError) {
  write_png(path("whole.png"), noise(5, 4).view());
  const std::string whole = read("whole.png");
  for (std::size_t position = 0; position < whole.size(); ++position) {
    std::string damaged = whole;
    damaged[position] ^= 0x10;
    EXPECT_THAT(error_reading(damaged), HasSubstr("frame.png")) << position;
  }
}

TEST_F(Png, AHugeHeaderIsRefusedBeforeAnyPixelIsRead) {
  EXPECT_THAT(error_reading<LimitExceeded>(grey_png(4097, 1, 16, "")), HasSubstr("4096"));
  EXPECT_THAT(error_reading<LimitExceeded>(grey_png(2'000'000'000, 2'000'000'000, 16, "")),
              AllOf(HasSubstr("frame.png"), HasSubstr("2000000000x2000000000")));
}

TEST_F(Png, AFailedWriteLeavesTheEarlierFileAndNothingElse) {
  write("picture.png", "earlier");
  EXPECT_THROW(write_png(path("picture.png"), ImageView<Rgb>{}), InvalidArgument);
  EXPECT_THAT(error_of([&] { write_png(root() / "absent/a.png", Image<Rgb>(1, 1).view()); }),
              HasSubstr("absent/a.png: cannot be written"));
  EXPECT_EQ(read("picture.png"), "earlier");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(root()), {}), 1);
}

}  // namespace
}  // namespace saccade::test
