// Inputs that have broken other implementations of SURF, and bad ones.
#include <gmock/gmock.h>

#include <limits>

#include "features/surf/reference.hpp"
#include "support/backends.hpp"

namespace saccade::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

using SurfPitfalls = BackendTest;
SACCADE_TEST_ON_ALL(SurfPitfalls);

TEST_P(SurfPitfalls, SmallAndBlackImagesGiveAnEmptyResultOfTheRightShape) {
  Surf surf(device(), {.hessian_threshold = 0, .extended = true});
  for (const Grey& image : {noise(1, 1), noise(64, 1), noise(1, 64), noise(8, 8), Grey(320, 240)}) {
    const Features features = surf.detect(image.view());
    EXPECT_TRUE(features.keypoints().empty());
    EXPECT_EQ(features.descriptors().count, 0);
    EXPECT_EQ(features.descriptors().length, 128);
    EXPECT_EQ(features.descriptors().metric, Metric::l2);
  }
}

TEST_P(SurfPitfalls, ASmallImageUsesTheFiltersThatFit) {
  const Grey image = noise(62, 62);
  const SurfOptions options{.hessian_threshold = 0};
  EXPECT_TRUE(
      are_interchangeable(find_blobs(device(), options, image), reference_blobs(options, image)));
}

TEST_P(SurfPitfalls, SizeChangesAffectNeitherLaterNorEarlierResults) {
  const std::array images{rectangles(640, 480), noise(333, 251), rectangles(640, 480)};
  const SurfOptions options{.hessian_threshold = 300, .octaves = 2};
  std::vector<Features> results;
  {
    Surf surf(device(), options);
    for (const Grey& image : images) results.push_back(surf.detect(image.view()));
  }
  for (std::size_t index = 0; index < images.size(); ++index) {
    EXPECT_GT(results[index].size(), 400);
    EXPECT_TRUE(Blobs(results[index]) == find_blobs(device(), options, images[index])) << index;
  }
}

TEST_P(SurfPitfalls, NoiseGivesTheSameBytesInTheSameOrderEveryTime) {
  const Grey image = noise(640, 480);
  Surf surf(device(), {.hessian_threshold = 500, .octaves = 2, .layers = 1});
  const Blobs first(surf.detect(image.view()));
  EXPECT_GT(first.keypoints.size(), 500U);
  for (int run = 1; run < 20; ++run) ASSERT_TRUE(Blobs(surf.detect(image.view())) == first);
}

TEST_P(SurfPitfalls, AnyNonzeroMaskValueAllowsAndNoKeypointLiesOnAZero) {
  const Grey image = rectangles(200, 160);
  const Blobs all = find_blobs(device(), {}, image);
  Grey mask(200, 160, 1);
  EXPECT_TRUE(find_blobs(device(), {}, image, mask) == all);
  // A hole of one pixel leaves nearly all of the filter allowed.
  mask(std::lrint(all.keypoints[0].x), std::lrint(all.keypoints[0].y)) = 0;
  std::vector<Keypoint> expected = all.keypoints;
  std::erase_if(expected, [&](const Keypoint& keypoint) {
    return mask(std::lrint(keypoint.x), std::lrint(keypoint.y)) == 0;
  });
  EXPECT_EQ(find_blobs(device(), {}, image, mask).keypoints, expected);
}

TEST_P(SurfPitfalls, TheStrongestAreKeptAndNotTheFirstFound) {
  Grey image = noise(400, 400);
  std::transform(image.begin(), image.begin() + 400 * 200, image.begin(),
                 [](int value) { return 96 + value / 4; });
  const Blobs kept = find_blobs(device(), {.hessian_threshold = 1, .max_features = 500}, image);
  for (const Keypoint& keypoint : kept.keypoints) ASSERT_GT(keypoint.y, 190);
  Blobs all = find_blobs(device(), {.hessian_threshold = 1}, image);
  ASSERT_GT(all.keypoints.size(), 1500U);
  all.keypoints.resize(500);
  all.descriptors.resize(500);
  EXPECT_TRUE(kept == all);
}

