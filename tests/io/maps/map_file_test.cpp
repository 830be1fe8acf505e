// Invalid values that a map's checksum cannot reveal. tests/slam has whole, truncated and damaged
// maps.
#include <cmath>
#include <functional>

#include "slam/saved_map.hpp"
#include "support/scratch_folder.hpp"

namespace saccade::test {
namespace {

using detail::SavedMap;
using testing::HasSubstr;

TEST(SavedMapCheck, RefusesNumbersThatNoScanGives) {
  const auto error_after = [](const std::function<void(SavedMap&, detail::Keyframe&)>& change) {
    SavedMap map{.voxel_size = 0.01F, .last_pose = Pose{}};
    map.volume.blocks.resize(detail::kFirstSlot);
    map.keyframe_map.current = 0;
    detail::Keyframe& keyframe = map.keyframe_map.graph.keyframes.emplace_back();
    keyframe.view.camera = {5, 5, 1, 1, 2, 2};
    change(map, keyframe);
    return error_of<Error>([&] { map.check(); });
  };
  EXPECT_EQ(error_after([](auto& map, auto&) { map.last_pose->translation[0] = 7e6; }),
            "nothing was thrown");
  EXPECT_THAT(error_after([](auto& map, auto&) { map.last_pose->translation[0] = 1e12; }),
              HasSubstr("too far"));
  EXPECT_THAT(error_after([](auto&, auto& key) { key.world_from_camera.translation[2] = -1e300; }),
              HasSubstr("too far"));
  EXPECT_THAT(error_after([](auto&, auto& key) { key.color_motion.readout.turn.y = NAN; }),
              HasSubstr("motion is not finite"));
  EXPECT_THAT(error_after([](auto&, auto& key) {
                key.landmarks.points = {{0, INFINITY, 1}};
              }),
              HasSubstr("landmark"));
}

}  // namespace
}  // namespace saccade::test
