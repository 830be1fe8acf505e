#include "saccade/tracks.hpp"

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "support/backends.hpp"

namespace saccade::test {
namespace {

using Grey = Image<std::uint8_t>;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Blobs of many sizes on an endless plane, seen from `origin` with that exposure.
Grey blobs(int width, int height, Point2 origin = {}, double gain = 1, double bias = 0) {
  Image<double> sum(width, height, 0);
  for (const int cell : {7, 19, 53}) {
    const auto first = [&](float place) { return static_cast<int>(std::floor(place / cell)) - 2; };
    for (int row = first(origin.y); row <= first(origin.y + height) + 4; ++row) {
      for (int column = first(origin.x); column <= first(origin.x + width) + 4; ++column) {
        std::seed_seq seed{cell, row, column};
        std::array<std::uint32_t, 3> random{};
        seed.generate(random.begin(), random.end());
        const double x = (column + random[0] / 0x1p32) * cell - origin.x;
        const double y = (row + random[1] / 0x1p32) * cell - origin.y;
        for (int v = std::max(y - cell, 0.0); v < std::min<double>(y + cell, height); ++v) {
          for (int u = std::max(x - cell, 0.0); u < std::min<double>(x + cell, width); ++u)
            sum(u, v) += (random[2] / 0x1p32 - 0.5) * 90 *
                         std::exp(-8 * ((u - x) * (u - x) + (v - y) * (v - y)) / (cell * cell));
        }
      }
    }
  }
  Grey image(width, height);
  std::ranges::transform(sum, image.begin(), [&](double value) {
    return static_cast<std::uint8_t>(std::clamp(gain * (128 + value) + bias + 0.5, 0.0, 255.0));
  });
  return image;
}

double distance(Point2 one, Point2 other) { return std::hypot(one.x - other.x, one.y - other.y); }

double share_in_common(const std::vector<Point2>& one, const std::vector<Point2>& other) {
  const auto shared = std::ranges::count_if(
      one, [&](Point2 point) { return std::ranges::count(other, point) > 0; });
  return 1.0 * shared / std::max(one.size(), other.size());
}

/// The tracked points that moved by `shift`, within the tolerance, and the others.
std::array<int, 2> count_tracks(const Tracks& tracks, Point2 shift, double tolerance) {
  std::array<int, 2> counts{};
  for (std::size_t index = 0; index < tracks.ids.size(); ++index) {
    const Point2 truth{tracks.first[index].x + shift.x, tracks.first[index].y + shift.y};
    counts[distance(truth, tracks.second[index]) < tolerance ? 0 : 1] += tracks.tracked[index];
  }
  return counts;
}

Device cpu() { return Device({.backend = Backend::cpu}); }

using Corners = BackendTest;
SACCADE_TEST_ON_ALL(Corners);

TEST_P(Corners, AreThoseOfRectanglesWithTheStrongestFirst) {
  Grey image(101, 67, 20);
  for (int y = 20; y < 40; ++y) {
    std::fill_n(&image(10, y), 25, 90);
    std::fill_n(&image(60, y), 25, 200);
  }
  for (const CornerScore score : {CornerScore::shi_tomasi, CornerScore::harris}) {
    EXPECT_EQ(PointTracker(device(), {.score = score}).detect(image.view()),
              (std::vector<Point2>{
                  {84, 39}, {60, 39}, {84, 20}, {60, 20}, {34, 39}, {10, 39}, {34, 20}, {10, 20}}));
  }
  EXPECT_EQ(PointTracker(device(), {.quality = 0.5F}).detect(image.view()).size(), 4);
  EXPECT_EQ(PointTracker(device(), {.max_points = 3}).detect(image.view()).size(), 3);
}

TEST_P(Corners, KeepTheirSpacingAndTheMaskAndAgreeWithTheCpu) {
  const Grey image = blobs(331, 203);
  Grey mask(331, 203, 1);
  for (int y = 50; y < 120; ++y) std::fill_n(&mask(100, y), 131, 0);
  for (const PointTrackerOptions& options :
       {PointTrackerOptions{},
        {.max_points = 0, .spacing = 0},
        {.spacing = 20.5F, .block_size = 7},
        {.spacing = 45, .score = CornerScore::harris, .block_size = 2},
        {.max_points = 50, .spacing = 3, .block_size = 15}}) {
    const std::vector<Point2> corners =
        PointTracker(device(), options).detect(image.view(), mask.view());
    ASSERT_GT(corners.size(), 15);
    for (std::size_t index = 0; index < corners.size(); ++index) {
      ASSERT_EQ(mask(corners[index].x, corners[index].y), 1);
      for (const Point2 earlier : std::span(corners).first(index))
        ASSERT_GE(distance(earlier, corners[index]), options.spacing);
    }
    EXPECT_GT(
        share_in_common(corners, PointTracker(cpu(), options).detect(image.view(), mask.view())),
        0.98);
  }
}

TEST_P(Corners, ALongChainOfEqualOnesIsSpacedAsOnTheCpu) {
  Grey board(1203, 26);
  for (int y = 0; y < 26; ++y) {
    for (int x = 0; x < 1203; ++x) board(x, y) = (x / 5 + y / 5) % 2 == 0 ? 30 : 220;
  }
  const std::vector<Point2> corners = PointTracker(device()).detect(board.view());
  EXPECT_GT(corners.size(), 200);
  EXPECT_EQ(corners, PointTracker(cpu()).detect(board.view()));
}

TEST_P(Corners, BlankAndTinyImagesHaveNone) {
  PointTracker tracker(device());
  for (const Grey& image : {Grey(64, 48, 99), blobs(1, 1), blobs(2, 40), Grey(3, 3, 0)})
    EXPECT_TRUE(tracker.detect(image.view()).empty());
}

using Following = BackendTest;
SACCADE_TEST_ON_ALL(Following);

TEST_P(Following, FindsSmallAndLargeShiftsThroughAChangeOfExposure) {
  const Grey first = blobs(321, 243);
  PointTracker tracker(device(), {.max_points = 200});
  const std::vector<Point2> points = tracker.detect(first.view());
  for (const Point2 shift : {Point2{0.3F, -0.6F}, Point2{-21.4F, 13.2F}}) {
    const Tracks tracks =
        tracker.track(first.view(), blobs(321, 243, {-shift.x, -shift.y}, 0.6, 35).view(), points);
    EXPECT_EQ(tracks.first, points);
    EXPECT_GT(count_tracks(tracks, shift, 0.15)[0], shift.x > 0 ? 185 : 150);
    EXPECT_EQ(count_tracks(tracks, shift, 0.6)[1], 0);
  }
}

TEST_P(Following, AGuessReachesFurther) {
  const Grey first = blobs(200, 90);
  const Grey second = blobs(200, 90, {-70.5F, 0});
  PointTracker tracker(device(), {.levels = 1});
  const std::vector<Point2> points{{30, 30}, {60.4F, 50.7F}, {100, 44}};
  const std::vector<Point2> guesses{{99, 31}, {132, 50}, {170, 43}};
  EXPECT_EQ(
      count_tracks(tracker.track(first.view(), second.view(), points, guesses), {70.5F, 0}, 0.1)[0],
      3);
}

TEST_P(Following, PointsThatAreCoveredAreLost) {
  const Grey first = blobs(240, 160);
  Grey second = blobs(240, 160, {-3, -2});
  const Grey other = blobs(240, 160, {900, 900});
  for (int y = 0; y < 160; ++y) std::copy_n(&other(120, y), 120, &second(120, y));
  PointTracker tracker(device());
  const Tracks tracks = tracker.track(first.view(), second.view(), tracker.detect(first.view()));
  const auto [right, wrong] = count_tracks(tracks, {3, 2}, 1);
  EXPECT_GT(right, 0.35 * tracks.ids.size());
  EXPECT_LT(wrong, 0.05 * tracks.ids.size());
}

TEST_P(Following, BadPointsKeepTheirPlacesAndBlankFramesLoseAll) {
  const Grey first = blobs(90, 70);
  const Grey second = blobs(90, 70, {-2, 0});
  const Grey blank(90, 70, 50);
  const std::vector<Point2> points{{NAN, 5},           {40, 30}, {-3, 9},
                                   {1e30F, -INFINITY}, {89, 30}, {20, 50}};
  PointTracker tracker(device());
  const Tracks tracks =
      tracker.track(first.view(), second.view(), points, std::vector<Point2>(6, {NAN, 1e20F}));
  EXPECT_THAT(tracks.tracked, testing::ElementsAre(0, 1, 0, 0, 0, 1));
  EXPECT_THAT(tracks.ids, testing::ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(tracker.track(first.view(), blank.view(), points).tracked, testing::Each(0));
  EXPECT_THAT(tracker.track(blank.view(), first.view(), points).tracked, testing::Each(0));
  EXPECT_THAT(
      tracker.track(first.view(), second.view(), points, std::vector<Point2>(6, {-9e4F, 9e4F})).ids,
      testing::SizeIs(6));
  EXPECT_TRUE(tracker.track(first.view(), second.view(), {}).ids.empty());
  const Grey dot(1, 1, 7);
  EXPECT_THAT(tracker.track(dot.view(), dot.view(), std::array{Point2{}}).tracked,
              testing::ElementsAre(0));
}

TEST_P(Following, AVideosPointsKeepTheirIdsAndNewGroundGetsNewOnes) {
  PointTracker tracker(device(), {.max_points = 100});
  std::map<std::uint32_t, Point2> on_the_plane;
  Tracks tracks;
  for (int frame = 0; frame < 14; ++frame) {
    const Point2 origin{7.3F * frame, -1.4F * frame};
    const Grey image = blobs(160, 120, origin, 1 - 0.02 * frame);
    tracks = tracker.next(image.view());
    EXPECT_THAT(tracks.ids.size(), testing::AllOf(testing::Ge(70), testing::Le(100)));
    EXPECT_TRUE(std::ranges::is_sorted(tracks.ids));
    for (std::size_t index = 0; index < tracks.ids.size(); ++index) {
      const Point2 place{tracks.second[index].x + origin.x, tracks.second[index].y + origin.y};
      const auto [known, is_new] = on_the_plane.emplace(tracks.ids[index], place);
      ASSERT_EQ(is_new, tracks.tracked[index] == 0);
      ASSERT_LT(distance(known->second, place), 1);
    }
    (void)tracker.track(image.view(), image.view(), tracks.second);
  }
  EXPECT_GT(std::ranges::count_if(tracks.ids, [](std::uint32_t id) { return id < 100; }), 20);
  EXPECT_GT(std::ranges::count_if(tracks.second, [](Point2 point) { return point.x > 120; }), 10);

  EXPECT_TRUE(tracker.next(Grey(160, 120, 0).view()).ids.empty());
  const Grey smaller = blobs(80, 60);
  EXPECT_THAT([&] { (void)tracker.next(smaller.view()); },
              ThrowsMessage<InvalidArgument>(HasSubstr("reset()")));
  tracker.reset();
  EXPECT_GT(tracker.next(smaller.view()).ids.at(0), on_the_plane.rbegin()->first);
}

TEST(PointTrackerInput, BadOptionsAndSizesAreNamed) {
  for (const PointTrackerOptions& options : {PointTrackerOptions{.max_points = -1},
                                             {.quality = 0},
                                             {.spacing = NAN},
                                             {.block_size = 16},
                                             {.levels = 9},
                                             {.max_backward_error = -1}})
    EXPECT_THROW(PointTracker(cpu(), options), InvalidArgument);
  const Grey image(40, 30);
  const Grey other(30, 40);
  PointTracker tracker(cpu());
  EXPECT_THAT([&] { (void)tracker.track(image.view(), other.view(), {}); },
              ThrowsMessage<InvalidArgument>(HasSubstr("40x30 and 30x40")));
  EXPECT_THROW((void)tracker.detect(image.view(), other.view()), InvalidArgument);
  EXPECT_THROW((void)tracker.track(image.view(), image.view(), std::vector<Point2>(2),
                                   std::vector<Point2>(1)),
               InvalidArgument);
}

/// Corners and tracks of a small pair, as the CPU's best instruction set finds them.
void expect_as_on_the_cpu(const Tracks& expected, const Device& device, const Grey& first,
                          const Grey& second) {
  PointTracker tracker(device, {.max_points = static_cast<int>(expected.ids.size())});
  EXPECT_EQ(tracker.detect(first.view()), expected.first);
  const Tracks tracks = tracker.track(first.view(), second.view(), expected.first);
  EXPECT_EQ(tracks.tracked, expected.tracked);
  for (std::size_t index = 0; index < tracks.ids.size(); ++index)
    EXPECT_LT(distance(tracks.second[index], expected.second[index]), 0.03);
}

Tracks on_the_cpu(const Grey& first, const Grey& second, int count) {
  PointTracker tracker(cpu(), {.max_points = count});
  return tracker.track(first.view(), second.view(), tracker.detect(first.view()));
}

TEST(PointTrackerTargets, EveryInstructionSetAgrees) {
  const Grey first = blobs(149, 71);
  const Grey second = blobs(149, 71, {1.5F, -2});
  const Tracks expected = on_the_cpu(first, second, 30);
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    expect_as_on_the_cpu(expected, cpu(), first, second);
  }
  hwy::SetSupportedTargetsForTest(0);
}

using TinyTracks = BackendTest;
SACCADE_TEST_ON_GPUS(TinyTracks);

TEST_P(TinyTracks, AgreeWithTheCpu) {
  const Grey first = blobs(35, 25);
  const Grey second = blobs(35, 25, {0.5F, -1});
  const Tracks expected = on_the_cpu(first, second, 3);
  ASSERT_GT(std::ranges::count(expected.tracked, 1), 0);
  expect_as_on_the_cpu(expected, device(), first, second);
}

}  // namespace
}  // namespace saccade::test
