#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <bit>
#include <utility>

#include "features/orb/gpu_orb.hpp"
#include "features/orb/reference.hpp"
#include "runtime/device_context.hpp"
#include "support/backends.hpp"

namespace saccade::test {
namespace {

using testing::ElementsAre;

using Orbs = BackendTest;
SACCADE_TEST_ON_ALL(Orbs);

Device one_thread() { return Device({.backend = Backend::cpu, .threads = 1}); }

const std::vector<OrbOptions> kOpenCvOptions{
    {.max_features = 200},
    {.max_features = 7},
    {.max_features = 150, .wta_k = 3, .score = OrbScore::fast},
    {.max_features = 150, .scale_factor = 2, .levels = 3, .wta_k = 4, .fast_threshold = 7},
    {.max_features = 100, .scale_factor = 3.1F, .levels = 6, .edge = 0, .patch_size = 32},
    {.max_features = 100, .levels = 4, .edge = 5, .first_level = 2, .patch_size = 21},
    {.max_features = 100, .levels = 1, .edge = 40, .patch_size = 47, .fast_threshold = 0},
    {.max_features = 30, .levels = 2, .edge = 12, .wta_k = 4, .patch_size = 2},
    {.max_features = 30, .levels = 2, .patch_size = 101},
};

Grey mask_with_hole(int width, int height) {
  Grey mask(width, height, 1);
  paint(mask, width / 3, height / 3, width / 4, height / 4, 0);
  return mask;
}

void expect_like(const Copied& found, const Copied& expected) {
  ASSERT_EQ(found.keypoints.size(), expected.keypoints.size());
  ASSERT_FALSE(found.keypoints.empty());
  double wrong_bits = 0;
  for (std::size_t row = 0; row < found.keypoints.size(); ++row) {
    const Keypoint& ours = found.keypoints[row];
    const Keypoint& plain = expected.keypoints[row];
    ASSERT_EQ(std::tie(ours.x, ours.y, ours.size, ours.octave, ours.sign),
              std::tie(plain.x, plain.y, plain.size, plain.octave, plain.sign));
    EXPECT_FLOAT_EQ(ours.response, plain.response);
    EXPECT_NEAR(ours.angle, plain.angle, 0.01);
    for (int byte = 0; byte < 32; ++byte) {
      wrong_bits +=
          std::popcount<unsigned>(found.descriptors[row][byte] ^ expected.descriptors[row][byte]);
    }
  }
  EXPECT_LT(wrong_bits / found.keypoints.size(), 0.3);
}

TEST_P(Orbs, EqualThePlainReference) {
  const Grey image = rectangles(251, 187);
  for (std::size_t index = 0; index < kOpenCvOptions.size(); ++index) {
    SCOPED_TRACE(index);
    const OrbOptions& options = kOpenCvOptions[index];
    const Grey mask = index % 3 == 2 ? mask_with_hole(251, 187) : Grey();
    expect_like(detect(device(), options, image, mask), reference_orb(options, image, mask));
  }
}

/// Every option, with and without `spread` and `subpixel`, on images with few corners and with very
/// many.
std::vector<Copied> detect_every_way(const Device& device) {
  static const std::array images{rectangles(333, 251), noise(190, 161)};
  std::vector<Copied> results;
  for (OrbOptions options : kOpenCvOptions) {
    for (const bool ours : {false, true}) {
      options.spread = options.subpixel = ours;
      Orb orb(device, options);
      results.emplace_back(orb.detect(images[0].view(), mask_with_hole(333, 251).view()));
      results.emplace_back(orb.detect(images[1].view()));
    }
  }
  return results;
}

TEST_P(Orbs, GiveTheSameBitsAsOneCpuThread) {
  const std::vector<Copied> found = detect_every_way(device());
  const std::vector<Copied> expected = detect_every_way(one_thread());
  for (std::size_t index = 0; index < found.size(); ++index) {
    EXPECT_FALSE(found[index].keypoints.empty()) << index;
    EXPECT_TRUE(found[index] == expected[index]) << index;
  }
}

TEST(CpuOrbs, GiveTheSameBitsWithEveryInstructionSet) {
  const std::vector<Copied> expected = detect_every_way(one_thread());
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_TRUE(detect_every_way(one_thread()) == expected) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(OrbPatterns, BeginAsOpenCvsDo) {
  const auto first_points = [](const OrbOptions& options) {
    const detail::OrbPattern pattern = detail::make_orb_pattern(options);
    return std::array{pattern.x[0],  pattern.y[0],  pattern.x[32],
                      pattern.y[32], pattern.x[64], pattern.y[64]};
  };
  EXPECT_THAT(first_points({}), ElementsAre(8, -3, 9, 5, 4, 2));
  EXPECT_THAT(first_points({.patch_size = 21}), ElementsAre(0, -7, 8, -5, -10, -5));
  EXPECT_THAT(first_points({.wta_k = 3}), ElementsAre(7, 1, -9, -6, 7, -13));
  const detail::OrbPattern learned = detail::make_orb_pattern({});
  EXPECT_THAT(std::vector(learned.disc, learned.disc + 16),
              ElementsAre(15, 15, 15, 15, 14, 14, 14, 13, 13, 12, 11, 10, 9, 8, 6, 3));
}

TEST(OrbPatterns, HaveADiscThatIsItsOwnTranspose) {
  for (int radius = 1; radius < 128; ++radius) {
    const detail::OrbPattern pattern = detail::make_orb_pattern({.patch_size = 2 * radius});
    for (int y = 0; y <= radius; ++y) {
      for (int x = 0; x <= radius; ++x) {
        ASSERT_EQ(x <= pattern.disc[y], y <= pattern.disc[x]) << radius << " " << x << " " << y;
      }
    }
  }
}

TEST_P(Orbs, GiveEachImageOfABatchWhatItWouldGetAlone) {
  const std::array images{rectangles(120, 97), noise(120, 97), Grey(1, 1), rectangles(83, 140)};
  const Grey mask = mask_with_hole(120, 97);
  std::vector<ImageView<std::uint8_t>> views;
  std::vector<ImageView<std::uint8_t>> masks;
  // The batch is larger than a GPU takes in one run.
  for (int index = 0; index < 135; ++index) {
    views.push_back(images[index % 4].view());
    masks.push_back(index % 8 == 1 ? mask.view() : ImageView<std::uint8_t>{});
  }
  const OrbOptions options{.max_features = 21, .levels = 3, .edge = 22, .spread = true};
  const std::vector<Features> batch = Orb(device(), options).detect_batch(views, masks);
  ASSERT_EQ(batch.size(), views.size());
  Orb alone(one_thread(), options);
  for (std::size_t index = 0; index < views.size(); ++index) {
    EXPECT_TRUE(Copied(batch[index]) == Copied(alone.detect(views[index], masks[index]))) << index;
  }
  EXPECT_EQ(batch[0].size(), 21);
  EXPECT_TRUE(Orb(device()).detect_batch({}).empty());
}

TEST_P(Orbs, ReadCroppedViewsInPinnedMemory) {
  const Grey whole = rectangles(200, 150);
  Grey cropped(131, 120);
  for (int y = 0; y < 120; ++y) std::copy_n(&whole(69, 30 + y), 131, &cropped(0, y));
  const auto pinned =
      std::static_pointer_cast<std::uint8_t>(device().allocate_pinned(whole.size()));
  std::ranges::copy(whole, pinned.get());
  const Copied expected = detect(device(), {}, cropped);
  EXPECT_FALSE(expected.keypoints.empty());
  for (const std::uint8_t* pixels : {whole.data(), &std::as_const(*pinned)}) {
    EXPECT_TRUE(Copied(Orb(device()).detect({pixels + 30 * 200 + 69, 131, 120, 200})) == expected);
  }
}

TEST_P(Orbs, DescribeTheirOwnKeypointsAsBefore) {
  const Grey image = rectangles(251, 187);
  for (const OrbOptions options : {OrbOptions{}, {.edge = 4, .wta_k = 3, .subpixel = true}}) {
    Orb orb(device(), options);
    const Features found = orb.detect(image.view());
    const Features described = orb.describe(image.view(), found.keypoints());
    EXPECT_GT(found.size(), 100);
    EXPECT_TRUE(Copied(described) == Copied(found));
    EXPECT_TRUE(described.undescribed().empty());
    EXPECT_EQ(described.descriptors().metric,
              options.wta_k == 2 ? Metric::hamming : Metric::hamming2);
    EXPECT_TRUE(orb.describe(image.view(), {}).empty());
  }
}

TEST_P(Orbs, SpreadKeypointsIntoTheFainterHalf) {
  Grey image = noise(320, 240);
  for (int y = 0; y < 240; ++y) {
    for (int x = 160; x < 320; ++x) image(x, y) = 96 + image(x, y) / 4;
  }
  const auto on_the_right = [&](bool spread) {
    const Copied found =
        detect(device(), {.max_features = 200, .levels = 1, .spread = spread}, image);
    EXPECT_EQ(found.keypoints.size(), 200U);
    return std::ranges::count_if(found.keypoints, [](const Keypoint& k) { return k.x > 164; });
  };
  EXPECT_EQ(on_the_right(false), 0);
  EXPECT_GT(on_the_right(true), 40);
}

TEST_P(Orbs, FollowAShiftOfHalfAPixelMoreCloselyWithSubpixel) {
  const auto median_error = [&](bool subpixel) {
    const OrbOptions options{.levels = 1, .subpixel = subpixel};
    const Copied moved = detect(device(), options, rectangles(320, 240, 0.5));
    std::vector<float> errors;
    for (const Keypoint& from : detect(device(), options, rectangles(320, 240)).keypoints) {
      for (const Keypoint& to : moved.keypoints) {
        const float error = std::hypot(to.x - from.x - 0.5F, to.y - from.y - 0.5F);
        if (error < 1.5F) errors.push_back(error);
      }
    }
    EXPECT_GT(errors.size(), 100U);
    std::ranges::sort(errors);
    return errors.at(errors.size() / 2);
  };
  EXPECT_GT(median_error(false), 0.7F);
  EXPECT_LT(median_error(true), 0.35F);
}

// Any shift between the levels would count twice here. OpenCV's comes to 3 px on the last.
TEST_P(Orbs, RotateWithTheImageOnEveryLevelWithSubpixel) {
  Grey image = rectangles(400, 300);
  const OrbOptions options{.max_features = 100, .subpixel = true};
  const std::vector<Keypoint> upright = detect(device(), options, image).keypoints;
  std::ranges::reverse(image);
  const std::vector<Keypoint> turned = detect(device(), options, image).keypoints;
  ASSERT_EQ(upright.size(), 100U);
  ASSERT_EQ(turned.size(), 100U);
  for (int row = 0; row < 100; ++row) {
    EXPECT_NEAR(upright[row].x + turned[row].x, 399, 0.001) << upright[row].octave;
    EXPECT_NEAR(upright[row].y + turned[row].y, 299, 0.001) << upright[row].octave;
  }
}

using GpuOrbs = BackendTest;
SACCADE_TEST_ON_GPUS(GpuOrbs);

TEST_P(GpuOrbs, AllocateNothingAndWaitOnceInTheSteadyState) {
  const Grey image = rectangles(160, 120);
  Orb orb(device());
  for (int run = 0; run < 2; ++run) orb.detect(image.view());
  const detail::GpuCounters& counters = detail::DeviceContext::of(device())->gpu()->counters();
  const long allocations = counters.allocations;
  const long waits = counters.waits;
  EXPECT_FALSE(orb.detect(image.view()).empty());
  EXPECT_EQ(counters.allocations, allocations);
  EXPECT_EQ(counters.waits, waits + 1);
}

using CudaOrbs = BackendTest;
SACCADE_TEST_ON(CudaOrbs, Backend::cuda);

TEST_P(CudaOrbs, ReadImagesInDeviceMemory) {
  const Grey image = rectangles(160, 120);
  detail::Buffer<std::uint8_t> resident(detail::Stream(detail::DeviceContext::of(device())->gpu()));
  resident.write({image.data(), image.size()});
  const auto* pixels = static_cast<const std::uint8_t*>(resident.storage()->memory.get());
  Orb orb(device());
  EXPECT_TRUE(Copied(orb.detect({pixels, 150, 120, 160, Memory::cuda})) ==
              Copied(orb.detect({image.data(), 150, 120, 160})));
}

using TinyOrbs = BackendTest;
SACCADE_TEST_ON_GPUS(TinyOrbs);

// Two groups also make every kernel loop over its work.
TEST_P(TinyOrbs, RunInACallersPlanWithTwoGroups) {
  const OrbOptions options{
      .max_features = 20, .levels = 2, .edge = 0, .spread = true, .subpixel = true};
  const Grey image = noise(70, 56);
  const Grey mask = mask_with_hole(70, 56);
  Orb on_cpu(one_thread(), options);
  const Copied expected(on_cpu.detect(image.view(), mask.view()));

  const detail::Stream stream(detail::DeviceContext::of(device())->gpu());
  std::vector<std::uint8_t> bytes(image.begin(), image.end());
  bytes.insert(bytes.end(), mask.begin(), mask.end());
  detail::Buffer<std::uint8_t> input(stream);
  input.write(bytes);
  detail::GpuOrb orb(stream, options, 2);
  orb.prepare(std::array{detail::OrbImage{70, 56, 0, 70 * 56}});
  std::vector<detail::OrbPatchPose> poses;
  poses.reserve(expected.keypoints.size());
  for (const Keypoint& keypoint : expected.keypoints)
    poses.push_back(orb.layout().patch_pose_of(keypoint));
  detail::Buffer<detail::OrbPatchPose> pose_buffer(stream);
  pose_buffer.write(poses);
  const detail::Buffer<detail::uint> described(stream, 20 * detail::kOrbWords);
  detail::Plan plan(stream);
  orb.record_pyramid(plan, input);
  orb.record_detect(plan);
  orb.record_describe(plan, pose_buffer, orb.counts(), described);
  plan.run();

  ASSERT_THAT(orb.counts().read(1), ElementsAre(20));
  std::vector<Keypoint> keypoints(20);
  orb.keypoints().read_into(std::span(keypoints));
  EXPECT_EQ(keypoints, expected.keypoints);
  const std::vector<detail::uint> words = described.read(described.size());
  EXPECT_EQ(orb.descriptors().read(words.size()), words);
  EXPECT_EQ(std::memcmp(words.data(), expected.descriptors.data(), 20 * sizeof(Descriptor)), 0);
}

}  // namespace
}  // namespace saccade::test
