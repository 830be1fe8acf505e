// Colour in the map and in the tracker.
#include "support/color.hpp"

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <random>

#include "support/backends.hpp"

namespace saccade::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

using Color = BackendTest;
SACCADE_TEST_ON_ALL(Color);

constexpr SlamOptions kCoarse{.voxel_size = kCoarseVoxel};

void expose(Image<Rgb>& image, double gain) {
  for (Rgb& color : image) {
    for (std::uint8_t* level : {&color.r, &color.g, &color.b})
      *level = std::min(*level * gain, 255.0);
  }
}

/// The map of one frame, seen from where it was taken.
Image<Rgb> fused_picture(const Device& device, const Rgbd& frame, const ColorView& color) {
  TsdfVolume volume(device);
  volume.integrate(depth_view(frame.depth), kColorCamera, {}, color);
  return volume.render_color(kColorCamera, {});
}

TEST_P(Color, IsOnTheMeshThePointsAndTheRender) {
  Slam slam(device(), kColorCamera);
  scan_room_in_color(slam, 4);
  EXPECT_LT(color_error(slam.volume().render_color(kColorCamera, true_pose(2)), Rgbd(2).color), 6);

  const Mesh mesh = slam.mesh();
  ASSERT_EQ(mesh.colors.size(), mesh.vertices.size());
  EXPECT_EQ(slam.volume().point_cloud().colors, mesh.colors);
  EXPECT_LT(std::ranges::count(mesh.colors, Rgb{128, 128, 128}), mesh.colors.size() / 50);

  slam.reset();
  scan_room(slam, 0, 2, kColorCamera);
  EXPECT_TRUE(slam.mesh().colors.empty());
}

TEST_P(Color, AVertexHasTheColorOfItsPlaceAndGreyWhereNoneWasSeen) {
  const Image<float> wall(160, 120, 1);
  Image<Rgb> halves(160, 120, {200, 30, 10});
  for (int y = 0; y < 120; ++y) std::fill_n(&halves(80, y), 80, Rgb{5, 90, 250});
  TsdfVolume volume(device());
  volume.integrate(DepthView(wall.view()), kSmallCamera, {}, {halves.view()});
  // Enough to make the pool grow.
  for (int place = 1; place < 12; ++place) {
    volume.integrate(DepthView(wall.view()), kSmallCamera, shifted(0, 2 * place, 0));
  }
  const Mesh mesh = volume.mesh();
  for (std::size_t vertex = 0; vertex < mesh.vertices.size(); ++vertex) {
    const auto [x, y, z] = mesh.vertices[vertex];
    if (std::abs(x) < 0.01F) continue;
    ASSERT_EQ(mesh.colors[vertex], (y > 1 ? Rgb{128, 128, 128} : halves(x < 0 ? 0 : 159, 0)));
  }
}

TEST_P(Color, MayBeBgrCroppedLargerOrFromAnotherCamera) {
  const Rgbd frame(0);
  const Image<Rgb> plain = fused_picture(device(), frame, {frame.color.view()});

  // A stride that is no whole number of pixels.
  constexpr std::size_t kStride = 3 * 200 + 2;
  std::vector<std::uint8_t> bgr(kStride * 150 - 2);
  for (int pixel = 0; pixel < 200 * 150; ++pixel) {
    const auto [r, g, b] = frame.color.data()[pixel];
    std::ranges::copy(std::array{b, g, r}, &bgr[pixel / 200 * kStride + pixel % 200 * 3]);
  }
  EXPECT_EQ(fused_picture(device(), frame,
                          {{reinterpret_cast<const Rgb*>(bgr.data()), 200, 150, kStride}, true}),
            plain);

  const Camera larger = scene::default_camera(800, 600);
  EXPECT_LT(color_error(fused_picture(device(), frame, {Rgbd(0, larger).color.view()}), plain), 2);

  const Camera wider{200, 200, 150, 110, 300, 220};
  const Pose color_from_depth = shifted(-0.05, 0, 0) * turned(1, 0.03);
  const Image<Rgb> aside = scene::render_color(
      scene::furnished_room(), wider, scene::hand_held_pose(0) * inverse(color_from_depth));
  EXPECT_LT(
      color_error(fused_picture(device(), frame, {aside.view(), false, wider, color_from_depth}),
                  plain),
      4);
  EXPECT_GT(color_error(fused_picture(device(), frame, {aside.view()}), plain), 12);
}

TEST_P(Color, HoldsAMetreAlongAFlatWallToFiveMillimetresWhileTheExposureSwings) {
  Slam slam(device(), kSmallCamera, kCoarse);
  constexpr int kSteps = 50;
  for (int step = 0; step <= kSteps; ++step) {
    const Pose truth = shifted(1.0 * step / kSteps, 0, 0);
    Rgbd frame(scene::bare_wall(), kSmallCamera, truth, step);
    expose(frame.color, 1 + 0.35 * std::sin(step));
    const SlamResult result = slam.process(frame.frame());
    ASSERT_EQ(result.status, TrackingStatus::tracked) << step;
    ASSERT_LT(metres_apart(result.world_from_camera, truth), 0.005) << step;
  }
}

TEST_P(Color, AWallOfOneColorIsStillUnderConstrained) {
  Slam slam(device(), kSmallCamera, kCoarse);
  Image<Rgb> noise(160, 120);
  std::minstd_rand random;
  for (int number = 0; number < 3; ++number) {
    for (Rgb& color : noise) color = {150, static_cast<std::uint8_t>(150 + random() % 5), 150};
    EXPECT_EQ(
        slam.process({.depth = depth_view(wall_frame({}, number)), .color = {noise.view()}}).status,
        number == 0 ? TrackingStatus::tracked : TrackingStatus::under_constrained);
  }
}

