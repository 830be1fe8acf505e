// Inputs that have broken other implementations of ORB, and bad ones.
#include <gmock/gmock.h>

#include <limits>
#include <thread>

#include "features/orb/reference.hpp"
#include "support/backends.hpp"
#include "support/lives.hpp"

namespace saccade::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

using OrbPitfalls = BackendTest;
SACCADE_TEST_ON_ALL(OrbPitfalls);

TEST_P(OrbPitfalls, SmallAndBlackImagesGiveAnEmptyResultOfTheRightShape) {
  Orb orb(device());
  for (const Grey& image :
       {noise(1, 1), noise(64, 1), noise(1, 64), noise(62, 62), Grey(320, 240)}) {
    const Features features = orb.detect(image.view());
    EXPECT_TRUE(features.keypoints().empty());
    EXPECT_EQ(features.descriptors().count, 0);
    EXPECT_EQ(features.descriptors().length, 32);
  }
  const Features two_levels = orb.detect(noise(88, 88).view());
  ASSERT_FALSE(two_levels.empty());
  EXPECT_EQ(two_levels.keypoints().back().octave, 1);
}

TEST_P(OrbPitfalls, SizeChangesAffectNeitherLaterNorEarlierResults) {
  const std::array images{rectangles(640, 480), noise(333, 251), rectangles(640, 480)};
  std::vector<Features> results;
  {
    Orb orb(device());
    for (const Grey& image : images) results.push_back(orb.detect(image.view()));
  }
  for (std::size_t index = 0; index < images.size(); ++index) {
    EXPECT_GT(results[index].size(), 400);
    EXPECT_TRUE(Copied(results[index]) == detect(device(), {}, images[index])) << index;
  }
}

TEST_P(OrbPitfalls, NoiseGivesTheSameBytesInTheSameOrderEveryTime) {
  const Grey image = noise(640, 480);
  Orb orb(device());
  const Copied first(orb.detect(image.view()));
  EXPECT_EQ(first.keypoints.size(), 500U);
  for (int run = 1; run < 20; ++run) ASSERT_TRUE(Copied(orb.detect(image.view())) == first);
}

TEST_P(OrbPitfalls, AnyNonzeroMaskValueAllowsAndNoKeypointLiesOnAZero) {
  const Grey image = noise(200, 160);
  EXPECT_TRUE(detect(device(), {}, image, Grey(200, 160, 1)) == detect(device(), {}, image));
  // Holes of one pixel, which a coarse level's mask can miss, and a large one.
  Grey mask = noise(200, 160, 0, 30);
  paint(mask, 80, 60, 30, 30, 0);
  for (const bool subpixel : {false, true}) {
    const OrbOptions options{
        .max_features = 5000, .scale_factor = 3, .levels = 2, .edge = 3, .subpixel = subpixel};
    const Copied found = detect(device(), options, image, mask);
    EXPECT_GT(found.keypoints.size(), 1000U);
    for (const Keypoint& keypoint : found.keypoints) {
      ASSERT_NE(mask(std::lrint(keypoint.x), std::lrint(keypoint.y)), 0);
    }
  }
}

TEST_P(OrbPitfalls, TheStrongestAreKeptAndNotTheFirstFound) {
  Grey image = noise(400, 400);
  std::transform(image.begin(), image.begin() + 400 * 200, image.begin(),
                 [](int value) { return 96 + value / 4; });
  const Copied found = detect(device(), {.levels = 3}, image);
  EXPECT_EQ(found.keypoints.size(), 500U);
  for (const Keypoint& keypoint : found.keypoints) ASSERT_GT(keypoint.y, 190);
}

