// SURF against OpenCV's own results and against its definition, on every back end.
#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "features/surf/reference.hpp"
#include "runtime/device_context.hpp"
#include "saccade/io.hpp"
#include "support/backends.hpp"
#include "support/real_data.hpp"

namespace saccade::test {
namespace {

using View = ImageView<std::uint8_t>;

Blobs read_blobs(const std::filesystem::path& path) {
  Blobs blobs;
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);
  while (std::getline(file, line)) {
    std::ranges::replace(line, ',', ' ');
    std::istringstream cells(line);
    auto& [x, y, size, angle, response, octave, sign] = blobs.keypoints.emplace_back();
    cells >> x >> y >> size >> angle >> response >> octave >> sign;
    blobs.descriptors.emplace_back(std::istream_iterator<float>(cells),
                                   std::istream_iterator<float>());
  }
  return blobs;
}

/// Rectangles at two scales, so that every octave has blobs.
Grey multiscale_rectangles(int width, int height) {
  const Grey coarse = rectangles(width / 5 + 1, height / 5 + 1);
  Grey image = rectangles(width, height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) image(x, y) = (image(x, y) + coarse(x / 5, y / 5)) / 2;
  }
  return image;
}

using SurfTest = BackendTest;
SACCADE_TEST_ON_ALL(SurfTest);

TEST_P(SurfTest, IsInterchangeableWithOpenCv) {
  const std::filesystem::path data = real_data("");
  SACCADE_NEED_DATA(data / "surf");
  const Grey image = read_grey(data / "oxford/graf/img1.png");
  const std::vector<std::pair<std::string, SurfOptions>> cases{
      {"graf1_64", {}},
      {"graf1_128_strong", {.hessian_threshold = 2000, .extended = true}},
      {"graf1_64_upright_strong", {.hessian_threshold = 2000, .upright = true}}};
  for (const auto& [name, options] : cases) {
    const testing::AssertionResult agreement = are_interchangeable(
        find_blobs(device(), options, image), read_blobs(data / "surf" / (name + ".csv")));
    EXPECT_TRUE(agreement) << name;
    RecordProperty(name, agreement.message());
  }
}

TEST_P(SurfTest, FollowsTheDefinitionWithEveryOption) {
  const Grey image = multiscale_rectangles(333, 290);
  for (const SurfOptions& options :
       {SurfOptions{}, SurfOptions{.hessian_threshold = 0, .octaves = 7, .layers = 1},
        SurfOptions{.octaves = 2, .layers = 8, .extended = true},
        SurfOptions{.layers = 2, .extended = true, .upright = true}}) {
    const Blobs found = find_blobs(device(), options, image);
    EXPECT_GT(found.keypoints.size(), 200U);
    EXPECT_TRUE(are_interchangeable(found, reference_blobs(options, image))) << options.layers;
    EXPECT_TRUE(std::ranges::is_sorted(found.keypoints, std::greater(), &Keypoint::response));
  }
}

TEST_P(SurfTest, AMaskMustAllowHalfOfTheFilter) {
  const Grey image = multiscale_rectangles(251, 187);
  Grey mask = noise(251, 187, 0, 1);
  paint(mask, 0, 0, 130, 100, 200);
  paint(mask, 60, 40, 15, 90, 0);
  EXPECT_TRUE(
      are_interchangeable(find_blobs(device(), {}, image, mask), reference_blobs({}, image, mask)));
}

// Each is tested alone, so that no median hides it. Some windows are enlarged, and some cross the
// border.
TEST_P(SurfTest, DescribesGivenKeypointsOfAnySize) {
  const Grey image = multiscale_rectangles(520, 500);
  for (const bool upright : {false, true}) {
    Surf surf(device(), {.upright = upright});
    for (const float size :
         {2.0F, 7.0F, 7.5F, 15.0F, 30.0F, 34.7F, 60.0F, 100.0F, 300.0F, 800.0F}) {
      for (const float x : {0.3F, 260.6F}) {
        const std::vector<Keypoint> given{{.x = x, .y = 251.2F, .size = size}};
        EXPECT_TRUE(are_interchangeable(Blobs(surf.describe(image.view(), given)),
                                        reference_description({.upright = upright}, image, given)))
            << size << " at " << x << (upright ? ", upright" : "");
      }
    }
  }
}

