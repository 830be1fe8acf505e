// A folder of generated frames with their true poses, to scan.
#pragma once

#include <fmt/core.h>

#include "saccade/scan.hpp"
#include "support/color.hpp"
#include "support/scratch_folder.hpp"

namespace saccade::test {

class GeneratedRecording {
 public:
  void add(const Rgbd& frame, const Pose& world_from_camera) {
    write_png(folder.path(fmt::format("frames/depth/{}.png", truth.size())), frame.depth.view());
    write_png(folder.path(fmt::format("frames/color/{}.png", truth.size())), frame.color.view());
    truth.push_back({static_cast<double>(truth.size()), world_from_camera});
  }

  void add(const scene::Scene& scene, const Pose& world_from_camera) {
    add({scene, kColorCamera, world_from_camera, static_cast<int>(truth.size())},
        world_from_camera);
  }

  /// Adds every `step`-th frame of the hand-held path, from `first` to `last` either way.
  void add_room(int first, int last, int step) {
    for (int number = first; (last - number) * step >= 0; number += step) {
      add(scene::furnished_room(), scene::hand_held_pose(number));
    }
  }

  [[nodiscard]] std::filesystem::path path() const { return folder.root() / "frames"; }
  [[nodiscard]] ScanResult scan(const Device& device) const {
    return saccade::scan(device, path(), options);
  }

  /// The largest error of a reported position, in metres, with the first frames made to agree.
  [[nodiscard]] double worst_error(const Trajectory& found) const {
    const auto true_pose_of = [&](const StampedPose& pose) {
      return truth.at(static_cast<std::size_t>(pose.timestamp)).world_from_camera;
    };
    const Pose true_from_found = true_pose_of(found.at(0)) * inverse(found[0].world_from_camera);
    double worst = 0;
    for (const StampedPose& pose : found) {
      worst = std::max(worst,
                       metres_apart(true_from_found * pose.world_from_camera, true_pose_of(pose)));
    }
    return worst;
  }

  ScratchFolder folder;
  Trajectory truth;
  ScanOptions options{
      .slam = {.voxel_size = 0.03F},
      .sequence = {.camera = kColorCamera, .depth_scale = scene::kDepthUnitsPerMetre}};
};

}  // namespace saccade::test