TEST_P(OrbPitfalls, GivenKeypointsKeepTheirOrderAndTheUndescribedAreListed) {
  const Grey image = rectangles(251, 187);
  Orb orb(device());
  const Copied found(orb.detect(image.view()));
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const std::vector<Keypoint> given{found.keypoints.back(),
                                    {.x = 2, .y = 90},
                                    found.keypoints.front(),
                                    {.x = 90, .y = 90, .octave = 8},
                                    {.x = 90, .y = 90, .octave = -1},
                                    {.x = 1e30F, .y = 90},
                                    {.x = 90, .y = 90, .angle = kInfinity},
                                    {.x = 90, .y = 90, .angle = -1, .octave = 7},
                                    {.x = 90, .y = 90, .angle = 719, .octave = 7}};
  ASSERT_GT(given[0].octave, given[2].octave);
  const Features features = orb.describe(image.view(), given);
  const Copied described(features);
  EXPECT_EQ(described.keypoints, given);
  EXPECT_THAT(std::vector(features.undescribed().begin(), features.undescribed().end()),
              ElementsAre(1, 3, 4, 5, 6));
  EXPECT_EQ(described.descriptors[0], found.descriptors.back());
  EXPECT_EQ(described.descriptors[1], Descriptor{});
  EXPECT_EQ(described.descriptors[2], found.descriptors.front());
  EXPECT_EQ(described.descriptors[7], described.descriptors[8]);
  const std::array not_a_number{Keypoint{.x = std::nanf(""), .y = 90}};
  EXPECT_EQ(orb.describe(image.view(), not_a_number).undescribed().size(), 1U);
}

TEST_P(OrbPitfalls, SixteenBitImagesGiveTheFeaturesOfTheirEightBitRendering) {
  const Grey image = rectangles(161, 120);
  Orb orb(device());
  const Copied expected(orb.detect(image.view()));
  EXPECT_FALSE(expected.keypoints.empty());
  for (const int white : {255, 1023, 4095, 65535}) {
    Image<std::uint16_t> wide(161, 120);
    std::ranges::transform(image, wide.begin(), [&](int value) { return value * white / 255; });
    EXPECT_TRUE(Copied(orb.detect(wide.view())) == expected) << white;
    EXPECT_TRUE(Copied(orb.describe(wide.view(), expected.keypoints)) == expected) << white;
  }
}

// Whatever lay beyond the border would make the result differ from the mirroring reference.
TEST_P(OrbPitfalls, PatchesAcrossTheBorderReadMirroredPixels) {
  Grey image = noise(60, 50, 0, 15);
  image(5, 25) = 255;
  for (const int patch_size : {32, 47, 255}) {
    const OrbOptions options{.levels = 1, .edge = 0, .patch_size = patch_size};
    const Copied expected = reference_orb(options, image);
    ASSERT_EQ(expected.keypoints.size(), 1U);
    Orb orb(device(), options);
    EXPECT_NEAR(orb.detect(image.view()).keypoints()[0].angle, expected.keypoints[0].angle, 0.01);
    EXPECT_EQ(Copied(orb.describe(image.view(), expected.keypoints)).descriptors,
              expected.descriptors);
  }
  const std::array alone{Keypoint{.octave = 7}};
  EXPECT_EQ(Copied(Orb(device(), {.edge = 0}).describe(Grey(1, 1, 9).view(), alone)).descriptors[0],
            Descriptor{});
}

TEST_P(OrbPitfalls, AGridOfEqualCornersIsCutAtTheCapByPosition) {
  Grey image(640, 480);
  for (int y = 0; y < 480; y += 8) {
    for (int x = 0; x < 640; x += 8) image(x, y) = 255;
  }
  EXPECT_LE(detect(device(), {}, image).keypoints.size(), 500U);
  for (const OrbScore score : {OrbScore::harris, OrbScore::fast}) {
    const Copied found = detect(device(), {.levels = 1, .score = score}, image);
    ASSERT_EQ(found.keypoints.size(), 500U);
    // A row has 73 corners inside the border.
    for (int index = 0; index < 500; ++index) {
      const int row = index / 73;
      ASSERT_EQ(found.keypoints[index].x, 32 + index % 73 * 8);
      ASSERT_EQ(found.keypoints[index].y, 32 + row * 8);
    }
  }
}

