// Odometry, masks and confidence maps.
#include <fmt/ranges.h>

#include <numbers>

#include "core/rigid.hpp"
#include "scan/generated_recording.hpp"

namespace saccade::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Sensors : public testing::Test, protected GeneratedRecording {
 protected:
  Sensors() { options.color = false; }

  ScanResult scan_with(const Trajectory& odometry) {
    options.odometry = folder.root() / "odometry.txt";
    write_trajectory(*options.odometry, odometry);
    return scan(cpu);
  }

  /// The camera slides from a crate to a stretch of wall that has nothing on it.
  void add_wall() {
    scene::Scene wall = scene::bare_wall();
    wall.push_back({scene::Shape::box,
                    {0.3F, 0.3F, 0.3F},
                    turned(0, 0.6) * turned(1, 0.7) * shifted(-0.3, 0, -1.5),
                    {200, 80, 80}});
    for (int step = 0; step < 60; ++step) add(wall, shifted(0.04 * step, 0, 0));
  }

  Device cpu{{.backend = Backend::cpu}};
};

TEST_F(Sensors, OdometryPlacesTheFramesThatSlideOrAreBlank) {
  add_wall();
  write_png(path() / "depth/50.png", Depth(200, 150).view());
  EXPECT_LT(scan(cpu).tracked, 45);

  // Its world is another, and its clock ticks between the frames'.
  Trajectory odometry;
  for (int tick = -1; tick < 60; ++tick) {
    odometry.push_back({tick + 0.5, turned(2, 1) * shifted(7 + 0.04 * (tick + 0.5), 3, 0)});
  }
  const ScanResult result = scan_with(odometry);
  EXPECT_EQ(result.tracked, 60);
  EXPECT_LT(worst_error(result.trajectory), 0.03);
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("rest on odometry")));
  EXPECT_EQ(result.loop_closure, "on");
}

TEST_F(Sensors, OdometryThatJumpsOrHasAGapIsReportedAndOutweighed) {
  add_room(0, 120, 3);
  Trajectory odometry = truth;
  for (StampedPose& pose : std::span(odometry).subspan(20)) {
    pose.world_from_camera = shifted(0.8, 0, 0) * pose.world_from_camera;
  }
  odometry.erase(odometry.begin() + 25, odometry.begin() + 35);
  const double without = worst_error(scan(cpu).trajectory);
  const ScanResult result = scan_with(odometry);
  EXPECT_EQ(result.tracked, truth.size());
  EXPECT_LT(worst_error(result.trajectory), without + 0.002);
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("frame 20: the odometry jumps"),
                                           HasSubstr("frame 25: the odometry has a gap")));
}

TEST_F(Sensors, OdometryWithTheWrongAxesOrUnitsIsReportedAndPlacesNothing) {
  add_wall();
  for (const auto& [camera_from_body, scale] : {std::pair{turned(1, 1.57), 1.0}, {Pose{}, 0.3}}) {
    Trajectory odometry = truth;
    for (StampedPose& pose : odometry) {
      pose.world_from_camera.translation[0] *= scale;
      pose.world_from_camera = pose.world_from_camera * camera_from_body;
    }
    const ScanResult result = scan_with(odometry);
    EXPECT_LT(result.tracked, 45);
    EXPECT_LT(worst_error(result.trajectory), 0.03);
    EXPECT_THAT(result.warnings, Contains(HasSubstr("the odometry disagrees with tracking")));
  }
}

TEST_F(Sensors, AMaskKeepsWhatMovesWithTheCameraOutOfTheMap) {
  Image<std::uint8_t> mask(200, 150, 255);
  for (int number = 0; number < 40; number += 4) {
    Rgbd frame(number);
    for (int y = 70; y < 150; ++y) {
      std::fill_n(&frame.depth(60, y), 80, 3000);
      std::fill_n(&mask(60, y), 80, 0);
    }
    add(frame, scene::hand_held_pose(number));
  }
  options.sequence.mask = folder.root() / "mask.png";
  write_png(*options.sequence.mask, mask.view());
  const ScanResult result = scan(cpu);
  EXPECT_THAT(result.warnings, IsEmpty());
  EXPECT_LT(worst_error(result.trajectory), 0.01);
  EXPECT_LT(
      scene::mean_surface_error(scene::furnished_room(), result.mesh, scene::hand_held_pose(0)),
      0.006);

  write_png(*options.sequence.mask, Image<std::uint8_t>(100, 75, 255).view());
  EXPECT_THAT(error_of([&] { static_cast<void>(scan(cpu)); }),
              AllOf(HasSubstr("mask.png"), HasSubstr("100x75"), HasSubstr("200x150")));
}

TEST_F(Sensors, AFolderHasAMaskForEachFrame) {
  add_room(0, 2, 1);
  options.sequence.mask = folder.root() / "masks";
  for (const int number : {0, 1}) {
    write_png(folder.path(fmt::format("masks/{}.png", number)),
              Image<std::uint8_t>(200, 150, number == 1 ? 0 : 255).view());
  }
  EXPECT_THAT(error_of([&] { static_cast<void>(scan(cpu)); }), HasSubstr("2 masks for 3 frames"));
  write_png(folder.path("masks/2.png"), Image<std::uint8_t>(200, 150, 1).view());
  EXPECT_THAT(scan(cpu).warnings, ElementsAre(HasSubstr("frame 1 (1.png): lost: too few")));
}

TEST_F(Sensors, AStrayRecordingGivesItsConfidenceItsOdometryAndWhichWayIsUp) {
  // ARKit's world has y up, and the generated one has it down.
  const Pose arkit_from_world = turned(0, std::numbers::pi);
  std::string odometry = "timestamp, frame, x, y, z, qx, qy, qz, qw\n";
  for (int number = 0; number < 4; ++number) {
    Rgbd frame(number);
    Image<std::uint8_t> confidence(200, 150, 2);
    std::fill_n(frame.depth.begin(), 200 * 40, 4000);
    std::fill_n(confidence.begin(), 200 * 40, 1);
    add(frame, scene::hand_held_pose(number));
    write_png(folder.path(fmt::format("frames/confidence/{}.png", number)), confidence.view());
    const Pose pose = arkit_from_world * scene::hand_held_pose(number);
    odometry += fmt::format("{}, {}, {}, {}\n", 500 + number / 60.0, number,
                            fmt::join(pose.translation, ", "),
                            fmt::join(detail::to_quaternion(pose.rotation), ", "));
  }
  folder.write("frames/odometry.csv", odometry);
  folder.write("frames/camera_matrix.csv", "1575,0,959.5\n0,1575,719.5\n0,0,1\n");
  options.sequence.camera.reset();
  const ScanResult result = scan(cpu);
  EXPECT_EQ(result.layout, "stray");
  EXPECT_NEAR(result.camera.fx, kColorCamera.fx, 0.01);
  EXPECT_THAT(result.warnings, IsEmpty());
  EXPECT_LT(
      scene::mean_surface_error(scene::furnished_room(), result.mesh, scene::hand_held_pose(0)),
      0.006);
  const Vec3 up = Pose{scene::hand_held_pose(0).rotation} * result.up.value();
  EXPECT_LT(std::hypot(up.x, up.y + 1, up.z), 0.005);

  options.use_odometry = false;
  EXPECT_FALSE(scan(cpu).up);
}

}  // namespace
}  // namespace saccade::test
