#include "core/rigid.hpp"
#include "saccade/sequence.hpp"
#include "support/scratch_folder.hpp"

namespace saccade::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;
using testing::IsEmpty;

const SequenceOptions kSmallCamera{.camera = Camera{7, 7, 3.5F, 2.5F}};

std::vector<std::string> names(const Sequence& sequence) {
  std::vector<std::string> result;
  for (const SequenceFrame& frame : sequence) {
    result.push_back(frame.path.filename().string());
  }
  return result;
}

class Layouts : public testing::Test, protected ScratchFolder {
 protected:
  std::filesystem::path tum_folder(const std::string& name, int width = 640) {
    write_depth(name + "/depth/1.5.png", 5000, width, 480);
    write(name + "/depth.txt", "# timestamp filename\n1.5 depth/1.5.png\n");
    return root() / name;
  }

  /// Expects the files to be read in the order given, and returns their timestamps.
  std::vector<double> timestamps_in_order(const std::vector<std::string>& files) {
    const std::string folder = "from " + files.front() + "/";
    for (const std::string& file : files) {
      write_depth(folder + file, 1000);
    }
    const Sequence sequence = open_sequence(root() / folder, kSmallCamera);
    EXPECT_THAT(names(sequence), ElementsAreArray(files));
    return sequence.timestamps();
  }
};

TEST_F(Layouts, TumTakesItsCameraFromTheFoldersNameHoweverItIsReached) {
  const std::filesystem::path folder = tum_folder("rgbd_dataset_freiburg1_xyz");
  std::filesystem::create_directory_symlink(folder, root() / "link");
  for (const std::filesystem::path& path : {folder, folder / "", folder / ".", root() / "link"}) {
    const Sequence sequence = open_sequence(path);
    EXPECT_EQ(sequence.layout(), "tum");
    EXPECT_EQ(sequence.camera(), (Camera{517.3F, 516.5F, 318.6F, 255.3F, 640, 480})) << path;
    EXPECT_EQ(sequence.depth_scale(), 5000);
    EXPECT_THAT(sequence.warnings(), IsEmpty());
    EXPECT_THAT(sequence.ground_truth(), IsEmpty());
  }
  EXPECT_EQ(open_sequence(tum_folder("rgbd_dataset_freiburg2_desk")).camera().cx, 325.1F);
  EXPECT_EQ(open_sequence(tum_folder("fr3_teddy")).camera().cx, 320.1F);
}

TEST_F(Layouts, ARenamedTumFolderGetsTheDefaultCameraAndAWarning) {
  const Sequence sequence = open_sequence(tum_folder("freiburg1_all/office"));
  EXPECT_EQ(sequence.camera().fx, 525);
  EXPECT_THAT(sequence.warnings(), ElementsAre(HasSubstr("--camera")));
}

TEST_F(Layouts, AnImpliedCameraIsNotUsedForFramesOfAnotherSize) {
  EXPECT_THAT(error_of([&] { open_sequence(tum_folder("freiburg1", 848)); }),
              AllOf(HasSubstr("848x480"), HasSubstr("640x480"), HasSubstr("--camera")));
}

TEST_F(Layouts, OptionsOverrideWhatTheLayoutImplies) {
  const std::filesystem::path folder = tum_folder("freiburg1");
  write("freiburg1/camera-intrinsics.txt", "not read");
  const Sequence sequence =
      open_sequence(folder, {.camera = Camera{500, -501, 320, 240}, .depth_scale = 1000});
  EXPECT_EQ(sequence.camera(), (Camera{500, -501, 320, 240, 640, 480}));
  EXPECT_EQ(sequence.begin()->depth.units_per_metre(), 1000);
}

TEST_F(Layouts, TumsListMayBeUnsortedAndComeFromWindowsOrASpreadsheet) {
  for (const char* name : {"depth/a b.png", "depth/c.png", "depth/d.png"}) {
    write_depth(name, 5000);
  }
  write("depth.txt",
        "time,file\r\n2.5,depth\\c.png,checked\r\n1.5\t\"depth/a b.png\"\r\n3 depth/d.png");
  write("groundtruth.txt", "1.5 1 2 3 0 0 0 1\n");
  const Sequence sequence = open_sequence(root(), kSmallCamera);
  EXPECT_THAT(names(sequence), ElementsAre("a b.png", "c.png", "d.png"));
  EXPECT_THAT(sequence.timestamps(), ElementsAre(1.5, 2.5, 3));
  EXPECT_THAT(sequence.ground_truth().at(0).world_from_camera.translation, ElementsAre(1, 2, 3));
  EXPECT_FALSE(sequence.begin()->prior.has_value());

  write("depth.txt", "n/a depth/c.png\n3 depth/d.png\n");
  EXPECT_THAT(error_of([&] { open_sequence(root()); }), HasSubstr("depth.txt: line 1: 'n/a'"));
}

