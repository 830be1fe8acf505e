#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "saccade/stereo.hpp"
#include "saccade/volume.hpp"
#include "scene/stereo.hpp"
#include "support/backends.hpp"

namespace saccade::test {
namespace {

using Grey = Image<std::uint8_t>;
using scene::StereoImages;
using testing::HasSubstr;
using testing::ThrowsMessage;

const StereoRig kRig = scene::rig_of(scene::default_camera(320, 240), 0.2);

const StereoImages& room() {
  static const StereoImages images =
      scene::render_stereo(scene::furnished_room(), kRig, scene::hand_held_pose(0), 0);
  return images;
}

/// Random dots: a square with a disparity of `near` before a plane with one of 3.
StereoImages dots(int width, int height, int near) {
  std::mt19937 random(width);
  StereoImages images{{width, height}, {width, height}};
  for (Grey* image : {&images.left, &images.right}) std::ranges::generate(*image, std::ref(random));
  for (const bool is_near : {false, true}) {
    for (int y = 0; y < height; ++y) {
      for (int x = is_near ? near : 3; x < width; ++x) {
        if (is_near == (2 * x > width && 4 * y > height && 4 * y < 3 * height))
          images.right(x - (is_near ? near : 3), y) = images.left(x, y);
      }
    }
  }
  return images;
}

Grey bare_wall(float noise, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  Grey image(320, 240);
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x)
      image(x, y) = static_cast<std::uint8_t>(120.0 + x / 20.0 + noise * normal(random));
  }
  return image;
}

std::span<const float> values_of(const Disparity& disparity) {
  return {disparity.pixels.data,
          static_cast<std::size_t>(disparity.pixels.width) * disparity.pixels.height};
}

void expect_same_bits(const Disparity& a, const Disparity& b) {
  EXPECT_TRUE(std::ranges::equal(values_of(a), values_of(b)));
  EXPECT_TRUE(
      std::equal(a.confidence.data, a.confidence.data + values_of(a).size(), b.confidence.data));
  EXPECT_EQ(a.valid_share, b.valid_share);
}

Disparity match(const Device& device, const StereoImages& images,
                const StereoOptions& options = {}) {
  return StereoMatcher(device, options).match(images.left.view(), images.right.view());
}

using StereoMatching = BackendTest;
SACCADE_TEST_ON_ALL(StereoMatching);

TEST_P(StereoMatching, FindsTheRoomToAFractionOfAPixel) {
  const Disparity found = match(device(), room(), {.max_disparity = 64});
  const Image<float> truth =
      scene::render_disparity(scene::furnished_room(), kRig, scene::hand_held_pose(0));
  std::vector<float> errors;
  for (std::size_t index = 0; index < truth.size(); ++index) {
    const float value = found.pixels.data[index];
    ASSERT_EQ(value == INFINITY, found.confidence.data[index] == 0);
    if (value != INFINITY) errors.push_back(std::abs(value - truth.data()[index]));
  }
  std::ranges::sort(errors);
  EXPECT_FLOAT_EQ(found.valid_share, 1.0F * errors.size() / truth.size());
  EXPECT_GT(found.valid_share, 0.8);
  EXPECT_LT(errors[errors.size() / 2], 0.12);
  EXPECT_LT(errors[errors.size() * 95 / 100], 1);
  EXPECT_EQ(found.warning, "");
}

TEST_P(StereoMatching, GivesTheSameBitsAsOneCpuThreadAtAnySizeAndRange) {
  const Device one({.backend = Backend::cpu, .threads = 1});
  for (const int range : {40, 128, 190, 300}) {
    const StereoOptions options{range, range == 190 ? 60 : 0, false, false};
    StereoMatcher matcher(device(), options);
    for (const auto& [width, height] : {std::pair(2 * range + 31, 45), {1, 1}, {7, 2}, {66, 19}}) {
      const StereoImages images = dots(width, height, range - 9);
      const Disparity found = matcher.match(images.left.view(), images.right.view());
      expect_same_bits(found, match(one, images, options));
      if (height == 45) {
        EXPECT_NEAR(found.pixels.data[22 * width + width - 20], range - 9, 0.2);
      }
    }
  }
  expect_same_bits(match(device(), room()), match(one, room()));
}

