// Saving a map, and going on from it.
#include "slam/saved_map.hpp"

#include <zlib.h>

#include <cstdlib>
#include <cstring>

#include "support/backends.hpp"
#include "support/color.hpp"
#include "support/scratch_folder.hpp"

namespace saccade::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class SavedMaps : public BackendTest, public ScratchFolder {};
SACCADE_TEST_ON_ALL(SavedMaps);

TEST_P(SavedMaps, LoadWholeOnAnotherBackEndAndTheScanGoesOnFromAnywhere) {
  const Device cpu({.backend = Backend::cpu});
  Slam first(cpu, kColorCamera, {.voxel_size = 0.03F});
  scan_room_in_color(first, 120, 5);
  save_map(path("room.map"), first);

  Slam slam = load_map(path("room.map"), device(), kColorCamera);
  save_map(path("again.map"), slam);
  EXPECT_TRUE(read("again.map") == read("room.map"));
  EXPECT_EQ(slam.mesh().triangles, first.mesh().triangles);

  EXPECT_TRUE(slam.process(Rgbd(12).frame()).relocalized);
  for (int number = 13; number < 150; number += 5) {
    const SlamResult result = slam.process(Rgbd(number).frame());
    ASSERT_LT(metres_apart(result.world_from_camera, true_pose(number)), 0.02) << number;
  }
  EXPECT_GT(slam.volume().memory_used(), first.volume().memory_used());

  const Camera other = scene::default_camera(240, 160);
  Slam with_other = load_map(path("room.map"), device(), other);
  EXPECT_LT(
      metres_apart(with_other.process(Rgbd(30, other).frame()).world_from_camera, true_pose(30)),
      0.02);
  EXPECT_EQ(with_other.process(Rgbd(31, other).frame()).status, TrackingStatus::tracked);
}

TEST_P(SavedMaps, OfDepthAloneOrOfNothingGoOnFromTheLastPose) {
  Slam slam(device(), kSmallCamera, {.voxel_size = kCoarseVoxel, .truncation = 0.07F});
  for (const int end : {2, 4}) {
    save_map(path("room.map"), slam);
    const Mesh mesh = slam.mesh();
    slam = load_map(path("room.map"), device(), kSmallCamera);
    EXPECT_TRUE(slam.mesh() == mesh);
    EXPECT_LT(metres_apart(scan_room(slam, end - 2, end).back(), true_pose(end - 1)), 0.005);
  }
  EXPECT_THAT(error_of<LimitExceeded>([&] {
                return load_map(path("room.map"), device(), kSmallCamera, {.memory_budget = 4096});
              }),
              HasSubstr("memory_budget is 4096"));
}

/// version1.map holds frames 0 to 30 of the room, at this camera's size. It must never be written
/// anew.
class Version1 : public testing::Test, public ScratchFolder {
 protected:
  Version1() { std::filesystem::copy(SACCADE_VERSION_1_MAP, path("room.map")); }

  Slam load(const char* name) const { return load_map(path(name), cpu_, camera_); }
  std::string refusal(const std::string& bytes) const {
    write("bad.map", bytes);
    return error_of([&] { return load("bad.map"); });
  }

  const Camera camera_ = scene::default_camera(96, 72);
  const Device cpu_{{.backend = Backend::cpu}};
};

TEST_F(Version1, OpensWithItsSurfaceColorAndKeyframes) {
  Slam slam = load("room.map");
  EXPECT_LT(
      scene::mean_surface_error(scene::furnished_room(), slam.mesh(), scene::hand_held_pose(0)),
      0.02);
  EXPECT_LT(
      color_error(slam.volume().render_color(camera_, true_pose(15)), Rgbd(15, camera_).color), 20);
  const SlamResult result = slam.process(Rgbd(31, camera_).frame());
  EXPECT_LT(metres_apart(result.world_from_camera, true_pose(31)), 0.03);
  EXPECT_EQ(result.keyframe, 1);
}

TEST_F(Version1, OpensWhole) {
  Slam slam = load("room.map");
  EXPECT_EQ(slam.mesh().vertices.size(), 1882);
  const detail::SavedMap map = detail::SavedMap::of(slam);
  EXPECT_EQ(map.volume.blocks.size() - detail::kFirstSlot, 67);
  EXPECT_TRUE(map.keyframe_map.covers_volume);
  EXPECT_EQ(map.keyframe_map.current, 1);
  const detail::KeyframeGraph& graph = map.keyframe_map.graph;
  ASSERT_EQ(graph.size(), 2);
  EXPECT_EQ(graph.keyframes[0].landmarks.points.size(), 235);
  EXPECT_EQ(graph.keyframes[1].landmarks.points.size(), 229);
  EXPECT_EQ(graph.keyframes[1].view.camera, camera_);
  EXPECT_FLOAT_EQ(graph.keyframes[0].range, 2.052F);
  EXPECT_EQ(graph.odometry_edges.size(), 1);
  EXPECT_EQ(graph.loop_edges.size(), 0);
}

TEST_F(Version1, LoadedAndSavedGivesTheSameBytes) {
  Slam slam = load("room.map");
  save_map(path("again.map"), slam);
  EXPECT_TRUE(read("again.map") == read("room.map"));
}

TEST_F(Version1, OfARealRecordingGivesTheVerticesThatItDidWhenItWasSaved) {
  const char* data = std::getenv("SACCADE_DATA");
  const auto file = std::filesystem::path(data != nullptr ? data : SACCADE_DEFAULT_DATA) /
                    "../cases/version1.map";
  if (!exists(file)) GTEST_SKIP() << file << " is absent; set SACCADE_DATA";
  const Camera camera{129.3F, 129.1F, 79.6F, 63.8F, 160, 120};
  EXPECT_EQ(load_map(file, cpu_, camera).mesh().vertices.size(), 4048);
}

TEST_F(Version1, CutDamagedNewerOrForeignIsRefusedByName) {
  const std::string whole = read("room.map");
  EXPECT_THAT(refusal(whole.substr(0, whole.size() - 1)),
              AllOf(HasSubstr("bad.map"), HasSubstr("cut short")));
  EXPECT_THAT(refusal(whole.substr(0, 10)), HasSubstr("ends too soon"));
  EXPECT_THAT(refusal(whole + '\n'), HasSubstr("damaged"));
  EXPECT_THAT(refusal(""), HasSubstr("not a saved map"));
  EXPECT_THAT(refusal("ply\nformat ascii 1.0\n"), HasSubstr("not a saved map"));
  EXPECT_THAT(refusal(whole.substr(0, 8) + '\2' + whole.substr(9)), HasSubstr("version 2"));
  EXPECT_THAT(error_of([&] { return load("absent.map"); }), HasSubstr("absent.map"));
  for (std::size_t at = 20; at < whole.size();
       at += at < 200 || at + 200 > whole.size() ? 1 : 4999) {
    std::string damaged = whole;
    damaged[at] = static_cast<char>(~damaged[at]);
    ASSERT_THAT(refusal(damaged), HasSubstr("damaged")) << at;
  }
}

TEST_F(Version1, WithAValidChecksumButAnEdgeToNoKeyframeIsRefused) {
  // It ends with an odometry edge of 112 bytes, a count of no loop edges, and the checksum.
  std::string bytes = read("room.map");
  bytes[bytes.size() - 116] = 9;
  const auto checksum = static_cast<std::uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size() - 4));
  std::memcpy(&bytes[bytes.size() - 4], &checksum, 4);
  EXPECT_THAT(refusal(bytes), HasSubstr("a link joins no keyframes"));
}

}  // namespace
}  // namespace saccade::test
