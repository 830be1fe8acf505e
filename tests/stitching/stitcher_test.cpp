// Stitching, of tiles cut from one picture and of views of the generated room.
#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <numbers>

#include "registration/motions.hpp"
#include "saccade/stitching.hpp"
#include "scene/render.hpp"
#include "support/backends.hpp"

namespace saccade::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;
using Picture = Image<Rgb>;

Picture tinted(const Grey& grey, double gain = 1) {
  Picture picture(grey.width(), grey.height());
  std::ranges::transform(grey, picture.begin(), [&](int value) {
    const auto level = [&](double share) {
      return static_cast<std::uint8_t>(std::lrint(gain * (20 + share * value)));
    };
    return Rgb{level(0.7), level(0.6), level(0.3)};
  });
  return picture;
}

Mosaic stitch(const Device& device, const std::vector<Picture>& pictures,
              const StitchOptions& options = {}) {
  std::vector<ImageView<Rgb>> views(pictures.size());
  std::ranges::transform(pictures, views.begin(), &Picture::view);
  return Stitcher(device, options).stitch(views);
}

Device cpu() { return Device({.backend = Backend::cpu}); }

/// Of the red channel.
int largest_difference(const Picture& a, const Picture& b) {
  if (a.width() != b.width() || a.height() != b.height()) return 255;
  int largest = 0;
  for (std::size_t index = 0; index < a.size(); ++index)
    largest = std::max(largest, std::abs(a.data()[index].r - b.data()[index].r));
  return largest;
}

using Stitching = BackendTest;
SACCADE_TEST_ON_ALL(Stitching);

TEST_P(Stitching, PutsShuffledTilesBackAndNamesThoseThatDoNotBelong) {
  const Grey scene = rectangles(500, 400);
  std::vector<Position> corners;
  std::vector<Picture> pictures;
  for (const int tile : {4, 0, 8, 2, 6, 1, 5, 7, 3}) {
    const int left = tile % 3 * 150;
    const int top = tile / 3 * 120;
    corners.push_back({1.0 * left, 1.0 * top});
    pictures.push_back(tinted(cropped(scene, 200, 160, left, top)));
  }
  pictures.insert(pictures.end(), {tinted(rectangles(201, 160)), Picture(200, 160, {9, 9, 9}),
                                   tinted(noise(31, 90)), Picture(pictures[2])});
  const Mosaic mosaic = stitch(device(), pictures);
  EXPECT_THAT(mosaic.left_out, ElementsAre(FieldsAre(9, LeftOutReason::no_overlap),
                                           FieldsAre(10, LeftOutReason::blank),
                                           FieldsAre(11, LeftOutReason::too_small),
                                           FieldsAre(12, LeftOutReason::duplicate)));
  EXPECT_EQ(mosaic.projection, Projection::flat);
  ASSERT_EQ(mosaic.homographies.size(), corners.size());
  for (std::size_t tile = 0; tile < corners.size(); ++tile) {
    const auto [x, y] = apply(mosaic.homographies[tile], 199, 159);
    EXPECT_LT(std::hypot(x - 199 - corners[tile][0], y - 159 - corners[tile][1]), 0.05);
  }
  EXPECT_LE(largest_difference(mosaic.image, tinted(scene)), 3);
  EXPECT_EQ(mosaic.mask, Grey(500, 400, 255));
}

TEST(CpuStitching, ClosesAFullCircleAndLevelsIt) {
  const Camera camera{200, 200, 159.5F, 119.5F, 320, 240};
  std::vector<Picture> pictures;
  for (const int view : {3, 0, 6, 1, 7, 4, 2, 5}) {
    const double cosine = std::cos(view * std::numbers::pi / 4);
    const double sine = std::sin(view * std::numbers::pi / 4);
    const Pose turn{.rotation = {cosine, 0, sine, 0, 1, 0, -sine, 0, cosine}};
    pictures.push_back(
        scene::render_color(scene::furnished_room(), camera, scene::hand_held_pose(0) * turn));
  }
  const Mosaic mosaic = stitch(cpu(), pictures);
  EXPECT_EQ(mosaic.placed.size(), pictures.size());
  EXPECT_EQ(mosaic.projection, Projection::spherical);
  EXPECT_LT(mosaic.residual, 0.3);
  EXPECT_NEAR(mosaic.image.width(), 2 * std::numbers::pi * 200, 4);
  EXPECT_NEAR(mosaic.image.height(), 2 * 200 * std::atan(0.6), 3);
}