TEST_P(OrbPitfalls, TheLongestSideWorks) {
  const Grey image = noise(32767, 12);
  const OrbOptions options{.max_features = 50, .levels = 2, .edge = 4, .patch_size = 5};
  const Copied found = detect(device(), options, image);
  const Copied expected = reference_orb(options, image);
  ASSERT_EQ(found.keypoints.size(), 50U);
  for (int index = 0; index < 50; ++index) {
    EXPECT_EQ(found.keypoints[index].x, expected.keypoints[index].x);
  }
}

TEST_P(OrbPitfalls, ObjectsOnFourThreadsEqualTheSerialResults) {
  const Grey image = rectangles(200, 160);
  const auto run = [&](int index) {
    return detect(device(), {.max_features = 50 + index, .wta_k = 2 + index % 3}, image);
  };
  std::array<Copied, 4> results;
  {
    std::array<std::jthread, 4> threads;
    for (int index = 0; index < 4; ++index) {
      threads[index] = std::jthread([&, index] { results[index] = run(index); });
    }
  }
  for (int index = 0; index < 4; ++index) EXPECT_TRUE(results[index] == run(index));
}

TEST_P(OrbPitfalls, ShortLivedObjectsLeakNothing) {
  const Grey black(80, 80);
  expect_lives_leave_nothing(
      device(), [&] { ASSERT_TRUE(detect(device(), {.levels = 2}, black).keypoints.empty()); });
}

TEST_P(OrbPitfalls, BadOptionsAreNamed) {
  const std::vector<std::pair<OrbOptions, std::string>> cases{
      {{.max_features = 0}, "max_features is 0"},
      {{.scale_factor = 1}, "scale_factor is 1"},
      {{.scale_factor = std::nanf("")}, "scale_factor is nan"},
      {{.levels = 33}, "levels is 33"},
      {{.edge = -1}, "edge is -1"},
      {{.first_level = 8}, "first_level is 8"},
      {{.wta_k = 5}, "wta_k is 5"},
      {{.patch_size = 1}, "patch_size is 1"},
      {{.fast_threshold = 256}, "fast_threshold is 256"}};
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { return Orb(device(), bad.first); },
                ThrowsMessage<InvalidArgument>(HasSubstr(bad.second)));
  }
  EXPECT_THROW(Orb(device(), {.max_features = 1 << 21}), LimitExceeded);
}

TEST_P(OrbPitfalls, BadImagesAreNamedAndLeaveTheObjectWorking) {
  using View = ImageView<std::uint8_t>;
  const Grey image = noise(100, 80);
  const std::uint8_t* pixels = image.data();
  Orb orb(device());
  const auto detecting = [&](View view, View mask = {}) {
    return [&orb, view, mask] { orb.detect(view, mask); };
  };
  const auto is_refused = [](const char* words) {
    return ThrowsMessage<InvalidArgument>(HasSubstr(words));
  };
  EXPECT_THAT(detecting({}), is_refused("the image is empty"));
  EXPECT_THAT(detecting({pixels, 100, 80, 99}), is_refused("stride is 99"));
  EXPECT_THAT(detecting({pixels, 100, 80, 0, Memory::cuda}), is_refused("CUDA memory"));
  EXPECT_THAT(detecting(image.view(), {pixels, 80, 100}), is_refused("the mask is 80x100"));
  EXPECT_THAT(detecting(image.view(), {nullptr, 100, 80}), is_refused("the mask is empty"));
  EXPECT_THAT(detecting({pixels, 32768, 1}), ThrowsMessage<LimitExceeded>(HasSubstr("32768x1")));
  EXPECT_THROW(detecting({pixels, 20000, 20000})(), LimitExceeded);
  EXPECT_THROW(Orb(device(), {.scale_factor = 4, .first_level = 7}).detect(image.view()),
               LimitExceeded);
  EXPECT_THROW(orb.detect_batch(std::vector(2, image.view()), std::vector(1, image.view())),
               InvalidArgument);
  EXPECT_TRUE(Copied(orb.detect(image.view())) == detect(device(), {}, image));
}

}  // namespace
}  // namespace saccade::test
