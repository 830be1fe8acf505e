// SIFT on every back end. tests/python/test_sift.py compares it with OpenCV's.
#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <numeric>

#include "features/orb/pictures.hpp"
#include "features/sift/engine.hpp"
#include "saccade/matching.hpp"
#include "support/backends.hpp"

namespace saccade::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Row = std::array<float, 128>;

struct Found {
  explicit Found(const Features& features)
      : keypoints(features.keypoints().begin(), features.keypoints().end()), rows(features.size()) {
    std::copy_n(static_cast<const Row*>(features.descriptors().data), features.size(),
                rows.begin());
  }
  friend bool operator==(const Found&, const Found&) = default;

  std::vector<Keypoint> keypoints;
  std::vector<Row> rows;
};

float distance(const Row& a, const Row& b) {
  return std::sqrt(std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0F, std::plus{},
                                         [](float x, float y) { return (x - y) * (x - y); }));
}

/// The share of `expected` that `found` has too, with nearly the same descriptor.
double share_found(const Found& expected, const Found& found) {
  int count = 0;
  for (std::size_t index = 0; index < expected.rows.size(); ++index) {
    const Keypoint& wanted = expected.keypoints[index];
    const auto same = std::ranges::find_if(found.keypoints, [&](const Keypoint& other) {
      return std::hypot(other.x - wanted.x, other.y - wanted.y, other.size - wanted.size) < 0.02 &&
             std::abs(other.angle - wanted.angle) < 0.5;
    });
    count += same != found.keypoints.end() &&
                     distance(expected.rows[index], found.rows[same - found.keypoints.begin()]) < 5
                 ? 1
                 : 0;
  }
  return count / static_cast<double>(expected.rows.size());
}

Grey blob(int side, double x, double y, double sigma) {
  Grey image(side, side);
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column) {
      image(column, row) = std::lrint(
          30 + 200 * std::exp(-std::pow(std::hypot(column - x, row - y) / sigma, 2) / 2));
    }
  }
  return image;
}

class Sifting : public BackendTest {
 protected:
  [[nodiscard]] Found detect(const SiftOptions& options = {}, const Grey& mask = {}) const {
    return Found(Sift(device(), options).detect(image_.view(), mask.view()));
  }

  Grey image_ = rectangles(163, 141);
};
SACCADE_TEST_ON_ALL(Sifting);

TEST_P(Sifting, PlacesABlobAtItsCentreAndScale) {
  const Grey image = blob(64, 30.3, 33.6, 4);
  for (const bool is_precise : {false, true}) {
    const Features features = Sift(device(), {.precise_upscale = is_precise}).detect(image.view());
    ASSERT_FALSE(features.empty());
    const Keypoint found = features.keypoints()[0];
    EXPECT_NEAR(found.x, is_precise ? 30.3 : 30.55, 0.06);
    EXPECT_NEAR(found.y, is_precise ? 33.6 : 33.85, 0.06);
    // The size is twice the lesser of the two sigmas, whose geometric mean is the blob's.
    EXPECT_NEAR(found.size, 2 * 4 / std::pow(2, 1.0 / 6), 0.2);
  }
}

TEST_P(Sifting, GivesDistinctKeypointsStrongestFirstWithWholeNumbers) {
  for (const bool root : {false, true}) {
    const Found found = detect({.root = root});
    ASSERT_GT(found.rows.size(), 100U);
    EXPECT_TRUE(std::ranges::is_sorted(found.keypoints, std::greater{}, &Keypoint::response));
    EXPECT_EQ(std::ranges::adjacent_find(found.keypoints), found.keypoints.end());
    for (const Row& row : found.rows) {
      EXPECT_NEAR(distance(row, {}), 512, 3);
      EXPECT_TRUE(std::ranges::all_of(row, [](float value) {
        return value == std::rint(value) && value >= 0 && value <= 255;
      }));
    }
    EXPECT_EQ(found, detect({.root = root}));
  }
}

TEST_P(Sifting, AgreesWithTheCpuWhateverItsOptions) {
  const Device cpu({.backend = Backend::cpu, .threads = 1});
  for (const SiftOptions& options : {SiftOptions{},
                                     {.layers = 1},
                                     {.layers = 8, .root = true},
                                     {.sigma = 0.9F, .upscale = false}}) {
    const Found expected(Sift(cpu, options).detect(image_.view()));
    const Found found = detect(options);
    EXPECT_GT(share_found(expected, found), 0.97) << options.layers;
    EXPECT_GT(share_found(found, expected), 0.97) << options.layers;
  }
}

TEST_P(Sifting, CapsAfterItMasks) {
  Grey mask(image_.width(), image_.height());
  paint(mask, 0, 0, 80, 141, 1);
  std::vector<Keypoint> allowed = detect().keypoints;
  std::erase_if(allowed, [](const Keypoint& keypoint) { return keypoint.x >= 79.5; });
  EXPECT_EQ(detect({}, mask).keypoints, allowed);
  allowed.resize(20);
  EXPECT_EQ(detect({.max_features = 20}, mask).keypoints, allowed);
}

TEST_P(Sifting, GivesABatchWhatItGivesEachImage) {
  const Grey other = rectangles(70, 95);
  const Grey dot(1, 1);
  Sift sift(device());
  const ImageView<std::uint8_t> padded{image_.data(), 120, 100, 163};
  const std::array views{other.view(), dot.view(), padded, image_.view()};
  const std::vector<Features> batch = sift.detect_batch(views);
  for (std::size_t index = 0; index < views.size(); ++index) {
    EXPECT_EQ(Found(batch[index]), Found(sift.detect(views[index]))) << index;
    EXPECT_EQ(batch[index].empty(), index == 1);
  }
}