TEST_P(SurfPitfalls, GivenKeypointsKeepTheirOrderAndTheUndescribedAreListed) {
  const Grey image = rectangles(251, 187);
  Surf surf(device());
  const Blobs found(surf.detect(image.view()));
  const std::size_t coarse =
      std::ranges::max_element(found.keypoints, {}, &Keypoint::octave) - found.keypoints.begin();
  const std::size_t fine =
      std::ranges::min_element(found.keypoints, {}, &Keypoint::octave) - found.keypoints.begin();
  ASSERT_GT(found.keypoints[coarse].octave, found.keypoints[fine].octave);
  const std::vector<Keypoint> expected{
      found.keypoints[coarse],
      {.x = 0, .y = 25, .size = 340},
      found.keypoints[fine],
      {.x = 90, .y = 90, .size = 400},
      {.x = 90, .y = 90, .size = 0},
      {.x = -3, .y = 90, .size = 20},
      {.x = 1e30F, .y = 90, .size = 20},
      {.x = 90, .y = 90, .size = std::numeric_limits<float>::infinity()}};
  std::vector<Keypoint> given = expected;
  given[0].angle = given[2].angle = -1;
  const Features features = surf.describe(image.view(), given);
  const Blobs described(features);
  EXPECT_EQ(described.keypoints, expected);
  EXPECT_THAT(std::vector(features.undescribed().begin(), features.undescribed().end()),
              ElementsAre(1, 3, 4, 5, 6, 7));
  EXPECT_EQ(described.descriptors[0], found.descriptors[coarse]);
  EXPECT_EQ(described.descriptors[1], std::vector<float>(64));
  EXPECT_EQ(described.descriptors[2], found.descriptors[fine]);
  const std::array not_a_number{Keypoint{.x = std::nanf(""), .y = 90, .size = 20}};
  EXPECT_EQ(surf.describe(image.view(), not_a_number).undescribed().size(), 1U);
  EXPECT_TRUE(surf.describe(image.view(), {}).empty());
}

TEST_P(SurfPitfalls, AFlatPatchGivesZeros) {
  const std::array given{Keypoint{.x = 30, .y = 30, .size = 20}};
  const Blobs described(Surf(device()).describe(Grey(60, 60, 255).view(), given));
  EXPECT_EQ(described.keypoints[0].angle, 0);
  EXPECT_EQ(described.descriptors[0], std::vector<float>(64));
}

TEST_P(SurfPitfalls, SixteenBitImagesGiveTheFeaturesOfTheirEightBitRendering) {
  const Grey image = rectangles(161, 120);
  Surf surf(device());
  const Blobs expected(surf.detect(image.view()));
  EXPECT_FALSE(expected.keypoints.empty());
  Image<std::uint16_t> wide(161, 120);
  std::ranges::transform(image, wide.begin(), [](int value) { return value * 4095 / 255; });
  EXPECT_TRUE(Blobs(surf.detect(wide.view())) == expected);
  EXPECT_TRUE(Blobs(surf.describe(wide.view(), expected.keypoints)) == expected);
}

// The picture lies where the sums have passed 2^32 twice.
TEST_P(SurfPitfalls, ABrightFiftyMegapixelImageGivesTheAnswersOfItsCorner) {
  constexpr int kCorner = 400;
  constexpr int kLeft = 7856;
  constexpr int kTop = 5984;
  const Grey picture = rectangles(200, 200);
  Grey corner(kCorner, kCorner, 255);
  Grey whole(kLeft + kCorner, kTop + kCorner, 255);
  for (int y = 0; y < 200; ++y) {
    std::copy_n(&picture(0, y), 200, &corner(100, 100 + y));
    std::copy_n(&picture(0, y), 200, &whole(kLeft + 100, kTop + 100 + y));
  }
  const SurfOptions options{.octaves = 2, .layers = 1};
  std::vector<Keypoint> expected = reference_blobs(options, corner).keypoints;
  for (Keypoint& keypoint : expected) {
    keypoint.x += kLeft;
    keypoint.y += kTop;
  }
  // They are described in place, because floats this large round a wavelet's position differently.
  EXPECT_TRUE(are_interchangeable(find_blobs(device(), options, whole),
                                  reference_description(options, whole, expected)));
}

