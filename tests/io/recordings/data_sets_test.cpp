// What each public data set implies, and its traps. tests/cli tracks the same frames in each.
#include <fmt/core.h>
#include <sys/stat.h>

#include <cmath>
#include <thread>

#include "core/rigid.hpp"
#include "saccade/sequence.hpp"
#include "support/scratch_folder.hpp"

namespace saccade::test {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pointwise;

constexpr Camera kSmall{7, 7, 3.5F, 2.5F};
constexpr std::string_view kIdentity = "1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n";

std::string shifted(int x) { return fmt::format("1 0 0 {} 0 1 0 0 0 0 1 0 0 0 0 1\n", x); }

std::string log_entry(std::string_view first_line, int x) {
  return fmt::format("{}\n1 0 0 {}\n0 1 0 0\n0 0 1 0\n0 0 0 1\n", first_line, x);
}

/// Each pose's timestamp and x.
std::vector<std::pair<double, double>> shifts(const Trajectory& trajectory) {
  std::vector<std::pair<double, double>> result;
  for (const auto& [timestamp, pose] : trajectory) {
    result.emplace_back(timestamp, pose.translation[0]);
  }
  return result;
}

auto at(double timestamp, double x) { return testing::Pair(timestamp, x); }

const std::uint16_t* pixels(const Frame& frame) {
  return static_cast<const std::uint16_t*>(frame.depth.data());
}

/// Each frame's red, or -1 if it has no colour.
std::vector<int> reds(const Sequence& sequence) {
  std::vector<int> result;
  for (const SequenceFrame& frame : sequence) {
    EXPECT_EQ(frame.color_path.empty(), frame.color_image == nullptr);
    result.push_back(frame.color_image ? (*frame.color_image)(0, 0).r : -1);
  }
  return result;
}

/// A header and 2x1 pixels, then, with colour, the same again.
std::string raw_record(char value, bool with_color) {
  const std::string header{2, 0, 0, 0, 1, 0, 0, 0};
  return header + std::string{value, 0, 0, 0} + (with_color ? header + std::string(6, value) : "");
}

class DataSets : public testing::Test, protected ScratchFolder {
 protected:
  void write_color(std::string_view name, std::uint8_t red, int width = 8, int height = 6) const {
    write_png(path(name), Image<Rgb>(width, height, {red, 0, 0}).view());
  }

