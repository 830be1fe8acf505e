// The demo's tracks, pose and stabilisation: a hand-held camera walks through the generated room.
#include <fmt/core.h>

#include <cmath>

#include "commands/still_commands.hpp"
#include "common/console.hpp"
#include "demo/stills.hpp"
#include "saccade/io.hpp"
#include "saccade/video.hpp"
#include "scene/planted_views.hpp"
#include "scene/render.hpp"

namespace saccade::cli {
namespace {

/// The second view is 15 cm to the side, and has turned by about 2 degrees.
Pose first_from_second() {
  constexpr double kTurn = 0.03;
  return {{std::cos(kTurn), 0, -std::sin(kTurn), 0, 1, 0, std::sin(kTurn), 0, std::cos(kTurn)},
          {0.14, 0.02, 0.05}};
}

Camera demo_camera() { return scene::default_camera(640, 480); }

void write_shaky_video(const std::filesystem::path& path, const Demo& demo) {
  constexpr int kFrames = 45;
  constexpr int kWidth = 480;
  constexpr int kHeight = 360;
  VideoWriter video(path, kWidth, kHeight);
  Registration warper(demo.device);
  for (int frame = 0; frame < kFrames; ++frame) {
    const double turn = 0.008 * std::sin(1.7 * frame);
    const Matrix3 view_from_frame{1,    -turn, 30 + 2 * frame + 5 * std::sin(2.3 * frame),
                                  turn, 1,     60 + 5 * std::cos(1.3 * frame),
                                  0,    0,     1};
    video.write(warper.warp(demo.views.a.view(), view_from_frame, kWidth, kHeight).view());
  }
  video.finish();
}

}  // namespace

Report show_track(const Demo& demo) {
  const Pose world_from_second = scene::hand_held_pose(0) * first_from_second();
  write_png(demo.folder / "step.png",
            scene::render_color(scene::furnished_room(), demo_camera(), world_from_second).view());
  Report report = track_points(demo.device, {.a = demo.folder / "a.png",
                                             .b = demo.folder / "step.png",
                                             .output = demo.folder / "tracks.csv",
                                             .picture = demo.folder / "tracks.png",
                                             .repeat = kRepeat});
  report.json.erase("mask");
  return summarise(
      report, "track",
      fmt::format("{} of {} corners followed, after a step to the side",
                  report.json.at("tracked").number(), report.json.at("points").number()),
      "step.png, tracks.csv, tracks.png");
}

Report show_pose(const Demo& demo) {
  Report report = find_pose(
      demo.device, {.a = demo.folder / "tracks.csv", .camera = demo_camera(), .repeat = kRepeat});
  report.json.erase("mask");
  if (report.failure) return summarise(report, "pose", report.failure->message, "");
  Pose found;
  for (std::size_t index = 0; index < 9; ++index) {
    found.rotation[index] =
        report.json.at("rotation").items()[index / 3].items()[index % 3].number();
    found.translation[index % 3] = report.json.at("translation").items()[index % 3].number();
  }
  const double turn = scene::rotation_error(found, inverse(first_from_second()));
  const double direction = scene::direction_error(found, inverse(first_from_second()));
  report.json.update({{"rotation_error", turn}, {"direction_error", direction}});
  return summarise(
      report, "pose",
      fmt::format(
          "from those tracks, the turn is {:.3f} degrees from the truth, and the direction {:.2f}",
          turn, direction),
      "");
}

Report show_stabilize(const Demo& demo) {
  // The rest of the demo needs no ffmpeg.
  try {
    write_shaky_video(demo.folder / "shaky.mp4", demo);
  } catch (const DeviceFailure& failure) {
    return {.json = {{"skipped", failure.what()}},
            .text = summary_line("stabilize", failure.what())};
  }
  const Report report =
      stabilize_video(demo.device, {demo.folder / "shaky.mp4", demo.folder / "steady.mp4"});
  return summarise(
      report, "stabilize",
      fmt::format("a shake of {:.1f} px falls to {:.2f}, with {:.0f}% cropped",
                  report.json.at("shake_before").number(), report.json.at("shake_after").number(),
                  100 * report.json.at("crop").number()),
      "shaky.mp4, steady.mp4");
}

}  // namespace saccade::cli