TEST_P(Sifting, FindsInStripsWhatItFindsInTheWhole) {
  const Grey tall = rectangles(57, 431);
  const ImageView<std::uint8_t> view = tall.view();
  for (const int cap : {0, 30}) {
    const Found whole(Sift(device(), {.max_features = cap}).detect(view));
    detail::SiftBackend in_strips(device(), {.max_features = cap}, 150'000);
    Features features;
    in_strips.detect({&view, 1}, {}, {&features, 1});
    EXPECT_EQ(Found(features), whole);
    EXPECT_EQ(Found(in_strips.describe(view, whole.keypoints)),
              Found(Sift(device()).describe(view, whole.keypoints)));
  }
}

TEST_P(Sifting, MakesRoomForMoreKeypointsThanUsual) {
  Grey dots(96, 96);
  for (int y = 2; y < 96; y += 7) {
    for (int x = 2; x < 96; x += 7) paint(dots, x, y, 3, 3, 200 + (x * y) % 56);
  }
  const SiftOptions options{.contrast_threshold = 0.01F};
  const int expected = Sift(Device({.backend = Backend::cpu}), options).detect(dots.view()).size();
  ASSERT_GT(expected, 400);
  EXPECT_NEAR(Sift(device(), options).detect(dots.view()).size(), expected, expected / 10.0);
}

TEST_P(Sifting, ListsTheKeypointsThatItCannotDescribe) {
  const Found found = detect();
  std::vector<Keypoint> given(found.keypoints.begin(), found.keypoints.begin() + 8);
  given[1].x = -3;
  given[2].size = NAN;
  given[3].octave = 9;
  given[4].octave = 7 << 8;
  given[5].angle = INFINITY;
  // One keypoint in the doubled octave makes the planes those of the detection.
  given[6] = {.x = 0, .y = 140, .size = 256, .angle = -1, .octave = 255};
  const Features features = Sift(device()).describe(image_.view(), given);
  EXPECT_THAT(features.undescribed(), ElementsAre(1, 2, 3, 4, 5));
  const Found described(features);
  EXPECT_EQ(described.rows[0], found.rows[0]);
  EXPECT_EQ(described.rows[3], Row{});
  EXPECT_GT(distance(described.rows[6], {}), 400);
  EXPECT_EQ(described.rows[7], found.rows[7]);
  EXPECT_TRUE(Sift(device()).describe(image_.view(), {}).empty());
}

TEST_P(Sifting, IsMatchedExactly) {
  Sift sift(device());
  const Features queries = sift.detect(image_.view());
  const Features train = sift.detect(rectangles(163, 141, 0.4).view());
  const Found query_rows(queries);
  const Found train_rows(train);
  const Matches matches = Matcher(device()).match(queries.descriptors(), train.descriptors());
  ASSERT_EQ(matches.size(), query_rows.rows.size());
  for (const Match& match : matches) {
    const auto from_query = [&](const Row& row) {
      return distance(query_rows.rows[match.query], row);
    };
    const auto nearest = std::ranges::min_element(train_rows.rows, {}, from_query);
    EXPECT_EQ(match.train, nearest - train_rows.rows.begin());
    EXPECT_FLOAT_EQ(match.distance, from_query(*nearest));
  }
}

TEST_P(Sifting, NamesAnOptionThatIsOutOfRange) {
  const std::vector<std::pair<SiftOptions, const char*>> cases{
      {{.max_features = -1}, "max_features"},
      {{.layers = 0}, "layers"},
      {{.layers = 9}, "layers"},
      {{.contrast_threshold = NAN}, "contrast_threshold"},
      {{.edge_threshold = 0}, "edge_threshold"},
      {{.sigma = 0}, "sigma"},
      {{.layers = 1, .sigma = 3.5F}, "sigma"}};
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { return Sift(device(), bad.first); },
                ThrowsMessage<Error>(HasSubstr(bad.second)));
  }
  EXPECT_NO_THROW(Sift(device(), {.layers = 1, .sigma = 3.4F}));
  EXPECT_NO_THROW(Sift(device(), {.sigma = 12}));
  EXPECT_THROW((void)detect({}, Grey(3, 3)), InvalidArgument);
}

TEST(CpuSifting, EveryInstructionSetAgrees) {
  const Grey image = rectangles(341, 67);
  const Device cpu({.backend = Backend::cpu});
  const Found expected(Sift(cpu).detect(image.view()));
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_GT(share_found(expected, Found(Sift(cpu).detect(image.view()))), 0.97)
        << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

using TinySift = BackendTest;
SACCADE_TEST_ON_GPUS(TinySift);

TEST_P(TinySift, AgreesWithTheCpu) {
  Grey image(27, 23);
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      const auto blob = [&](double column, double row) {
        return std::exp(-(std::pow(x - column, 2) + 1.3 * std::pow(y - row, 2)) / 9);
      };
      image(x, y) =
          static_cast<std::uint8_t>(100 + x + 90 * blob(8.3, 9.6) - 70 * blob(18.2, 13.1));
    }
  }
  const SiftOptions options{.max_features = 3, .contrast_threshold = 0.01F};
  const Found expected(Sift(Device({.backend = Backend::cpu}), options).detect(image.view()));
  ASSERT_FALSE(expected.rows.empty());
  EXPECT_EQ(share_found(expected, Found(Sift(device(), options).detect(image.view()))), 1);
}

}  // namespace
}  // namespace saccade::test