TEST_F(Layouts, SevenScenesHasItsOwnCameraAndAPoseFileForEachFrame) {
  for (const std::string frame : {"000000", "000001", "000005"}) {
    write_depth("seq-01/frame-" + frame + ".depth.png", 1000, 640, 480);
    write("seq-01/frame-" + frame + ".color.png", "not read");
  }
  write("seq-01/frame-000001.pose.txt",
        "-inf -inf -inf -inf\n-inf -inf -inf -inf\n-inf -inf -inf -inf\n-inf -inf -inf -inf\n");
  write("seq-01/frame-000005.pose.txt", "1 0 0 4\t\r\n0 1 0 5\t\r\n0 0 1 6\t\r\n0 0 0 1\t\r\n");
  const Sequence sequence = open_sequence(root() / "seq-01");
  EXPECT_EQ(sequence.layout(), "7-scenes");
  EXPECT_EQ(sequence.camera(), (Camera{585, 585, 320, 240, 640, 480}));
  EXPECT_EQ(sequence.depth_scale(), 1000);
  EXPECT_THAT(sequence.timestamps(), ElementsAre(0, 1, 5));
  const Trajectory truth = sequence.ground_truth();
  ASSERT_EQ(truth.size(), 2);
  EXPECT_FALSE(detail::is_finite(truth[0].world_from_camera));
  EXPECT_EQ(truth[1].timestamp, 5);
  EXPECT_EQ(truth[1].world_from_camera, (Pose{.translation = {4, 5, 6}}));

  write("camera-intrinsics.txt", "570 0 320\n0 570 240\n0 0 1\n");
  EXPECT_EQ(open_sequence(root() / "seq-01").camera().fx, 570);
  EXPECT_THAT(error_of([&] { open_sequence(root()); }),
              HasSubstr("such as " + path("seq-01").string()));
}

TEST_F(Layouts, AFoldersFramesAreInNumericOrderAndStampedWithTheirNumbers) {
  EXPECT_THAT(timestamps_in_order({"0.png", "1.png", "2.png", "10.png"}), ElementsAre(0, 1, 2, 10));
  EXPECT_THAT(timestamps_in_order({"cam2_9.png", "cam2_010.PNG"}), ElementsAre(9, 10));
  EXPECT_THAT(timestamps_in_order({"9.75.png", "10.25.png", "10.5.png"}),
              ElementsAre(9.75, 10.25, 10.5));
}

TEST_F(Layouts, NamesWithoutRisingNumbersAreStampedWithTheirPositions) {
  EXPECT_THAT(timestamps_in_order({"a.png", "b.png"}), ElementsAre(0, 1));
  EXPECT_THAT(timestamps_in_order({"9_d16.png", "10_d16.png"}), ElementsAre(0, 1));
}

TEST_F(Layouts, AFolderMayKeepItsFramesUnderDepthAndItsCameraBeside) {
  write_depth("depth/0.png", 1000);
  write("depth/._0.png", "left by macOS");
  write("depth/notes.txt", "not a frame");
  write("preview.png", "not a frame");
  EXPECT_THAT(error_of<InvalidArgument>([&] { open_sequence(root()); }), HasSubstr("--camera"));

  write("camera-intrinsics.txt", "7 0 3.5\n0 7 2.5\n0 0 1\n");
  const Sequence sequence = open_sequence(root());
  EXPECT_EQ(sequence.layout(), "folder");
  EXPECT_EQ(sequence.camera(), (Camera{7, 7, 3.5F, 2.5F, 8, 6}));
  EXPECT_THAT(names(sequence), ElementsAre("0.png"));
}

TEST_F(Layouts, WhatIsNotARecordingIsNamed) {
  EXPECT_THAT(error_of([&] { open_sequence(root()); }), HasSubstr("no recording here"));
  EXPECT_THAT(error_of([&] { open_sequence(path("absent")); }), HasSubstr("No such file"));
  write("video.mkv", "");
  EXPECT_THAT(error_of([&] { open_sequence(path("video.mkv")); }), HasSubstr("give the folder"));
}

TEST_F(Layouts, AVgaCameraOnOtherSensorsFramesGetsAWarning) {
  const SequenceOptions vga{.camera = Camera{525, 525, 319.5F, 239.5F}};
  for (const auto& [width, height] : {std::pair{848, 480}, {512, 424}, {320, 240}}) {
    write_depth("0.png", 1000, width, height);
    EXPECT_THAT(open_sequence(root(), vga).warnings(), ElementsAre(HasSubstr("far off centre")));
  }
  write_depth("0.png", 1000, 637, 479);
  EXPECT_THAT(open_sequence(root(), vga).warnings(), IsEmpty());
}

}  // namespace
}  // namespace saccade::test
