#include "commands/kfusion_flags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "common/values.hpp"
#include "saccade/error.hpp"

namespace saccade::cli {
namespace {

constexpr const char* kLogName = "benchmark.log";
/// In frames a second. An interrupt is heard only between frames.
constexpr float kSlowestClock = 0.1F;
/// Where KFusion's lamp is, in its box.
constexpr Vec3 kLight{1, 1, -1};

/// One flag's value, and the checks that turn it into numbers.
struct Value {
  std::string flag;
  std::string text;

  [[nodiscard]] InvalidArgument error(std::string_view wanted) const {
    return InvalidArgument(fmt::format("{} is '{}'; give {}", flag, text, wanted));
  }

  /// Up to `most` finite numbers. The last is repeated until there are `least`.
  [[nodiscard]] std::vector<double> numbers(std::size_t least, std::size_t most) const {
    std::vector<double> list = parse_numbers(text);
    const auto is_finite = [](double number) { return std::isfinite(static_cast<float>(number)); };
    if (list.empty() || list.size() > most || !std::ranges::all_of(list, is_finite)) {
      throw error(most == 1 ? "a number" : fmt::format("up to {} numbers, with commas", most));
    }
    list.resize(std::max(list.size(), least), double{list.back()});
    return list;
  }

  template <std::size_t kMost>
  [[nodiscard]] std::array<int, kMost> integers(std::size_t least = kMost) const {
    std::array<int, kMost> whole{};
    std::ranges::transform(numbers(least, kMost), whole.begin(), [&](double number) {
      if (number != std::floor(number) || std::abs(number) > 1e9) {
        throw error(kMost == 1 ? "a whole number" : "whole numbers");
      }
      return static_cast<int>(number);
    });
    return whole;
  }

  [[nodiscard]] float number() const { return static_cast<float>(numbers(1, 1)[0]); }

  [[nodiscard]] float positive() const {
    if (number() <= 0) {
      throw error("a number above 0");
    }
    return number();
  }

  [[nodiscard]] int count() const {
    const int whole = integers<1>()[0];
    if (whole < 1) {
      throw error("1 or more");
    }
    return whole;
  }

  [[nodiscard]] Vec3 vector() const {
    const std::vector<double> list = numbers(3, 3);
    return {static_cast<float>(list[0]), static_cast<float>(list[1]), static_cast<float>(list[2])};
  }