// The blobs are also denser than the first buffers allow, and many have equal responses.
TEST_P(SurfPitfalls, MoreThan65535KeypointsComeBackWhole) {
  constexpr int kPeriod = 84;
  Grey tile = noise(kPeriod, kPeriod, 100, 110);
  for (int dot = 0; dot < 36; ++dot) {
    paint(tile, dot % 6 * 14, dot / 6 * 14, 7, 7, 0);
    paint(tile, dot % 6 * 14 + 7, dot / 6 * 14 + 7, 7, 7, 0);
  }
  const auto tiled = [&](int across, int down) {
    Grey image(across * kPeriod, down * kPeriod);
    for (int y = 0; y < image.height(); ++y) {
      for (int x = 0; x < image.width(); ++x) image(x, y) = tile(x % kPeriod, y % kPeriod);
    }
    return image;
  };
  const SurfOptions options{.octaves = 1, .layers = 1, .upright = true};
  const auto count = [&](int across, int down) {
    return reference_blobs(options, tiled(across, down)).keypoints.size();
  };
  constexpr std::size_t kMore = 22;
  const std::size_t expected = count(1, 1) * (kMore - 1) * (kMore - 1) +
                               count(2, 2) * kMore * kMore -
                               (count(2, 1) + count(1, 2)) * kMore * (kMore - 1);
  const Blobs found = find_blobs(device(), options, tiled(kMore + 1, kMore + 1));
  EXPECT_GT(expected, 65535U);
  ASSERT_EQ(found.keypoints.size(), expected);
  const auto order = [](const Keypoint& keypoint) {
    return std::array{-keypoint.response, -keypoint.size, -keypoint.y, keypoint.x};
  };
  EXPECT_EQ(std::ranges::adjacent_find(found.keypoints, std::greater_equal(), order),
            found.keypoints.end());
  const std::vector<Keypoint> last(found.keypoints.end() - 100, found.keypoints.end());
  Blobs tail;
  tail.keypoints = last;
  tail.descriptors.assign(found.descriptors.end() - 100, found.descriptors.end());
  EXPECT_TRUE(
      are_interchangeable(tail, reference_description(options, tiled(kMore + 1, kMore + 1), last)));
}

TEST_P(SurfPitfalls, BadOptionsAndImagesAreRefusedByName) {
  const auto is_refused = [](const char* words) {
    return ThrowsMessage<InvalidArgument>(HasSubstr(words));
  };
  const auto making = [&](SurfOptions options) {
    return [this, options] { const Surf surf(device(), options); };
  };
  EXPECT_THAT(making({.hessian_threshold = -1}), is_refused("hessian_threshold is -1"));
  EXPECT_THAT(making({.hessian_threshold = std::nanf("")}), is_refused("hessian_threshold"));
  EXPECT_THAT(making({.octaves = 0}), is_refused("octaves is 0"));
  EXPECT_THAT(making({.layers = 9}), is_refused("layers is 9"));
  EXPECT_THAT(making({.max_features = -1}), is_refused("max_features is -1"));

  const Grey image = noise(100, 80);
  Surf surf(device());
  EXPECT_THAT([&] { surf.detect(Grey().view()); }, is_refused("the image is empty"));
  EXPECT_THAT([&] { surf.detect(image.view(), Grey(80, 100).view()); },
              is_refused("the mask is 80x100"));
  EXPECT_THROW(surf.detect(ImageView<std::uint8_t>{image.data(), 20000, 20000}), LimitExceeded);
  EXPECT_TRUE(Blobs(surf.detect(image.view())) == find_blobs(device(), {}, image));
}

}  // namespace
}  // namespace saccade::test
