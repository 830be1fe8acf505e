// The rows of stereo matching and of stereo odometry.
#include "scene/stereo.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "bench/job.hpp"
#include "commands/stereo_commands.hpp"
#include "common/timing.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {
namespace {

Workload stereo_workload(const Device& device, Placement placement,
                         const scene::StereoImages& images, int max_disparity,
                         const Image<float>& truth) {
  const PlacedBytes left(device, placement, images.left);
  const PlacedBytes right(device, placement, images.right);
  const auto matcher = std::make_shared<StereoMatcher>(device, StereoOptions{max_disparity});
  const auto result = std::make_shared<Disparity>();
  return {[=, &images] {
            *result = matcher->match(left.view_as(images.left), right.view_as(images.right));
            return static_cast<std::size_t>(100 * result->valid_share);
          },
          [result, &truth] { return score_disparity(result->pixels, truth); }};
}

/// KITTI's measure: the mean error over stretches of a length, as a share of that length.
double drift_of(const Trajectory& found, const Trajectory& truth, std::size_t frames) {
  const auto length_of = [](const Pose& pose) {
    return std::hypot(pose.translation[0], pose.translation[1], pose.translation[2]);
  };
  const auto step = [](const Trajectory& path, std::size_t first, std::size_t last) {
    return inverse(path[first].world_from_camera) * path[last].world_from_camera;
  };
  double sum = 0;
  int count = 0;
  for (std::size_t span = frames; span < found.size() && span <= 8 * frames; span += frames) {
    for (std::size_t first = 0; first + span < found.size(); first += 10, ++count) {
      double length = 0;
      for (std::size_t at = first; at < first + span; ++at)
        length += length_of(step(truth, at, at + 1));
      sum +=
          length_of(inverse(step(truth, first, first + span)) * step(found, first, first + span)) /
          length;
    }
  }
  return sum / count;
}

void add_drive(const AddCase& add, int frames, std::size_t stretch) {
  const StereoRig rig = scene::car_rig();
  std::vector<scene::StereoImages> images(frames);
  Trajectory truth(frames);
  detail::ThreadPool(0).for_each(frames, [&](int frame) {
    truth[frame] = {1.0 * frame, scene::drive_pose(frame)};
    images[frame] =
        scene::render_stereo(scene::street(frame), rig, scene::drive_pose(frame), frame);
  });
  const auto measure_drive = [&](const Device& device) -> Json {
    StereoOdometry odometry(device, rig);
    std::vector<PlacedBytes> pinned;
    for (const auto& [left, right] : images) {
      pinned.emplace_back(device, Placement::pinned, left);
      pinned.emplace_back(device, Placement::pinned, right);
    }
    Trajectory found;
    std::vector<double> times;
    int tracked = 0;
    // The first frames only set the workspace up.
    for (const int count : {10, frames}) {
      odometry.reset();
      found.clear();
      times.clear();
      tracked = 0;
      for (int frame = 0; frame < count; ++frame) {
        OdometryResult result;
        times.push_back(time_of([&] {
          result = odometry.process(pinned[2 * frame].view_as(images[frame].left),
                                    pinned[2 * frame + 1].view_as(images[frame].right));
        }));
        found.push_back({1.0 * frame, result.world_from_camera});
        tracked += result && result.segment == 0 ? 1 : 0;
      }
    }
    return {{"milliseconds", median(times)},
            {"p99_milliseconds", percentile_99(times)},
            {"mean_milliseconds", std::reduce(times.begin(), times.end()) / frames},
            {"frames", frames},
            {"tracked", tracked},
            {"ate_rmse", absolute_trajectory_error(found, truth).value().rmse},
            {"drift", drift_of(found, truth, stretch)}};
  };
  add({fmt::format("a drive of {} frames, 1242x375", frames), measure_drive});
}

}  // namespace

void bench_stereo(const AddCase& add, BenchImages /*images*/) {
  constexpr int kFrame = 60;
  for (const auto& [width, max_disparity] : {std::pair(1242, 128), {1920, 256}}) {
    StereoRig rig = scene::car_rig(width);
    if (width == 1920) rig = scene::rig_of(scene::default_camera(1920, 1080), 0.54);
    const scene::Scene street = scene::street(kFrame);
    const scene::StereoImages images =
        scene::render_stereo(street, rig, scene::drive_pose(kFrame), 0);
    const Image<float> truth = scene::render_disparity(street, rig, scene::drive_pose(kFrame));
    const int disparities = max_disparity;
    const auto measure_pair = [&](const Device& device) {
      return measure(device,
                     [&](Placement placement) {
                       return stereo_workload(device, placement, images, disparities, truth);
                     },
                     {Placement::pinned, Placement::pageable});
    };
    const auto save = [&](const std::filesystem::path& folder) -> Json {
      write_png(folder / "left.png", images.left.view());
      write_png(folder / "right.png", images.right.view());
      write_disparity(folder / "truth.pfm", truth.view());
      return {{"max_disparity", disparities}};
    };
    add({fmt::format("{}x{}, {} disparities", width, rig.left.height, disparities), measure_pair,
         save});
  }
}

void bench_odometry(const AddCase& add, BenchImages /*images*/) { add_drive(add, 40, 30); }

void bench_drive(const AddCase& add, BenchImages /*images*/) { add_drive(add, 1000, 100); }

}  // namespace saccade::cli