TEST_P(SurfTest, ABatchEqualsItsImagesOneByOne) {
  const std::array images{multiscale_rectangles(200, 160), noise(5, 5), noise(131, 77),
                          multiscale_rectangles(200, 160)};
  const Grey mask = noise(131, 77, 0, 9);
  std::vector<View> views;
  std::vector<View> masks;
  // The batch is larger than a GPU takes in one run.
  for (int index = 0; index < 131; ++index) {
    const int which = index < 4 || index > 126 ? index % 4 : 1;
    views.push_back(images[which].view());
    masks.push_back(which == 2 ? mask.view() : View());
  }
  for (const int most : {0, 30}) {
    Surf surf(device(), {.max_features = most});
    const std::vector<Features> batch = surf.detect_batch(views, masks);
    ASSERT_EQ(batch.size(), views.size());
    EXPECT_GE(batch.back().size(), 30);
    for (std::size_t index = 0; index < views.size(); ++index) {
      EXPECT_TRUE(Blobs(batch[index]) == Blobs(surf.detect(views[index], masks[index]))) << index;
    }
    EXPECT_TRUE(surf.detect_batch({}).empty());
  }
}

TEST_P(SurfTest, ACroppedViewEqualsItsCopy) {
  const Grey image = multiscale_rectangles(200, 160);
  Grey copy(151, 120);
  for (int y = 0; y < 120; ++y) std::copy_n(&image(7, y + 9), 151, &copy(0, y));
  const Blobs found(Surf(device()).detect(View{&image(7, 9), 151, 120, 200}));
  EXPECT_FALSE(found.keypoints.empty());
  EXPECT_TRUE(found == find_blobs(device(), {}, copy));
}

using SurfOnGpus = BackendTest;
SACCADE_TEST_ON_GPUS(SurfOnGpus);

TEST_P(SurfOnGpus, AgreeWithTheCpu) {
  const Grey image = multiscale_rectangles(640, 480);
  EXPECT_TRUE(are_interchangeable(find_blobs(device(), {}, image),
                                  find_blobs(Device({.backend = Backend::cpu}), {}, image)));
}

TEST_P(SurfOnGpus, AllocateNothingAndWaitOnceInTheSteadyState) {
  const Grey image = multiscale_rectangles(200, 160);
  Surf surf(device());
  for (int run = 0; run < 3; ++run) surf.detect(image.view());
  const detail::GpuCounters& counters = detail::DeviceContext::of(device())->gpu()->counters();
  const long allocations = counters.allocations;
  const long waits = counters.waits;
  EXPECT_FALSE(surf.detect(image.view()).empty());
  EXPECT_EQ(counters.allocations, allocations);
  EXPECT_EQ(counters.waits, waits + 1);
}

TEST(SurfOnTheCpu, GivesTheSameBitsOnAnyNumberOfThreads) {
  const Grey image = multiscale_rectangles(333, 290);
  EXPECT_TRUE(find_blobs(Device({.backend = Backend::cpu, .threads = 1}), {}, image) ==
              find_blobs(Device({.backend = Backend::cpu}), {}, image));
}

TEST(SurfOnTheCpu, AgreesWithItselfOnEveryInstructionSet) {
  const Grey image = multiscale_rectangles(251, 187);
  const Device device({.backend = Backend::cpu});
  const Blobs expected = find_blobs(device, {}, image);
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_TRUE(are_interchangeable(find_blobs(device, {}, image), expected))
        << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

using TinySurf = BackendTest;
SACCADE_TEST_ON_ALL(TinySurf);

TEST_P(TinySurf, DetectsAndDescribes) {
  const Grey image = noise(45, 36);
  const Grey mask(45, 36, 1);
  const SurfOptions options{.layers = 1};
  EXPECT_TRUE(are_interchangeable(find_blobs(device(), options, image, mask),
                                  reference_blobs(options, image)));
  const SurfOptions upright{.extended = true, .upright = true};
  const std::vector<Keypoint> given{{.x = 44, .y = 35, .size = 36}, {.x = 9, .y = 9, .size = 3}};
  EXPECT_TRUE(are_interchangeable(Blobs(Surf(device(), upright).describe(image.view(), given)),
                                  reference_description(upright, image, given)));
}

}  // namespace
}  // namespace saccade::test