  [[nodiscard]] Sequence open_small(std::string_view name = "") const {
    return open_sequence(root() / name, {.camera = kSmall, .color = true});
  }
};

TEST_F(DataSets, IclNuimsPosesCountFromOneAndAreMirroredUnlessFyIsNegative) {
  write_depth("depth/0.png", 5000, 640, 480);
  write_depth("depth/1.png", 5000, 640, 480);
  write("associations.txt", "0 depth/0.png 0 rgb/0.png\n1 depth/1.png 1 rgb/1.png\n");
  EXPECT_EQ(open_sequence(root()).layout(), "icl-nuim") << "the truth is a separate download";
  write("livingRoom0n.gt.sim", "1 0 0 1\n0 1 0 2\n0 0 1 3\n\n");
  EXPECT_EQ(open_sequence(root()).ground_truth().at(0).timestamp, 1);

  write("livingRoom0.gt.freiburg", "1 1 2 3 0.1 0.2 0.3 0.9\n");
  const Sequence sequence = open_sequence(root());
  EXPECT_EQ(sequence.camera(), (Camera{481.2F, 480, 319.5F, 239.5F, 640, 480}));
  EXPECT_EQ(sequence.depth_scale(), 5000);
  const auto [timestamp, pose] = sequence.ground_truth().at(0);
  EXPECT_EQ(timestamp, 1);
  EXPECT_THAT(pose.translation, ElementsAre(1, -2, 3));
  EXPECT_THAT(pose.rotation,
              Pointwise(DoubleNear(1e-15), detail::to_rotation({-0.1, 0.2, -0.3, 0.9})));

  const Sequence published =
      open_sequence(root(), {.camera = Camera{481.2F, -480, 319.5F, 239.5F}});
  EXPECT_EQ(published.ground_truth().at(0).world_from_camera,
            read_trajectory(path("livingRoom0.gt.freiburg")).at(0).world_from_camera);
}

TEST_F(DataSets, IclNuimsNativeDepthIsAlongTheRay) {
  std::string lengths;
  for (int pixel = 0; pixel < 640 * 480; ++pixel) {
    lengths += pixel == 1 ? "1e+07 " : "2 ";
  }
  write("scene_00_0000.depth", lengths);
  write("scene_00_0001.depth", lengths.substr(0, 20));
  const Sequence sequence = open_sequence(root());
  EXPECT_EQ(sequence.layout(), "icl-nuim-native");
  auto frame = sequence.begin();
  EXPECT_EQ(pixels(*frame)[0], std::round(10000 / std::hypot(1, 319.5 / 481.2, 239.5 / 480)));
  EXPECT_EQ(pixels(*frame)[1], 0) << "a ray that hit nothing";
  EXPECT_EQ(pixels(*frame)[240 * 640 + 320], 10000);
  EXPECT_THAT(error_of([&] { *++frame; }), HasSubstr("8 numbers, but a frame of 640x480"));

  const auto pose_with = [&](std::string_view vectors) {
    write("scene_00_0000.txt",
          fmt::format("cam_pos = [1, 2, 3]';\ncam_dir = [0, 0, 2]';\n{}", vectors));
    return sequence.ground_truth().at(0).world_from_camera;
  };
  EXPECT_EQ(pose_with("cam_up = [0, 1, 0]';\ncam_right = [1.33, 0, 0]';"),
            (Pose{.translation = {1, -2, 3}}));
  EXPECT_EQ(pose_with("cam_up = [0, -1, 0]';\ncam_right = [1.33, 0, 0]';"),
            (Pose{.translation = {1, 2, 3}}))
      << "a right-handed world";
  EXPECT_THAT(error_of([&] { pose_with(""); }), HasSubstr("cam_right"));
}

TEST_F(DataSets, AnAssociationMayPutEitherImageFirst) {
  write_depth("depth/a b.png", 1000);
  write_color("rgb/c.jpg", 7);
  for (const char* row : {"1.5 depth/a b.png 1.51 rgb/c.jpg", "1.51,rgb/c.jpg,1.5,depth/a b.png"}) {
    write("associations.txt", row);
    EXPECT_EQ(open_small().layout(), "tum");
    EXPECT_THAT(open_small().timestamps(), ElementsAre(1.5));
    EXPECT_THAT(reds(open_small()), ElementsAre(7));
  }
  write("associations.txt", "1 a.png 1 b.png");
  EXPECT_THAT(error_of([&] { open_sequence(root()); }), HasSubstr("to tell depth from colour"));
}

TEST_F(DataSets, AListsMissingRepeatedAndMisplacedRowsAreTold) {
  write("depth.txt", "3 3.png\n1 1.png\n2 2.png\n3 3.png\n");
  EXPECT_THAT(error_of([&] { open_sequence(root()); }), HasSubstr("none of the listed frames"));
  write_depth("2.png", 1000);
  write_depth("3.png", 1000);
  const Sequence sequence = open_small();
  EXPECT_THAT(sequence.timestamps(), ElementsAre(2, 3));
  EXPECT_EQ(sequence.begin()->index, 1);
  EXPECT_THAT(sequence.warnings(),
              ElementsAre(HasSubstr("out of order"), HasSubstr("1 of 4 rows"),
                          AllOf(HasSubstr("1 of 3 frames"), HasSubstr("1.png"))));
}

TEST_F(DataSets, TumsColourIsPairedByTimeAndReadOnlyWhenAskedFor) {
  write_depth("d.png", 1000);
  write_color("a.png", 1, 16, 12);
  write_color("b.png", 2, 16, 12);
  write("depth.txt", "1 d.png\n2 d.png\n3 d.png\n4 d.png\n");
  write("rgb.txt", "0.99 a.png\n2.03 a.png\n3 absent.png\n4.015 a.png\n4.01 b.png\n");
  EXPECT_THAT(reds(open_small()), ElementsAre(1, -1, -1, 2));
  const SequenceColor color = open_small().color().value();
  EXPECT_EQ(color.camera, (Camera{14, 14, 7.5F, 5.5F, 16, 12}));
  EXPECT_TRUE(color.registered);
  EXPECT_EQ(color.frames_without, 2);

  write("rgb.txt", "1\n");
  EXPECT_THAT(reds(open_sequence(root(), {.camera = kSmall})), ElementsAre(-1, -1, -1, -1));
}

TEST_F(DataSets, SevenScenesColourIsNotRegistered) {
  write_depth("frame-000000.depth.png", 1000);
  write_depth("frame-000001.depth.png", 1000);
  write_color("frame-000001.color.png", 5, 640, 480);
  EXPECT_THAT(reds(open_small()), ElementsAre(-1, 5));
  const SequenceColor color = open_small().color().value();
  EXPECT_EQ(color.camera, (Camera{525, 525, 320, 240, 640, 480}));
  EXPECT_FALSE(color.registered);
  EXPECT_EQ(color.color_from_depth.translation[0], -0.02556);
}

TEST_F(DataSets, Open3dAssumesAPrimeSenseUnlessAJsonHoldsACamera) {
  write_depth("depth_noisy/00000.png", 1000, 640, 480);
  write_color("colors/00000.jpg", 1);
  write("config.json", R"({"path_intrinsic": ""})");
  EXPECT_EQ(open_sequence(root()).camera(), (Camera{525, 525, 319.5F, 239.5F, 640, 480}));
  EXPECT_THAT(open_sequence(root()).warnings(), ElementsAre(HasSubstr("PrimeSense")));

  write("d415.json",
        R"({"intrinsic_matrix": [6, 0, 0, 0, 7, 0, 320, 240, 1], "depth_scale": 4000})");
  const Sequence sequence = open_sequence(root());
  EXPECT_EQ(sequence.layout(), "open3d");
  EXPECT_EQ(sequence.camera(), (Camera{6, 7, 320, 240, 640, 480}));
  EXPECT_EQ(sequence.depth_scale(), 4000);

  write("intrinsics.json", R"({"fx": 8, "fy": 7, "cx": 320, "cy": 240})");
  EXPECT_THAT(error_of([&] { open_sequence(root()); }), HasSubstr("holds another camera"));
}

TEST_F(DataSets, Open3dPairsByPositionUnlessAGapWouldShiftTheRest) {
  for (const int frame : {8, 9, 10}) {
    write_depth(fmt::format("depth/{}.png", frame), 1000);
    write_color(fmt::format("color/{}.png", frame), frame);
  }
  write("room-traj.txt",
        log_entry("0 0 3", 1) + "# a\n" + log_entry("0 0 3.0", 2) + log_entry("0 0 3", 3));
  EXPECT_THAT(shifts(open_small().ground_truth()), ElementsAre(at(8, 1), at(9, 2), at(10, 3)));
  write("counted.log", log_entry("1 1 2", 1) + log_entry("2 2 3", 2) + log_entry("3 3 4", 3));
  EXPECT_THAT(shifts(open_small().read_poses(path("counted.log"))),
              ElementsAre(at(8, 1), at(9, 2), at(10, 3)));
  const Sequence last = open_sequence(root(), {.camera = kSmall, .frames = {2}, .color = true});
  EXPECT_THAT(reds(last), ElementsAre(10));
  EXPECT_EQ(poses_at(last.ground_truth(), last.timestamps()).at(0).value().translation[0], 3);

  std::filesystem::rename(path("color/8.png"), path("color/11.png"));
  EXPECT_THAT(reds(open_small()), ElementsAre(9, 10, 8));
  std::filesystem::remove(path("depth/9.png"));
  EXPECT_THAT(reds(open_small()), ElementsAre(-1, 10));
  EXPECT_EQ(poses_at(open_small().ground_truth(), {10}).at(0).value().translation[0], 3);
}

TEST_F(DataSets, ScanNetHasUnpaddedNumbersLostPosesAndACameraForEachSize) {
  for (const int frame : {0, 1, 2, 10}) {
    write_depth(fmt::format("frames/depth/{}.png", frame), 1000, 640, 480);
    write(fmt::format("frames/pose/{}.txt", frame), shifted(frame));
  }
  write("frames/pose/1.txt",
        "-inf -inf -inf -inf -inf -inf -inf -inf\n-inf -inf -inf -inf -inf -inf -inf -inf");
  write_color("frames/color/10.jpg", 10, 1296, 968);
  EXPECT_THAT(open_sequence(root()).warnings(), ElementsAre(HasSubstr("intrinsic_depth.txt")));

  write("intrinsic/intrinsic_depth.txt", "578 0 319.5 0\n0 580 243.5 0\n0 0 1 0\n0 0 0 1\n");
  write("intrinsic/intrinsic_color.txt", "1170 0 646.5 0\n0 1168 489.5 0\n0 0 1 0\n0 0 0 1\n");
  write("intrinsic/extrinsic_color.txt", kIdentity);
  const Sequence sequence = open_sequence(root(), {.color = true});
  EXPECT_EQ(sequence.layout(), "scannet");
  EXPECT_EQ(sequence.camera(), (Camera{578, 580, 319.5F, 243.5F, 640, 480}));
  EXPECT_THAT(sequence.warnings(), IsEmpty());
  EXPECT_THAT(shifts(sequence.ground_truth()),
              ElementsAre(at(0, 0), at(1, -HUGE_VAL), at(2, 2), at(10, 10)));
  EXPECT_THAT(reds(sequence), ElementsAre(-1, -1, -1, 10));
  EXPECT_EQ(sequence.color().value().camera, (Camera{1170, 1168, 646.5F, 489.5F, 1296, 968}));
  EXPECT_TRUE(sequence.color().value().registered);

  write("intrinsic/extrinsic_depth.txt", shifted(2));
  const auto apart = open_sequence(root()).color().value();
  EXPECT_FALSE(apart.registered);
  EXPECT_EQ(apart.color_from_depth.translation[0], 2);

  write_depth("frames/depth/0.png", 1000, 320, 240);
  write_color("frames/color/10.jpg", 10, 648, 484);
  const Sequence resized = open_sequence(root());
  EXPECT_EQ(resized.camera(), (Camera{289, 290, 159.5F, 121.5F, 320, 240}));
  EXPECT_EQ(resized.color().value().camera, (Camera{585, 584, 323, 244.5F, 648, 484}));
  EXPECT_THAT(resized.warnings(), ElementsAre(HasSubstr("scaled")));
}

TEST_F(DataSets, ReplicaHasItsOwnCameraAndUnits) {
  write_depth("room0/results/depth000000.png", 1000, 1200, 680);
  write_depth("room0/results/depth000001.png", 1000, 1200, 680);
  write_color("room0/results/frame000001.jpg", 4);
  write("room0/traj.txt", shifted(5) + shifted(6));
  for (const char* name : {"room0", "room0/results"}) {
    const Sequence sequence = open_sequence(root() / name, {.color = true});
    EXPECT_EQ(sequence.layout(), "replica");
    EXPECT_EQ(sequence.camera(), (Camera{600, 600, 599.5F, 339.5F, 1200, 680}));
    EXPECT_EQ(sequence.depth_scale(), 6553.5F);
    EXPECT_THAT(shifts(sequence.ground_truth()), ElementsAre(at(0, 5), at(1, 6)));
    EXPECT_THAT(reds(sequence), ElementsAre(-1, 4));
  }
  write("cam_params.json",
        R"({"camera": {"w": 1200, "h": 680, "fx": 7, "fy": 8, "cx": 600, "cy": 340}})");
  EXPECT_EQ(open_sequence(path("room0")).camera(), (Camera{7, 8, 600, 340, 1200, 680}));
}

TEST_F(DataSets, ARawFileOfAnyLengthIsReadWithOrWithoutColour) {
  for (const bool with_color : {false, true}) {
    std::string bytes;
    std::vector<int> expected;
    for (char count = 1; count <= 14; ++count) {
      bytes += raw_record(count, with_color);
      expected.push_back(with_color ? count : -1);
      for (const std::size_t left_over : {0, 3, 11}) {
        write("a.raw", bytes + raw_record(0, with_color).substr(0, left_over));
        const Sequence sequence =
            open_sequence(path("a.raw"), {.camera = Camera{1, 1, 0.5F, 0}, .color = true});
        EXPECT_EQ(reds(sequence), expected) << with_color << " " << left_over;
        EXPECT_EQ(sequence.warnings().size(), left_over != 0);
      }
    }
  }
}

TEST_F(DataSets, ARawFileIsReadPast4GiB) {
  constexpr std::size_t kRecord = 16 + 5 * 640 * 480;
  constexpr std::size_t kLast = 2800;
  const std::string header("\x80\x02\0\0\xe0\x01\0\0", 8);
  {
    std::ofstream sparse(path("long.raw"), std::ios::binary);
    sparse << header;
    sparse.seekp(kLast * kRecord);
    sparse << header << std::string(2 * 640 * 480, 1) << header << std::string(3 * 640 * 480, 9);
  }
  const Sequence sequence = open_sequence(path("long.raw"), {.frames = {kLast}, .color = true});
  EXPECT_EQ(sequence.camera(), (Camera{531.15F, 531.15F, 320, 240, 640, 480}));
  EXPECT_THAT(sequence.warnings(), ElementsAre(HasSubstr("--camera")));
  EXPECT_EQ(pixels(*sequence.begin())[640 * 480 - 1], 257);
  EXPECT_THAT(reds(sequence), ElementsAre(9));

  const Sequence hole = open_sequence(path("long.raw"), {.frames = {5, 6}});
  EXPECT_THAT(error_of([&] { *hole.begin(); }), HasSubstr("frame 5 does not start with"));
}

TEST_F(DataSets, WhatIsNotARawFileIsNamed) {
  write("a.raw", "some camera's own format");
  EXPECT_THAT(error_of([&] { open_sequence(path("a.raw")); }), HasSubstr("not SLAMBench's .raw"));
  write("a.raw", raw_record(1, false).substr(0, 10));
  EXPECT_THAT(error_of([&] { open_sequence(path("a.raw")); }), HasSubstr("cut short after 10"));
  write("a.raw", std::string{0, 32, 0, 0, 1, 0, 0, 0});
  EXPECT_THAT(error_of<LimitExceeded>([&] { open_sequence(path("a.raw")); }), HasSubstr("8192x1"));
}

TEST_F(DataSets, APipesFramesMayHaveTimestampsAndColour) {
  using namespace std::string_literals;
  ASSERT_EQ(mkfifo(path("camera").c_str(), 0600), 0);
  const std::jthread capture([&] {
    write("camera",
          "depth 1 1 0.5\n\1\0color 2 1\nabcdefdepth 1 1 1.5\r\n\2\0depth 1 1 1\n\3\0dep"s);
  });
  const Sequence sequence =
      open_sequence(path("camera"), {.camera = Camera{1, 1, 0, 0}, .frames = {1}, .color = true});
  EXPECT_EQ(sequence.size(), 0);
  const SequenceFrame first = *sequence.begin();
  EXPECT_THAT(reds(sequence), ElementsAre('a', -1));
  EXPECT_EQ(first.timestamp, 1.5);
  EXPECT_EQ(*pixels(first), 2);
  EXPECT_EQ(sequence.color().value().camera.width, 2);
  EXPECT_EQ(sequence.color().value().frames_without, 1);
  EXPECT_THAT(sequence.warnings(), ElementsAre(HasSubstr("out of order"), HasSubstr("frame 3")));
}

}  // namespace
}  // namespace saccade::test