TEST(StereoMatcher, GivesTheSameBitsWithEveryInstructionSet) {
  const Device cpu({.backend = Backend::cpu});
  const Disparity best = match(cpu, room());
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    expect_same_bits(match(cpu, room()), best);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_P(StereoMatching, ReadsRowsWithPaddingAndKeepsEarlierResults) {
  const StereoImages images = dots(100, 40, 20);
  const auto crop = [](const Grey& image) {
    return ImageView<std::uint8_t>{&image(3, 1), 90, 37, 100};
  };
  StereoImages packed{{90, 37}, {90, 37}};
  for (int y = 0; y < 37; ++y) {
    std::copy_n(&images.left(3, y + 1), 90, &packed.left(0, y));
    std::copy_n(&images.right(3, y + 1), 90, &packed.right(0, y));
  }
  StereoMatcher matcher(device());
  const Disparity first = matcher.match(crop(images.left), crop(images.right));
  static_cast<void>(matcher.match(packed.left.view(), packed.left.view()));
  expect_same_bits(first, match(device(), packed));
}

TEST_P(StereoMatching, LeavesWhatIsOccludedOrTooNearAsHolesUnlessToldToFill) {
  const StereoImages images = dots(160, 80, 30);
  const int occluded = 40 * 160 + 66;
  EXPECT_EQ(match(device(), images).pixels.data[occluded], INFINITY);
  const Disparity filled = match(device(), images, {.fill_holes = true});
  EXPECT_NEAR(filled.pixels.data[occluded], 3, 1.5);
  EXPECT_EQ(filled.confidence.data[occluded], 0);
  EXPECT_EQ(std::ranges::count(values_of(filled), INFINITY), 0);
  EXPECT_EQ(match(device(), images, {.max_disparity = 20}).pixels.data[40 * 160 + 120], INFINITY);
}

TEST_P(StereoMatching, GivesABareWallNoDepthAndSaysSo) {
  for (const float noise : {0.0F, 0.5F, 3.0F}) {
    const Disparity found = match(device(), {bare_wall(noise, 1), bare_wall(noise, 2)}, {64});
    EXPECT_EQ(found.valid_share, 0);
    EXPECT_THAT(found.warning, HasSubstr("little texture"));
  }
}

TEST_P(StereoMatching, DoesNotSpreadAnObjectFarOverABareWall) {
  StereoImages images{bare_wall(0.5F, 1), bare_wall(0.5F, 2)};
  for (int y = 20; y < 100; ++y) {
    for (int x = 40; x < 120; ++x) images.left(x, y) = images.right(x - 20, y) = room().left(x, y);
  }
  const Disparity found = match(device(), images, {64});
  EXPECT_NEAR(found.pixels.data[60 * 320 + 80], 20, 0.1);
  for (int pixel = 0; pixel < 320 * 240; ++pixel) {
    const int distance = std::max(pixel % 320 - 120, pixel / 320 - 100);
    ASSERT_LE(found.confidence.data[pixel], distance > 96 ? 0 : (distance > 48 ? 32 : 255));
  }
}

TEST_P(StereoMatching, GivesDepthThatAVolumeFusesWhereItIs) {
  StereoMatcher matcher(device(), {64, 48});
  const StereoDepth depth = matcher.depth(room().left.view(), room().right.view(), kRig);
  static_cast<void>(matcher.depth(room().left.view(), room().left.view(), kRig));
  EXPECT_EQ(depth.metres.memory == Memory::cuda, GetParam() == Backend::cuda);
  TsdfVolume volume(device(), {.voxel_size = 0.02F});
  volume.integrate(DepthView(depth.metres), kRig.left, scene::hand_held_pose(0));
  EXPECT_LT(scene::mean_surface_error(scene::furnished_room(), volume.mesh(), {}), 0.012);
}

TEST_P(StereoMatching, NamesSwappedAndUnrectifiedImages) {
  EXPECT_THAT(
      [&] {
        match(device(), {room().right, room().left});
      },
      ThrowsMessage<InvalidArgument>(HasSubstr("swapped")));
  StereoRig tilted = kRig;
  tilted.right.cy += 4;
  const auto render = [&] {
    return scene::render_stereo(scene::furnished_room(), tilted, scene::hand_held_pose(0), 0);
  };
  EXPECT_THAT(
      [&] { match(device(), render()); },
      ThrowsMessage<InvalidArgument>(HasSubstr("4.0 pixels apart, so they are not rectified")));
  tilted.right.cy = kRig.right.cy + 1.3F;
  EXPECT_THAT(match(device(), render()).warning, HasSubstr("1.3 pixels apart"));
  EXPECT_THAT(match(device(), room(), {.max_disparity = 20}).warning,
              HasSubstr("raise the largest"));
}

TEST(StereoMatcher, RefusesBadInput) {
  const Device cpu({.backend = Backend::cpu});
  EXPECT_THAT(
      [&] {
        match(cpu, {{30, 20}, {31, 20}});
      },
      ThrowsMessage<InvalidArgument>(HasSubstr("30x20 and the right is 31x20")));
  EXPECT_THROW(match(cpu, {}), InvalidArgument);
  EXPECT_THROW(match(cpu, {{8193, 1}, {8193, 1}}), LimitExceeded);
  EXPECT_THROW(match(cpu, {{8000, 4000}, {8000, 4000}}, {512}), LimitExceeded);
  EXPECT_THROW(StereoMatcher(cpu, {513}), InvalidArgument);
  EXPECT_THROW(StereoMatcher(cpu, {.min_confidence = -1}), InvalidArgument);
}

using TinyStereo = BackendTest;
SACCADE_TEST_ON_ALL(TinyStereo);

TEST_P(TinyStereo, MatchesAndFills) {
  const StereoOptions options{.max_disparity = 16, .fill_holes = true, .check_images = false};
  const StereoImages images = dots(45, 19, 9);
  expect_same_bits(match(device(), images, options),
                   match(Device({.backend = Backend::cpu}), images, options));
}

}  // namespace
}  // namespace saccade::test
