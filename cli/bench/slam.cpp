#include "bench/slam.hpp"

#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>

#include "common/console.hpp"
#include "common/timing.hpp"

namespace saccade::cli {
namespace {

std::vector<Frame> pageable_views(const SlamInput& input) {
  std::vector<Frame> views(input.frames.size());
  for (std::size_t number = 0; number < views.size(); ++number) {
    views[number] = input.frame(number);
  }
  return views;
}

SlamPass run_pass(Slam& slam, const std::vector<Frame>& frames) {
  SlamPass pass;
  std::vector<SlamResult> tracked;
  tracked.reserve(frames.size());
  ProgressBar progress;
  // From one return to the next, so work that a frame leaves running counts towards its successor.
  double previous = now_in_milliseconds();
  for (std::size_t frame = 0; frame < frames.size(); ++frame) {
    const SlamResult result = slam.process(frames[frame]);
    const double now = now_in_milliseconds();
    if (frame >= kUntimedFrames) {
      pass.milliseconds.push_back(now - previous);
      pass.stage_times.push_back(result.stage_times);
    }
    previous = now;
    if (result.status == TrackingStatus::tracked) {
      pass.trajectory.push_back({static_cast<double>(frame), result.world_from_camera});
      tracked.push_back(result);
    } else {
      ++(result.status == TrackingStatus::lost ? pass.lost : pass.under_constrained);
    }
    progress.update(frame + 1, frames.size());
  }
  slam.finish();
  for (std::size_t index = 0; index < tracked.size(); ++index) {
    pass.trajectory[index].world_from_camera = slam.corrected_pose(tracked[index]);
  }
  return pass;
}

/// Builds the kernels and brings the clocks up. It has a Slam of its own, so that the timed one
/// still pays for its map's growth.
void warm_up(const Device& device, const Camera& camera, const SlamOptions& options,
             const std::vector<Frame>& frames) {
  constexpr double kMilliseconds = 300;
  Slam slam(device, camera, options);
  slam.process(frames[0]);
  slam.process(frames[1]);
  const double start = now_in_milliseconds();
  for (std::size_t frame = 2; now_in_milliseconds() - start < kMilliseconds; ++frame) {
    if (frame % frames.size() == 0) {
      slam.reset();
    }
    slam.process(frames[frame % frames.size()]);
  }
}

Json median_stage_times(const SlamPass& pass) {
  const auto median_of = [&](double StageTimes::*stage) {
    std::vector<double> times(pass.stage_times.size());
    std::ranges::transform(pass.stage_times, times.begin(), stage);
    return median(times);
  };
  return {{"preprocess", median_of(&StageTimes::preprocess)},
          {"track", median_of(&StageTimes::track)},
          {"integrate", median_of(&StageTimes::integrate)},
          {"raycast", median_of(&StageTimes::raycast)}};
}

Json measure_headline(const Device& device, const SlamInput& input, const SlamOptions& options,
                      const std::vector<Frame>& frames) {
  Slam slam(device, input.camera, options);
  const SlamPass pass = run_pass(slam, frames);
  const std::vector<double>& times = pass.milliseconds;
  Json row{{"milliseconds", median(times)},
           {"p99_milliseconds", percentile_99(times)},
           {"mean_milliseconds", std::reduce(times.begin(), times.end()) / times.size()},
           {"most_milliseconds", std::ranges::max(times)},
           {"untimed_frames", kUntimedFrames},
           {"map_bytes", slam.volume().memory_used()}};
  row.update(score_slam(input, pass, input.surface.empty() ? Mesh{} : slam.mesh()));
  return row;
}

}  // namespace

PinnedFrames pin(const Device& device, const SlamInput& input, std::size_t count) {
  PinnedFrames pinned{{}, pageable_views(input)};
  pinned.views.resize(count);
  const auto bytes_of = [](const auto& view) {
    constexpr std::size_t kAlignment = 16;
    return (sizeof(*view.data) * view.width * view.height + kAlignment - 1) / kAlignment *
           kAlignment;
  };
  std::size_t bytes = 0;
  for (const Frame& frame : pinned.views) {
    bytes += bytes_of(input.frames.front().view()) + bytes_of(frame.color.pixels);
  }
  pinned.memory = device.allocate_pinned(bytes);
  auto* next = static_cast<std::byte*>(pinned.memory.get());
  const auto copied = [&]<class Pixel>(ImageView<Pixel> view) {
    auto* pixels = reinterpret_cast<Pixel*>(std::exchange(next, next + bytes_of(view)));
    std::copy_n(view.data, view.width * view.height, pixels);
    view.data = view.data != nullptr ? pixels : nullptr;
    return view;
  };
  for (std::size_t number = 0; number < count; ++number) {
    Frame& frame = pinned.views[number];
    frame.depth = {copied(input.frames[number].view()), input.depth_scale};
    frame.color.pixels = copied(frame.color.pixels);
  }
  return pinned;
}

Workload slam_workload(const Device& device, const SlamInput& input) {
  const auto tracked = std::make_shared<std::size_t>();
  return {[slam = std::make_shared<Slam>(device, input.camera), &input, tracked,
           calls = std::size_t{0}]() mutable {
            const std::size_t period = 2 * input.frames.size();
            const std::size_t at = calls++ % period;
            const SlamResult result = slam->process(input.frame(std::min(at, period - 1 - at)));
            return *tracked += result.status == TrackingStatus::tracked ? 1 : 0;
          },
          [tracked] {
            return Json{{"tracked", *tracked}};
          }};
}

Json measure_slam(const Device& device, const SlamInput& input, const SlamOptions& options,
                  bool with_stage_times) {
  // The CPU reads all memory alike.
  const bool is_gpu = device.backend() != Backend::cpu;
  const PinnedFrames frames =
      is_gpu ? pin(device, input, input.frames.size()) : PinnedFrames{{}, pageable_views(input)};
  warm_up(device, input.camera, options, frames.views);
  Json row = measure_headline(device, input, options, frames.views);
  if (is_gpu) {
    Slam slam(device, input.camera, options);
    row["pageable_milliseconds"] = median(run_slam(slam, input).milliseconds);
  }
  if (with_stage_times) {
    SlamOptions staged = options;
    staged.time_stages = true;
    Slam slam(device, input.camera, staged);
    row["stage_milliseconds"] = median_stage_times(run_pass(slam, frames.views));
  }
  return row;
}

Json time_frames(const Device& device, const SlamInput& input, const SlamOptions& options,
                 std::size_t count) {
  const PinnedFrames frames = pin(device, input, std::min(count, input.frames.size()));
  Slam slam(device, input.camera, options);
  run_pass(slam, frames.views);
  slam.reset();
  const SlamPass pass = run_pass(slam, frames.views);
  return {{"milliseconds", median(pass.milliseconds)},
          {"p99_milliseconds", percentile_99(pass.milliseconds)},
          {"frames", frames.views.size()},
          {"tracked", pass.trajectory.size()}};
}

SlamPass run_slam(Slam& slam, const SlamInput& input) {
  return run_pass(slam, pageable_views(input));
}

Json score_slam(const SlamInput& input, const SlamPass& pass, const Mesh& mesh) {
  Json score{{"frames", input.frames.size()},
             {"tracked", pass.trajectory.size()},
             {"under_constrained", pass.under_constrained},
             {"lost", pass.lost}};
  if (const auto error = absolute_trajectory_error(pass.trajectory, input.truth)) {
    score["ate_rmse"] = error->rmse;
  }
  if (!input.surface.empty() && !mesh.vertices.empty() && !pass.trajectory.empty()) {
    const StampedPose& first = pass.trajectory.front();
    const Pose truth = poses_at(input.truth, {first.timestamp}).front().value();
    score["surface_error"] =
        scene::mean_surface_error(input.surface, mesh, truth * inverse(first.world_from_camera));
  }
  return score;
}

void bench_color(const AddCase& add, const SlamInput& input, bool with_stage_times) {
  add({input.name,
       [&](const Device& device) { return measure_slam(device, input, {}, with_stage_times); }});
}

BenchCase slam_case(const Device& host, const SlamInput& input, bool with_stage_times) {
  const auto measure = [&input, with_stage_times](const Device& device) {
    return measure_slam(device, input, {}, with_stage_times);
  };
  const auto save = [&host, &input](const std::filesystem::path& folder) {
    save_input(host, input, folder);
    const SlamOptions options;
    return Json{{"width", input.camera.width},      {"height", input.camera.height},
                {"depth_scale", input.depth_scale}, {"voxel_size", options.voxel_size},
                {"min_depth", options.min_depth},   {"max_depth", options.max_depth}};
  };
  return {input.name, measure, save};
}

}  // namespace saccade::cli