TEST_P(Color, ThatIsNotRegisteredLeavesThePosesAsDepthAloneGivesThem) {
  Slam depth_alone(device(), kSmallCamera, kCoarse);
  Slam slam(device(), kSmallCamera, kCoarse);
  for (int number = 0; number < 6; ++number) {
    const Depth depth = room_frame(number);
    const Image<Rgb> wider = Rgbd(number, {115, 115, 80, 60, 160, 120}).color;
    EXPECT_EQ(slam.process({.depth = depth_view(depth),
                            .color = {.pixels = wider.view(), .registered = false}})
                  .world_from_camera,
              depth_alone.process({depth_view(depth)}).world_from_camera);
  }
}

TEST_P(Color, ThatIsMissingDarkOrWrongLosesNoFrame) {
  Slam slam(device(), kSmallCamera, kCoarse);
  for (int number = 0; number < 9; ++number) {
    Rgbd frame(number, kSmallCamera);
    if (number == 0 || number == 3) frame.color = {};
    if (number == 5) expose(frame.color, 0);
    if (number == 7) std::ranges::reverse(frame.color);
    const SlamResult result = slam.process(frame.frame());
    EXPECT_EQ(result.status, TrackingStatus::tracked) << number;
    EXPECT_LT(metres_apart(result.world_from_camera, true_pose(number)), 0.005) << number;
  }
}

TEST_P(Color, ThatIsTakenLaterThanTheDepthNeedsItsDelay) {
  const auto pose_at = [](double time) { return shifted(0.06 * std::sin(0.3 * time), 0, 0); };
  const auto worst_error = [&](float stated_delay) {
    Slam slam(device(), kSmallCamera, kCoarse);
    double worst = 0;
    // It starts at rest, where the first frame's delay does not show.
    for (int number = -1; number < 12; ++number) {
      Rgbd frame(scene::bare_wall(), kSmallCamera, pose_at(std::max(number, 0)), number + 1);
      if (number >= 0)
        frame.color = scene::render_color(scene::bare_wall(), kSmallCamera, pose_at(number + 0.5));
      Frame delayed = frame.frame();
      delayed.color.delay = stated_delay;
      const Pose found = slam.process(delayed).world_from_camera;
      if (number > 4) worst = std::max(worst, metres_apart(found, pose_at(number)));
    }
    return worst;
  };
  EXPECT_LT(worst_error(0.5F), worst_error(0) / 2);
}

TEST_P(Color, ThatIsBadIsNamedAndChangesNothing) {
  Slam slam(device(), kSmallCamera, kCoarse);
  const Rgbd frame(0, kSmallCamera);
  const Rgb* pixels = frame.color.data();
  for (const auto& [color, words] : std::vector<std::pair<ColorView, std::string>>{
           {{{pixels, 1, 120}}, "1x120"},
           {{{nullptr, 160, 120}}, "no data"},
           {{{pixels, 160, 120, 100}}, "stride is 100"},
           {{.pixels = frame.color.view(), .camera = kColorCamera}, "its camera is 200x150"},
           {{.pixels = frame.color.view(), .color_from_depth = {.rotation = {}}},
            "color_from_depth"},
           {{.pixels = frame.color.view(), .delay = 2}, "delay is 2"}}) {
    const Frame bad{.depth = depth_view(frame.depth), .color = color};
    EXPECT_THAT([&] { slam.process(bad); }, ThrowsMessage<InvalidArgument>(HasSubstr(words)));
  }
  EXPECT_EQ(slam.volume().memory_used(), 0);
}

struct ColorScan {
  ColorScan(const Device& device, const Camera& camera, bool time_stages = false) {
    Slam slam(device, camera, {.voxel_size = kCoarseVoxel, .time_stages = time_stages});
    scan_room_in_color(slam, 3, 1, camera);
    pose = slam.process(Rgbd(3, camera).frame()).world_from_camera;
    picture = slam.volume().render_color(camera, {});
  }
  void expect_like(const ColorScan& other) const {
    EXPECT_LT(metres_apart(pose, other.pose), 1e-4);
    EXPECT_LT(color_error(picture, other.picture), 0.5);
  }
  friend bool operator==(const ColorScan&, const ColorScan&) = default;

  Pose pose;
  Image<Rgb> picture;
};

TEST_P(Color, RepeatsAndAgreesWithTheCpu) {
  const ColorScan scan(device(), kSmallCamera);
  EXPECT_TRUE(ColorScan(Device({.backend = GetParam(), .threads = 1}), kSmallCamera, true) == scan);
  scan.expect_like(ColorScan(Device({.backend = Backend::cpu}), kSmallCamera));
}

TEST(ColorOnTheCpu, AllInstructionSetsAgreeAtAWidthThatLeavesATail) {
  const Device cpu({.backend = Backend::cpu});
  const Camera camera = scene::default_camera(157, 119);
  const ColorScan best(cpu, camera);
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    ColorScan(cpu, camera).expect_like(best);
    hwy::SetSupportedTargetsForTest(0);
  }
}

using TinyColor = BackendTest;
SACCADE_TEST_ON_GPUS(TinyColor);

TEST_P(TinyColor, IsTrackedFusedAndRead) {
  const Camera camera = scene::default_camera(50, 38);
  Slam slam(device(), camera, {.voxel_size = 0.08F, .memory_budget = 96 << 10});
  scan_room_in_color(slam, 2, 1, camera);
  EXPECT_GT(std::ranges::count_if(slam.mesh().colors, [](Rgb color) { return color.r != color.b; }),
            300);
}

}  // namespace
}  // namespace saccade::test
