// Saving a map, and going on from it.
#include "slam/saved_map.hpp"

#include <zlib.h>

#include <cstdlib>
#include <cstring>

#include "support/backends.hpp"
#include "support/color.hpp"
#include "support/real_data.hpp"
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

constexpr std::size_t kHeaderBytes = 20;

template <class Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

/// What lies between the header and the checksum.
std::string body_of(const std::string& file) {
  return file.substr(kHeaderBytes, file.size() - kHeaderBytes - 4);
}

std::string file_of(std::uint32_t version, const std::string& body) {
  const std::string bytes = "\x89SACMAP\n" + bytes_of(version) +
                            bytes_of<std::uint64_t>(kHeaderBytes + body.size() + 4) + body;
  return bytes + bytes_of<std::uint32_t>(
                     crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

struct Section {
  std::string tag;
  std::string payload;
};

std::string file_of(const std::vector<Section>& sections) {
  std::string body;
  for (const auto& [tag, payload] : sections) {
    body.append(tag).append(bytes_of<std::uint64_t>(payload.size())).append(payload);
  }
  return file_of(2, body);
}

std::vector<Section> sections_of(const std::string& file) {
  const std::string body = body_of(file);
  std::vector<Section> sections;
  std::uint64_t length = 0;
  for (std::size_t at = 0; at < body.size(); at += 12 + length) {
    std::memcpy(&length, &body[at + 4], sizeof(length));
    sections.push_back({body.substr(at, 4), body.substr(at + 12, length)});
  }
  return sections;
}

/// version1.map holds frames 0 to 30 of the room, at this camera's size. It must never be written
/// anew.
class Version1 : public testing::Test, public ScratchFolder {
 protected:
  Version1() { std::filesystem::copy(SACCADE_VERSION_1_MAP, path("room.map")); }

  Slam load(const char* name) const { return load_map(path(name), cpu_, camera_); }
  std::string as_version2() const {
    Slam slam = load("room.map");
    save_map(path("version2.map"), slam);
    return read("version2.map");
  }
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

TEST_F(Version1, OfARealRecordingGivesTheVerticesThatItDidWhenItWasSaved) {
  const auto file = real_data("../cases/version1.map");
  SACCADE_NEED_DATA(file);
  const Camera camera{129.3F, 129.1F, 79.6F, 63.8F, 160, 120};
  EXPECT_EQ(load_map(file, cpu_, camera).mesh().vertices.size(), 4048);
}

TEST_F(Version1, CutDamagedNewerOrForeignIsRefusedByName) {
  for (const std::string& whole : {read("room.map"), as_version2()}) {
    EXPECT_THAT(refusal(whole.substr(0, whole.size() - 1)),
                AllOf(HasSubstr("bad.map"), HasSubstr("cut short")));
    EXPECT_THAT(refusal(whole.substr(0, 10)), HasSubstr("ends too soon"));
    EXPECT_THAT(refusal(whole + '\n'), HasSubstr("damaged"));
    EXPECT_THAT(refusal(whole.substr(0, 8) + '\3' + whole.substr(9)), HasSubstr("version 3"));
    for (std::size_t at = kHeaderBytes; at < whole.size();
         at += at < 200 || at + 200 > whole.size() ? 1 : 4999) {
      std::string damaged = whole;
      damaged[at] = static_cast<char>(~damaged[at]);
      ASSERT_THAT(refusal(damaged), HasSubstr("damaged")) << at;
    }
  }
  EXPECT_THAT(refusal(""), HasSubstr("not a saved map"));
  EXPECT_THAT(refusal("ply\nformat ascii 1.0\n"), HasSubstr("not a saved map"));
  EXPECT_THAT(error_of([&] { return load("absent.map"); }), HasSubstr("absent.map"));
}

TEST_F(Version1, WithAValidChecksumButAnEdgeToNoKeyframeIsRefused) {
  // It ends with an odometry edge of 112 bytes, and a count of no loop edges.
  std::string body = body_of(read("room.map"));
  body[body.size() - 112] = 9;
  EXPECT_THAT(refusal(file_of(1, body)), HasSubstr("a link joins no keyframes"));
}

// This fixes version 2's layout: its payloads are version 1's bytes, so nothing is lost either.
TEST_F(Version1, IsSavedAsVersion2WithEveryByte) {
  const std::vector<Section> sections = sections_of(as_version2());
  std::string tags;
  std::string payloads;
  for (const auto& [tag, payload] : sections) {
    tags += tag;
    payloads += payload;
  }
  EXPECT_EQ(tags, "INFOTSDFKEYFLINK");
  EXPECT_TRUE(payloads == body_of(read("room.map")));
  EXPECT_TRUE(file_of(sections) == as_version2());
}

using Version2 = Version1;

TEST_F(Version2, OpensWithItsSectionsInAnyOrderAndPassesOverAnOptionalOne) {
  std::vector<Section> sections = sections_of(as_version2());
  sections.push_back({"note", std::string(1500, 'x')});
  std::ranges::reverse(sections);
  write("later.map", file_of(sections));
  Slam slam = load("later.map");
  save_map(path("again.map"), slam);
  EXPECT_TRUE(read("again.map") == as_version2());
}

TEST_F(Version2, WithASectionThatIsUnknownMissingRepeatedOrTooLongIsRefused) {
  const std::vector<Section> sections = sections_of(as_version2());
  const auto refusal_with_last = [&](const std::vector<Section>& last) {
    std::vector<Section> changed(sections.begin(), sections.end() - 1);
    changed.insert(changed.end(), last.begin(), last.end());
    return refusal(file_of(changed));
  };
  const Section& links = sections.back();
  EXPECT_THAT(refusal_with_last({links, {"FREE", "space"}}), HasSubstr("a later Saccade"));
  EXPECT_THAT(refusal_with_last({}), HasSubstr("a section is missing"));
  EXPECT_THAT(refusal_with_last({links, links}), HasSubstr("a section twice"));
  EXPECT_THAT(refusal_with_last({{links.tag, links.payload + 'x'}}), HasSubstr("length is wrong"));
}

}  // namespace
}  // namespace saccade::test