TEST(CpuStitching, EvensOutExposureUnlessToldNotTo) {
  const Grey scene = rectangles(400, 160);
  const std::vector pictures{tinted(cropped(scene, 240, 160), 0.8),
                             tinted(cropped(scene, 240, 160, 160), 1.25)};
  EXPECT_LE(largest_difference(stitch(cpu(), pictures).image, tinted(scene)), 6);
  const Picture kept = stitch(cpu(), pictures, {.even_exposure = false}).image;
  EXPECT_NEAR(kept(20, 80).r, pictures[0](20, 80).r, 1);
  EXPECT_NEAR(kept(380, 80).r, pictures[1](220, 80).r, 1);
}

TEST(CpuStitching, LeadsTheSeamRoundSomethingThatMoved) {
  const Grey scene = rectangles(440, 240);
  std::vector pictures{tinted(cropped(scene, 300, 240)), tinted(cropped(scene, 300, 240, 140))};
  // It lies across the middle of the overlap, in one image only.
  for (int y = 100; y < 140; ++y) std::fill_n(&pictures[0](200, y), 40, Rgb{0, 0, 255});
  const Picture mosaic = stitch(cpu(), pictures, {.even_exposure = false}).image;
  const auto shown = std::ranges::count_if(mosaic, [](Rgb pixel) { return pixel.b > 150; });
  EXPECT_THAT(shown, testing::AnyOf(testing::Lt(40), testing::Gt(1560)));
}

TEST(CpuStitching, FitsTurnedTilesOnEveryInstructionSet) {
  const Grey scene = rectangles(330, 250);
  const Matrix motion = Motion{.rotation = 0.5, .zoom = 1.3}.about_centre(scene);
  const std::vector pictures{tinted(scene),
                             tinted(cropped(moved(scene, motion), 250, 190, 40, 30))};
  const Picture expected = stitch(cpu(), pictures).image;
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    const Mosaic mosaic = stitch(cpu(), pictures);
    ASSERT_EQ(mosaic.homographies.size(), 2U);
    const auto [x, y] = apply(motion, 100, 90);
    const Position by_first = apply(mosaic.homographies[0], 100, 90);
    const Position by_second = apply(mosaic.homographies[1], x - 40, y - 30);
    EXPECT_LT(std::hypot(by_first[0] - by_second[0], by_first[1] - by_second[1]), 0.1);
    EXPECT_LT(largest_difference(mosaic.image, expected), 40);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(CpuStitching, GivesNoMosaicOfUnrelatedImagesAndRefusesBadInput) {
  const Mosaic none = stitch(cpu(), {tinted(rectangles(200, 160)), tinted(rectangles(201, 160))});
  EXPECT_TRUE(none.placed.empty());
  EXPECT_EQ(none.image.size(), 0U);
  EXPECT_EQ(none.left_out.size(), 2U);
  EXPECT_THROW(stitch(cpu(), {Picture(50, 50)}), InvalidArgument);
  EXPECT_THROW(stitch(cpu(), {Picture(50, 50), Picture()}), InvalidArgument);
  EXPECT_THROW(stitch(cpu(), std::vector(1001, Picture(1, 1))), LimitExceeded);
}

TEST(CpuStitching, RefusesAFlatCanvasThatReachesTheHorizon) {
  const Camera camera{150, 150, 159.5F, 119.5F, 320, 240};
  std::vector<Picture> pictures;
  for (const double angle : {-1.6, -0.8, 0.0, 0.8, 1.6}) {
    const Pose turn{.rotation = {std::cos(angle), 0, std::sin(angle), 0, 1, 0, -std::sin(angle), 0,
                                 std::cos(angle)}};
    pictures.push_back(
        scene::render_color(scene::furnished_room(), camera, scene::hand_held_pose(0) * turn));
  }
  EXPECT_THAT([&] { return stitch(cpu(), pictures, {.projection = Projection::flat}); },
              testing::ThrowsMessage<LimitExceeded>(testing::HasSubstr("spherical")));
}

}  // namespace
}  // namespace saccade::test
