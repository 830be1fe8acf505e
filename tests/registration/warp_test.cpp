// Registration's warp, at each depth and with each filter.
#include "registration/motions.hpp"
#include "support/backends.hpp"

namespace saccade::test {
namespace {

template <class Pixel, class Value>
Image<Pixel> image_of(int width, int height, const Value& value) {
  Image<Pixel> image(width, height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) image(x, y) = static_cast<Pixel>(value(x, y));
  }
  return image;
}

using TinyRegistration = BackendTest;

TEST_P(TinyRegistration, WarpsBilinearly) {
  const Grey image = noise(37, 23);
  Registration registration(device(), {.max_features = 16});
  EXPECT_EQ(registration.warp(image.view(), kIdentity, 37, 23), image);
  EXPECT_EQ(registration.warp({image.data(), 20, 10, 37}, kIdentity, 20, 10),
            cropped(image, 20, 10));
  const Matrix h = Motion{.rotation = 0.3, .perspective = 0.2}.about_centre(image);
  const Grey warped = registration.warp(image.view(), h, 45, 21);
  for (int y = 0; y < warped.height(); ++y) {
    for (int x = 0; x < warped.width(); ++x) {
      const Position at = apply(h, x, y);
      // The border's pixels reach half a pixel beyond their centres.
      const double outside = std::max({-at[0], -at[1], at[0] - 36, at[1] - 22});
      if (outside >= 0 && outside < 0.51) continue;
      EXPECT_NEAR(warped(x, y), sample(image, at), 0.51);
    }
  }
}

TEST_P(TinyRegistration, WarpsEachChannelAndDepthAlike) {
  const Grey grey = noise(21, 13);
  const Matrix h = Motion{.rotation = 0.3, .perspective = 0.2}.about_centre(grey);
  Registration registration(device(), {.max_features = 16});
  const auto floats = image_of<float>(21, 13, [&](int x, int y) { return grey(x, y) - 1000.0; });
  const auto deep = image_of<std::uint16_t>(21, 13, [&](int x, int y) { return 200 * grey(x, y); });
  const auto color = image_of<Rgb>(21, 13, [&](int x, int y) {
    return Rgb{grey(x, y), 9, static_cast<std::uint8_t>(255 - grey(x, y))};
  });
  const Image<float> from_floats = registration.warp(floats.view(), h, 19, 15);
  const Image<std::uint16_t> from_deep = registration.warp(deep.view(), h, 19, 15);
  const Image<Rgb> from_color = registration.warp(color.view(), h, 19, 15);
  int inside = 0;
  for (int y = 0; y < 15; ++y) {
    for (int x = 0; x < 19; ++x) {
      const double expected = sample(grey, apply(h, x, y));
      if (expected == 0) continue;
      ++inside;
      EXPECT_NEAR(from_floats(x, y), expected - 1000, 0.01);
      EXPECT_NEAR(from_deep(x, y), 200 * expected, 1);
      EXPECT_NEAR(from_color(x, y).r, expected, 0.51);
      EXPECT_EQ(from_color(x, y).g, 9);
      EXPECT_NEAR(from_color(x, y).b, 255 - expected, 0.51);
    }
  }
  EXPECT_GT(inside, 100);
}

TEST_P(TinyRegistration, ReproducesAParabolaBicubicallyAndClampsItsOvershoot) {
  Registration registration(device(), {.max_features = 16});
  const auto parabola = [](double x, double y) { return x * x - 2 * y * y + x * y; };
  const Image<float> warped =
      registration.warp(image_of<float>(12, 12, parabola).view(), {1, 0, 2.3, 0, 1, 1.6, 0, 0, 1},
                        7, 7, Sampling::bicubic);
  for (int y = 0; y < 7; ++y) {
    for (int x = 0; x < 7; ++x) EXPECT_NEAR(warped(x, y), parabola(x + 2.3, y + 1.6), 1e-3);
  }
  const auto step = image_of<std::uint8_t>(6, 1, [](int x, int /*y*/) { return x < 3 ? 0 : 255; });
  const Grey moved_step =
      registration.warp(step.view(), {1, 0, 0.5, 0, 1, 0, 0, 0, 1}, 5, 1, Sampling::bicubic);
  EXPECT_EQ(std::vector(moved_step.begin(), moved_step.end()),
            (std::vector<std::uint8_t>{0, 0, 128, 255, 255}));
}

TEST_P(TinyRegistration, AveragesWholeAreasAndKeepsANanToItsPixel) {
  Registration registration(device(), {.max_features = 16});
  const Grey image = noise(20, 15);
  const Grey shrunk =
      registration.warp(image.view(), {5, 0, 2, 0, 3, 1, 0, 0, 1}, 4, 5, Sampling::area);
  for (int cell = 0; cell < 20; ++cell) {
    double sum = 0;
    for (int pixel = 0; pixel < 15; ++pixel)
      sum += image(cell % 4 * 5 + pixel % 5, cell / 4 * 3 + pixel / 5);
    EXPECT_NEAR(shrunk.data()[cell], sum / 15, 0.51);
  }
  Image<float> holed(5, 5, 1);
  holed(2, 2) = NAN;
  for (const Sampling sampling : {Sampling::bilinear, Sampling::bicubic, Sampling::area}) {
    EXPECT_EQ(std::ranges::count(registration.warp(holed.view(), kIdentity, 5, 5, sampling), 1.0F),
              24);
  }
}

SACCADE_TEST_ON_ALL(TinyRegistration);

}  // namespace
}  // namespace saccade::test
