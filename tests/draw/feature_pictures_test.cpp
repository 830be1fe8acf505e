#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <numbers>

#include "draw/canvas.hpp"
#include "saccade/draw.hpp"

namespace saccade::detail {
namespace {

constexpr Pen kWhite{{255, 255, 255}};

/// In pixels' worth of white.
double ink(const Image<Rgb>& picture) {
  double sum = 0;
  for (const Rgb& pixel : picture) {
    sum += pixel.r / 255.0;
  }
  return sum;
}

bool is_grey(Rgb pixel) { return pixel.r == pixel.g && pixel.g == pixel.b; }

TEST(Canvas, ALineBetweenTwoRowsIsSharedByThem) {
  Image<Rgb> picture(8, 4);
  draw_line(picture, {1, 1.25}, {6, 1.25}, kWhite);
  EXPECT_EQ(picture(3, 0).r, 0);
  EXPECT_EQ(picture(3, 1).r, 191);
  EXPECT_EQ(picture(3, 2).r, 64);
}

TEST(Canvas, AStrokesInkIsItsLengthAtAnyAngle) {
  for (int degrees = 0; degrees < 360; degrees += 15) {
    const double angle = degrees * std::numbers::pi / 180;
    Image<Rgb> picture(100, 100);
    draw_line(picture, {50, 50}, {50 + 40 * std::cos(angle), 50 + 40 * std::sin(angle)}, kWhite);
    // An exact diagonal runs through every pixel's centre, and is 12% heavier.
    EXPECT_NEAR(ink(picture), 41, 5) << degrees;
  }
  Image<Rgb> picture(100, 100);
  draw_circle(picture, {50.3, 50}, 20, kWhite);
  EXPECT_NEAR(ink(picture), 40 * std::numbers::pi, 2);
}

TEST(Canvas, OnlyWhatIsInsideAndFiniteIsDrawn) {
  Image<Rgb> picture(10, 10);
  draw_line(picture, {-1e12, 5}, {1e12, 5}, kWhite);
  draw_line(picture, {NAN, 0}, {5, 5}, kWhite);
  draw_circle(picture, {-50, 1e30}, 3, kWhite);
  draw_circle(picture, {5, 5}, INFINITY, kWhite);
  EXPECT_NEAR(ink(picture), 10, 0.01);
}

TEST(FeaturePictures, AKeypointsRadiusPointsAlongItsAngle) {
  const std::array keypoints{Keypoint{.x = 20, .y = 20, .size = 70, .angle = 90}};
  const Image<Rgb> picture = draw_keypoints(Image<std::uint8_t>(40, 40, 100).view(), keypoints);
  EXPECT_FALSE(is_grey(picture(20, 25)));
  EXPECT_TRUE(is_grey(picture(20, 15)));
  EXPECT_FALSE(is_grey(picture(10, 20)));
}

TEST(FeaturePictures, MatchesJoinTheirPointsInImagesOfAnySize) {
  const std::array<Correspondence<double>, 2> matches{{{10, 5, 8000, 40}, {10, 15, 20, 80}}};
  const std::array<std::uint8_t, 2> mask{1, 0};
  const Image<Rgb> picture = draw_matches(Image<std::uint8_t>(30, 20).view(),
                                          Image<std::uint8_t>(8192, 100).view(), matches, mask);
  ASSERT_EQ(picture.width(), 30 + 8 + 4096);
  ASSERT_EQ(picture.height(), 50);
  EXPECT_FALSE(is_grey(picture(10, 5)));
  EXPECT_FALSE(is_grey(picture(38 + 4000, 20)));
  EXPECT_TRUE(is_grey(picture(48, 40)));
  EXPECT_GT(picture(48, 40).r, 0);
}

}  // namespace
}  // namespace saccade::detail
