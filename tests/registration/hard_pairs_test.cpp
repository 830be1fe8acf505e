// Pairs on which keypoints fail or mislead, and what the caller can tell Registration about them.
#include <gmock/gmock.h>

#include "registration/motions.hpp"
#include "support/backends.hpp"

namespace saccade::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Matrix shift(double x, double y) { return {1, 0, x, 0, 1, y, 0, 0, 1}; }

/// Writes the same busy caption along the bottom of any image of a size.
Grey captioned(Grey image) {
  const Grey marks = noise(40, 8);
  for (int y = 0; y < 32; ++y) {
    for (int x = 0; x < 160; ++x)
      image(60 + x, image.height() - 66 + y) = marks(x / 4, y / 4) > 128 ? 255 : 0;
  }
  return image;
}

Grey faint(Grey image) {
  for (std::uint8_t& pixel : image) pixel = 100 + pixel / 8;
  return image;
}

/// A picture that repeats every 41 by 37 pixels.
Grey wallpaper(int left, int top) {
  const Grey motif = rectangles(120, 120);
  Grey image = noise(300 + left % 2, 240, 0, 8);
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x)
      image(x, y) += motif(40 + (x + left) % 41, 40 + (y + top) % 37) * 7 / 8;
  }
  return image;
}

class HardPairs : public BackendTest {
 protected:
  [[nodiscard]] Alignment align(const Grey& first, const Grey& second,
                                const AlignmentHints& hints = {},
                                const RegistrationOptions& options = {.max_features = 300}) const {
    return Registration(device(), options).align(first.view(), second.view(), hints);
  }

  Grey scene_ = rectangles(620, 300);
  Grey left_ = cropped(scene_, 320, 260);
};
SACCADE_TEST_ON_ALL(HardPairs);

TEST_P(HardPairs, FaintTilesThatBarelyOverlapBeatTheirCaption) {
  const Grey first = captioned(faint(left_));
  const Alignment fit = align(first, captioned(faint(cropped(scene_, 320, 260, 288, 17))));
  EXPECT_LT(corner_error(fit, shift(-288, -17), first), 0.3);
  EXPECT_GT(fit.coverage(), 0.8);
}

TEST_P(HardPairs, ACaptionAloneIsNoModel) {
  const Alignment fit = align(captioned(left_), captioned(rectangles(320, 260)));
  EXPECT_EQ(fit.reason(), FitReason::low_coverage);
  EXPECT_EQ(fit.coverage(), 0);
  const Grey blank = captioned(Grey(320, 260, 40));
  EXPECT_FALSE(align(blank, captioned(left_)));
}

TEST_P(HardPairs, TheBlackOutsideALensDoesNotCount) {
  const auto through_lens = [](Grey image) {
    for (int y = 0; y < image.height(); ++y) {
      for (int x = 0; x < image.width(); ++x)
        image(x, y) *= std::hypot(x - 160, y - 130) < 125 ? 1 : 0;
    }
    return image;
  };
  const Alignment fit =
      align(through_lens(left_), through_lens(cropped(scene_, 320, 260, 120, 10)));
  EXPECT_LT(corner_error(fit, shift(-120, -10), left_), 0.5);
}

TEST_P(HardPairs, AChangeOfSensorIsBridged) {
  const Matrix motion = Motion{.rotation = 0.15, .zoom = 1.15}.about_centre(left_);
  Grey other = moved(left_, motion);
  for (std::uint8_t& pixel : other) pixel = std::min(2 * std::abs(pixel - 125), 255);
  EXPECT_LT(corner_error(align(left_, other), motion, left_), 1);
  for (std::uint8_t& pixel : other = moved(left_, motion)) pixel = 255 - pixel;
  EXPECT_LT(corner_error(align(left_, other), motion, left_), 0.3);
}

TEST_P(HardPairs, ARepeatedPatternIsAmbiguousUntilAGuessSettlesIt) {
  const Grey first = wallpaper(0, 0);
  const Grey second = wallpaper(15, 9);
  EXPECT_EQ(align(first, second).reason(), FitReason::ambiguous);
  EXPECT_LT(corner_error(align(first, second, {.guess = shift(-50, -2)}), shift(-56, -9), first),
            0.3);
}