  [[nodiscard]] Pose pose() const {
    if (const std::optional<Pose> given = to_pose(numbers(1, 7))) return *given;
    throw error("tx,ty,tz, or tx,ty,tz,qx,qy,qz,qw with a quaternion that is not 0");
  }
};

/// What the flags said, until they are all in.
struct Choices {
  bool preset = false;
  std::optional<Vec3> volume_size;
  std::optional<std::array<int, 3>> volume_resolution;
  std::optional<Vec3> initial_position;
  std::vector<std::function<void(SlamOptions&)>> overrides;
  std::string needs_tracking;  ///< A flag that was given and means nothing with --poses.
  bool no_gui = false;
};

void apply_box_and_preset(const Choices& choices, bool has_voxel_size, ScanRequest& request) {
  if (has_voxel_size && choices.volume_resolution) {
    throw InvalidArgument("--voxel-size and --volume-resolution both set the voxel; give one");
  }
  const Vec3 size = choices.volume_size.value_or(KFusionBox{}.size);
  std::array<int, 3> resolution = choices.volume_resolution.value_or(KFusionBox{}.resolution);
  const SlamOptions given = request.options.slam;
  const SlamOptions preset = kfusion_options(
      {size, resolution, choices.initial_position.value_or(KFusionBox{}.initial_position)});
  SlamOptions& options = request.options.slam;
  if (choices.preset) {
    options = preset;
    request.options.color = false;
    request.options.refine = false;
    options.memory_budget = given.memory_budget;
    options.time_stages = given.time_stages;
  }
  options.bounds = preset.bounds;
  options.initial_pose = preset.initial_pose;
  options.voxel_size = has_voxel_size ? given.voxel_size : preset.voxel_size;
  if (has_voxel_size) {
    const auto cells = [&](float side) {
      return static_cast<int>(std::fmin(std::fmax(std::round(side / given.voxel_size), 1), 1e9));
    };
    resolution = {cells(size.x), cells(size.y), cells(size.z)};
  }
  request.extras.dump_resolution = resolution;
}

void settle(const Choices& choices, bool has_voxel_size, ScanRequest& request) {
  if (request.options.poses && !choices.needs_tracking.empty()) {
    throw InvalidArgument(
        fmt::format("{} is for runs that track, and --poses does not", choices.needs_tracking));
  }
  ExtrasRequest& extras = request.extras;
  if (choices.preset || choices.volume_size || choices.volume_resolution ||
      choices.initial_position) {
    apply_box_and_preset(choices, has_voxel_size, request);
  }
  for (const auto& change : choices.overrides) {
    change(request.options.slam);
  }
  if (choices.preset) {
    extras.log = extras.log.value_or(*request.options.output / kLogName);
    extras.light = kLight;
  }
  request.options.slam.time_stages = request.options.slam.time_stages || extras.log.has_value();
  if (extras.viewpoint && !extras.renders && !extras.video) {
    throw InvalidArgument("--viewpoint is for the renders; give --renders or --video too");
  }
  if (extras.dump) {
    if (!request.options.slam.bounds) {
      throw InvalidArgument("--dump-volume needs a box; give --volume-size or --preset kfusion");
    }
    check_dense_grid(*request.options.slam.bounds, extras.dump_resolution);
  }
}

}  // namespace

std::function<void()> add_kfusion_flags(const Flags& flags, ScanRequest& request) {
  const auto shared = std::make_shared<Choices>();
  Choices& choices = *shared;
  ExtrasRequest& extras = request.extras;
  const Flags group = flags.group("KFusion's settings (a short list repeats its last value)");
  const auto add = [&](const std::string& flag, const std::string& kind, const std::string& help,
                       const std::function<void(const Value&)>& store) {
    group.add(flag, kind, help, [&choices, flag, store](const std::string& text) {
      store({flag, text});
      choices.needs_tracking = flag == "--mu" ? choices.needs_tracking : flag;
    });
  };
  const auto add_option = [&](const std::string& flag, const std::string& kind,
                              const std::string& help, auto field, auto parse) {
    add(flag, kind, help, [&choices, field, parse](const Value& value) {
      choices.overrides.emplace_back([field, parsed = std::invoke(parse, value)](
                                         SlamOptions& options) { options.*field = parsed; });
    });
  };

  add("--preset", "kfusion",
      fmt::format("The defaults in brackets below, a bilateral filter, no colour, and DIR/{}",
                  kLogName),
      [&](const Value& value) {
        if (value.text != "kfusion") {
          throw value.error("kfusion");
        }
        choices.preset = true;
      });
  add("--volume-size", "X,Y,Z", "Keep the map in a box from the origin, in metres [2]",
      [&](const Value& value) { choices.volume_size = value.vector(); });
  add("--volume-resolution", "X,Y,Z", "The box's voxels along each side [256]",
      [&](const Value& value) { choices.volume_resolution = value.integers<3>(); });
  add("--init-pose", "X,Y,Z", "The first camera's place, in shares of the box [0.5,0.5,0]",
      [&](const Value& value) { choices.initial_position = value.vector(); });
  add_option("--mu", "M", "Keep distances to this far from a surface [0.1]",
             &SlamOptions::truncation, &Value::positive);
  add_option("--compute-size-ratio", "N", "Track at the frame's size over 1, 2, 4 or 8 [1]",
             &SlamOptions::compute_size_ratio, &Value::count);
  add_option("--pyramid-levels", "N,N,N", "Iterations on 3 to 5 levels, finest first [10,5,4]",
             &SlamOptions::pyramid_iterations,
             [](const Value& value) { return value.integers<5>(3); });
  add_option("--icp-threshold", "T", "A smaller step ends a level [1e-5]",
             &SlamOptions::icp_threshold, &Value::number);
  add_option("--tracking-rate", "N", "Track one frame in N, and skip the rest [1]",
             &SlamOptions::tracking_rate, &Value::count);
  add_option("--integration-rate", "N", "Fuse one frame in N [2]", &SlamOptions::integration_rate,
             &Value::count);
  add_option("--rendering-rate", "N", "Draw the model for one frame in N [4]",
             &SlamOptions::rendering_rate, [&](const Value& value) {
               extras.time_renders = true;
               return value.count();
             });
  add_option("--reduction-shape", "GROUPS,ITEMS", "How a GPU sums an iteration; 0 lets it choose",
             &SlamOptions::reduction_shape,
             [](const Value& value) { return value.integers<2>(1); });
  add("--fps", "N", "Take frames by the clock, and skip those that are missed [0: take all]",
      [&](const Value& value) {
        extras.frames_per_second = value.number();
        if (value.number() != 0 && value.number() < kSlowestClock) {
          throw value.error(fmt::format("{} or more, or 0", kSlowestClock));
        }
      });
  add("--log-file", "FILE", "Write each frame's times and position, as SLAMBench does",
      [&](const Value& value) { extras.log = value.text; });
  add("--dump-volume", "FILE", "Write the box as int16 distances, x fastest",
      [&](const Value& value) { extras.dump = value.text; });
  add("--renders", "DIR", "Write the model, the depth and the tracking outcome as PNGs",
      [&](const Value& value) { extras.renders = value.text; });
  add("--video", "FILE", "Write the three side by side, such as run.mp4",
      [&](const Value& value) { extras.video = value.text; });
  add("--viewpoint", "POSE", "Draw the model from tx,ty,tz[,qx,qy,qz,qw], not from the camera",
      [&](const Value& value) { extras.viewpoint = value.pose(); });
  group.toggle("--no-gui", "Open no window, as every run does", choices.no_gui);
  return [shared, flags, &request] { settle(*shared, flags.given("--voxel-size"), request); };
}

}  // namespace saccade::cli
