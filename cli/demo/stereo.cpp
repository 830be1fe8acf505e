// The demo's stereo matching and odometry: a car drives down a generated street.
#include "scene/stereo.hpp"

#include <fmt/core.h>

#include "commands/stereo_commands.hpp"
#include "common/files.hpp"
#include "demo/stills.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {
namespace {

constexpr int kFrames = 24;

/// It is in KITTI's layout.
void write_drive(const std::filesystem::path& folder, const StereoRig& rig, int threads) {
  make_output_folder(folder / "image_0");
  make_output_folder(folder / "image_1");
  Trajectory truth(kFrames);
  detail::ThreadPool(threads).for_each(kFrames, [&](int frame) {
    truth[frame] = {1.0 * frame, scene::drive_pose(frame)};
    const auto [left, right] =
        scene::render_stereo(scene::street(frame), rig, scene::drive_pose(frame), frame);
    write_png(folder / fmt::format("image_0/{:06}.png", frame), left.view());
    write_png(folder / fmt::format("image_1/{:06}.png", frame), right.view());
  });
  write_trajectory(folder / "groundtruth.txt", truth);
  const auto projection = [&camera = rig.left](double shift) {
    return fmt::format("{} 0 {} {} 0 {} {} 0 0 0 1 0", camera.fx, camera.cx, camera.fx * shift,
                       camera.fy, camera.cy);
  };
  write_file(folder / "calib.txt", fmt::format("P0: {}\nP1: {}\n", projection(0),
                                               projection(rig.right_from_left.translation[0])));
}

}  // namespace

Report show_stereo(const Demo& demo) {
  const StereoRig rig = scene::car_rig(620);
  const std::filesystem::path drive = demo.folder / "drive";
  write_drive(drive, rig, demo.device.threads());
  write_disparity(drive / "disparity.pfm",
                  scene::render_disparity(scene::street(0), rig, scene::drive_pose(0)).view());
  const Report report = match_stereo(demo.device, {.left = drive / "image_0/000000.png",
                                                   .right = drive / "image_1/000000.png",
                                                   .output = demo.folder / "disparity.pfm",
                                                   .picture = demo.folder / "disparity.png",
                                                   .truth = drive / "disparity.pfm",
                                                   .options = {.max_disparity = 64},
                                                   .repeat = kRepeat});
  return summarise(report, "stereo",
                   fmt::format("{:.0f}% of a street's pixels matched, and {:.1f}% over 2 px wrong",
                               100 * report.json.at("valid_share").number(),
                               100 * report.json.at("wrong_share").number()),
                   "drive/, disparity.pfm, disparity.png");
}

Report show_odometry(const Demo& demo) {
  const Report report = follow_rig(
      demo.device,
      {demo.folder / "drive", demo.folder / "drive.png", {.output = demo.folder / "odometry"}});
  return summarise(
      report, "odometry",
      fmt::format("an ATE of {:.1f} cm over {:.0f} m of that street, among traffic",
                  100 * report.json.at("ate_rmse").number(), report.json.at("length").number()),
      "odometry/, drive.png");
}

}  // namespace saccade::cli