TEST_P(HardPairs, AWrongGuessIsPassedOver) {
  const Alignment fit = align(left_, cropped(scene_, 320, 260, 50, 20), {.guess = shift(150, 90)});
  EXPECT_LT(corner_error(fit, shift(-50, -20), left_), 0.1);
}

TEST_P(HardPairs, MasksChooseBetweenTwoMotions) {
  Grey second = cropped(scene_, 320, 260, 30, 0);
  for (int y = 0; y < 110; ++y) std::copy_n(&scene_(0, y + 25), 320, &second(0, y));
  Grey upper(320, 260);
  paint(upper, 0, 0, 320, 110, 1);
  Grey lower(320, 260, 255);
  paint(lower, 0, 0, 320, 135, 0);
  EXPECT_LT(corner_error(align(left_, second, {.second_mask = upper.view()}), shift(0, -25), left_),
            0.2);

  Registration registration(device(), {.max_features = 300});
  registration.set_reference(left_.view(), Grey(lower).view());
  EXPECT_LT(corner_error(registration.align(second.view()), shift(-30, 0), left_), 0.2);
  registration.set_reference(left_.view(), Grey(320, 260).view());
  EXPECT_FALSE(registration.align(second.view()));
}

TEST_P(HardPairs, ATranslationStaysOne) {
  const Matrix motion = shift(12.3, -7.6);
  const Alignment fit = align(left_, moved(left_, motion), {},
                              {.max_features = 300, .model = MotionModel::translation});
  EXPECT_LT(corner_error(fit, motion, left_), 0.05);
  EXPECT_EQ(fit.homography(), shift(fit.homography()[2], fit.homography()[5]));
}

TEST_P(HardPairs, SiftCanMakeTheFirstTry) {
  const Matrix motion = Motion{.rotation = 1.5, .zoom = 0.9}.about_centre(left_);
  const Grey second = moved(left_, motion);
  RegistrationOptions options{.max_features = 300, .tilted_views = false, .sift = SiftOptions{}};
  EXPECT_LT(corner_error(align(left_, second, {}, options), motion, left_), 0.1);
  options.sift = {.contrast_threshold = 10};
  EXPECT_EQ(align(left_, second, {}, options).reason(), FitReason::too_few_matches);
  options.surf.emplace();
  EXPECT_THROW(Registration(device(), options), InvalidArgument);
}

TEST_P(HardPairs, ImagesOfAnyDepthAlign) {
  const Grey second = cropped(scene_, 320, 260, 21, 8);
  Image<float> kelvin(320, 260);
  std::ranges::transform(left_, kelvin.begin(), [](float grey) { return 290 + grey / 100; });
  kelvin(5, 5) = NAN;
  Image<std::uint16_t> counts(320, 260);
  std::ranges::transform(second, counts.begin(), [](int grey) { return 30'000 + 3 * grey; });
  Image<Rgb> color(320, 260);
  std::ranges::transform(second, color.begin(), [](std::uint8_t grey) {
    return Rgb{9, grey, grey};
  });
  Registration registration(device(), {.max_features = 300});
  EXPECT_LT(corner_error(registration.align(kelvin.view(), counts.view()), shift(-21, -8), left_),
            0.1);
  EXPECT_LT(corner_error(registration.align(color.view()), shift(-21, -8), left_), 0.1);
}

TEST_P(HardPairs, BadHintsAreNamed) {
  const Grey small(3, 3);
  const auto refuses = [&](const AlignmentHints& hints, const char* words) {
    EXPECT_THAT([&] { return align(left_, left_, hints); },
                ThrowsMessage<InvalidArgument>(HasSubstr(words)));
  };
  refuses({.first_mask = small.view()}, "the mask is 3x3");
  refuses({.second_mask = small.view()}, "the mask is 3x3");
  refuses({.guess = Matrix{}}, "singular");
  refuses({.guess = shift(NAN, 0)}, "not finite");
  Registration registration(device(), {.max_features = 16});
  registration.set_reference(left_.view());
  EXPECT_THAT(
      [&] { return registration.align(left_.view(), AlignmentHints{.first_mask = left_.view()}); },
      ThrowsMessage<InvalidArgument>(HasSubstr("set_reference")));
}

}  // namespace
}  // namespace saccade::test
