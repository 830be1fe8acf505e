// Tracking in a saved map without changing it.
#include "saccade/map_file.hpp"
#include "support/backends.hpp"
#include "support/color.hpp"
#include "support/scratch_folder.hpp"

namespace saccade::test {
namespace {

class Localizing : public BackendTest, public ScratchFolder {
 protected:
  Slam in_saved_room() {
    Slam mapper(Device({.backend = Backend::cpu}), kColorCamera,
                {.voxel_size = 0.03F, .free_space = true});
    scan_room_in_color(mapper, 120, 5);
    save_map(path("room.map"), mapper);
    Slam slam = load_map(path("room.map"), device(), kColorCamera, {.localize = true});
    EXPECT_EQ(slam.volume().occupancy().cells, mapper.volume().occupancy().cells);
    return slam;
  }
};
SACCADE_TEST_ON_ALL(Localizing);

TEST_P(Localizing, FindsTheCameraAnywhereAndChangesNothing) {
  Slam slam = in_saved_room();
  const Mesh mesh = slam.mesh();
  const OccupancyGrid grid = slam.volume().occupancy();
  for (const int number : {12, 14, 16, 93, 96, 99, 47}) {
    const SlamResult result = slam.process(Rgbd(number).frame());
    ASSERT_EQ(result.status, TrackingStatus::tracked) << number;
    EXPECT_LT(metres_apart(result.world_from_camera, true_pose(number)), 0.02) << number;
    EXPECT_FALSE(result.fused);
  }
  EXPECT_TRUE(slam.mesh() == mesh);
  EXPECT_EQ(slam.volume().occupancy().cells, grid.cells);
}

TEST_P(Localizing, PlacesNoFrameOfAnotherScene) {
  Slam slam = in_saved_room();
  for (int step = 0; step < 6; ++step) {
    const Rgbd hall(scene::ring_hall(), kColorCamera, scene::lap_pose(step / 6.0), step);
    EXPECT_EQ(slam.process(hall.frame()).status, TrackingStatus::lost) << step;
    EXPECT_EQ(slam.process({depth_view(hall.depth)}).status, TrackingStatus::lost) << step;
  }
}

TEST(LocalizingWithNoMap, IsRefused) {
  Slam slam(Device({.backend = Backend::cpu}), kSmallCamera, {.localize = true});
  EXPECT_THAT(error_of<InvalidArgument>([&] { slam.process({depth_view(room_frame(0))}); }),
              testing::HasSubstr("no map to localize in"));
}

}  // namespace
}  // namespace saccade::test
