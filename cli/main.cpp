// The `saccade` command: the flags, output and exit statuses that all subcommands share.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <map>

#include "common/command.hpp"
#include "common/console.hpp"
#include "common/optional_parts.hpp"
#include "common/process.hpp"

namespace saccade::cli {
namespace {

struct Subcommand {
  const char* name;
  const char* description;
  Run (*define)(const Flags& flags);
};

Run define_absent_slam(const Flags& flags) {
  flags.accept_anything();
  return refuse_fusion<Report, const Device&>;
}

constexpr std::array kSubcommands{
    Subcommand{"slam", "Turn a depth or stereo recording into a trajectory and a mesh",
               kWithFusion ? define_slam : define_absent_slam},
    Subcommand{"features", "Find and describe an image's keypoints", define_features},
    Subcommand{"match", "Pair the keypoints of two images", define_match},
    Subcommand{"homography", "Fit a homography to a file of matches", define_homography},
    Subcommand{"register", "Find the motion between two images, and align them", define_register},
    Subcommand{"stitch", "Join photographs into a panorama, or tiles into a mosaic", define_stitch},
    Subcommand{"track", "Follow points, between two images or through a video", define_track},
    Subcommand{"pose", "Find a camera's motion from two views, or its pose among points",
               define_pose},
    Subcommand{"stereo", "Find each pixel's disparity or depth, from two cameras", define_stereo},
    Subcommand{"odometry", "Turn a stereo recording into a trajectory", define_odometry},
    Subcommand{"stabilize", "Take the shake out of a video", define_stabilize},
    Subcommand{"flow", "Find each pixel's motion, between two images or in a video", define_flow},
    Subcommand{"needles", "Draw a flow field as arrows", define_needles},
    Subcommand{"demo", "Run every job on a generated room, and show its errors", define_demo},
    Subcommand{"bench", "Measure time and accuracy on this machine", define_bench},
    Subcommand{"devices", "List the devices, and say why any is passed over", define_devices},
};

struct CommonFlags {
  DeviceOptions device;
  bool json = false;
};

void add_common_flags(const Flags& flags, CommonFlags& common) {
  const Flags group = flags.group("Common options");
  DeviceOptions& device = common.device;
  group.choice("--backend", "Where jobs run", device.backend,
               by_name({Backend::automatic, Backend::cuda, Backend::opencl, Backend::cpu}));
  group.add_c_integer("--device", "N", "Which of the back end's devices, from 0",
                      [&device](int index) { device.index = index; });
  group.add_c_integer("--threads", "N", "Host threads; by default one a core",
                      [&device](int threads) { device.threads = threads; });
  group.toggle("--json", "Print one JSON object", common.json);
}

/// Whether the CPU would have finished before a GPU's driver had started.
bool is_too_short_for_gpu(const Run& run, const DeviceOptions& options) {
  constexpr double kGpuStartSeconds = 0.25;
  // It is the most that a short job gains from threads.
  constexpr int kMaxSpeedUp = 6;
  if (!run.core_seconds || options.backend != Backend::automatic ||
      options.index != DeviceOptions{}.index)
    return false;
  const int threads = Device({.backend = Backend::cpu, .threads = options.threads}).threads();
  return run.core_seconds() < kGpuStartSeconds * std::min(threads, kMaxSpeedUp);
}

Report run_on_device(const Run& run, DeviceOptions options) {
  try {
    const bool is_short = is_too_short_for_gpu(run, options);
    if (is_short) options.backend = Backend::cpu;
    const Device device(options);
    if (!device.passed_over().empty()) print_warning(device.passed_over());
    Report report = run.on_device(device);
    if (is_short && !report.text.empty() && has_gpu())
      report.text += summary_line(
          "note", "a GPU takes longer to start than this job; --backend chooses one anyway");
    Json json{{"backend", to_string(device.backend())},
              {"device", device.name()},
              {"milliseconds", report.milliseconds}};
    json.update(report.json);
    report.json = std::move(json);
    return report;
  } catch (const std::exception& error) {
    return {.failure = to_failure(error)};
  }
}

/// Returns the exit status.
int print(Report report, bool as_json) {
  if (as_json) {
    if (report.failure) {
      report.json["error"] = report.failure->message;
    }
    report.text = report.json.dump() + '\n';
  }
  const bool printed = std::fputs(report.text.c_str(), stdout) >= 0 && std::fflush(stdout) == 0;
  if (report.failure) {
    print_error(report.failure->message);
    return report.failure->exit_status;
  }
  if (!printed) {
    print_error("cannot write to standard output");
    return kExitSystemFailure;
  }
  return kExitDone;
}

int run_command(int argc, char** argv) {
  const CommandLine line("saccade", "Saccade tells how a camera and a scene moved.");
  CommonFlags common;
  add_common_flags(line.flags(), common);
  std::map<std::string, Run> runs;
  for (const Subcommand& subcommand : kSubcommands) {
    const Flags flags = line.add_subcommand(subcommand.name, subcommand.description);
    runs.emplace(subcommand.name, subcommand.define(flags));
    add_common_flags(flags, common);
  }

  try {
    if (!line.parse(argc, argv)) return kExitDone;
  } catch (const Error& error) {
    // Parsing may have stopped before it stored the flag.
    const bool as_json = std::find(argv, argv + argc, std::string_view("--json")) != argv + argc;
    return print({.failure = Failure{kExitBadInput, fmt::format("{} (see --help)", error.what())}},
                 as_json);
  }
  if (line.subcommand().empty()) {
    static_cast<void>(std::fputs(line.help().c_str(), stderr));
    return kExitBadInput;
  }
  return print(run_on_device(runs.at(line.subcommand()), common.device), common.json);
}

}  // namespace
}  // namespace saccade::cli

int main(int argc, char** argv) try {
  // A closed pipe or a limit on file size must fail one write, not end a run with nothing saved.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  return saccade::cli::run_command(argc, argv);
} catch (const std::exception& error) {
  saccade::cli::print_error(error.what());
  return saccade::cli::kExitSystemFailure;
}
