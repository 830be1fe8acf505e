// The `saccade` command: the flags, output and exit statuses that all subcommands share.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <array>
#include <csignal>
#include <cstdio>
#include <map>

#include "common/command.hpp"
#include "common/console.hpp"
#include "common/optional_parts.hpp"

namespace saccade::cli {
namespace {

struct Subcommand {
  const char* name;
  const char* description;
  Run (*define)(CLI::App& command);
};

Run define_absent_slam(CLI::App& command) {
  command.allow_extras();
  return refuse_fusion<Report, const Device&>;
}

constexpr std::array kSubcommands{
    Subcommand{"slam", "Turn a depth recording into a trajectory and a mesh",
               kWithFusion ? define_slam : define_absent_slam},
    Subcommand{"features", "Find and describe an image's keypoints", define_features},
    Subcommand{"match", "Pair the keypoints of two images", define_match},
    Subcommand{"homography", "Fit a homography to a file of matches", define_homography},
    Subcommand{"register", "Find the motion between two images, and align them", define_register},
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

void add_common_flags(CLI::App& command, CommonFlags& flags) {
  std::map<std::string, Backend> backends;
  for (const Backend backend : {Backend::automatic, Backend::cuda, Backend::opencl, Backend::cpu}) {
    backends.emplace(to_string(backend), backend);
  }
  const auto set_backend = [&flags, backends](const std::string& name) {
    flags.device.backend = backends.at(name);
  };
  const std::string group = "Common options";
  command
      .add_option_function<std::string>("--backend", set_backend,
                                        "auto (the default), cuda, opencl or cpu")
      ->transform(CLI::IsMember(backends, CLI::ignore_case).description(""))
      ->type_name("NAME")
      ->group(group);
  command.add_option("--device", flags.device.index, "Which of the back end's devices, from 0")
      ->type_name("N")
      ->group(group);
  command.add_option("--threads", flags.device.threads, "Host threads; by default one a core")
      ->type_name("N")
      ->group(group);
  command.add_flag("--json", flags.json, "Print one JSON object")->group(group);
}

Report run_on_device(const Run& run, const DeviceOptions& options) {
  try {
    const Device device(options);
    Report report = run(device);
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
    // A file's name need not be UTF-8, but JSON must be.
    report.text = report.json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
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
  CLI::App app("Saccade tells how a camera and a scene moved.", "saccade");
  app.set_version_flag("--version", "saccade " SACCADE_VERSION);
  app.require_subcommand(0, 1);
  app.option_defaults()->take_last();
  CommonFlags flags;
  add_common_flags(app, flags);
  std::map<const CLI::App*, Run> runs;
  for (const Subcommand& subcommand : kSubcommands) {
    CLI::App* const command = app.add_subcommand(subcommand.name, subcommand.description);
    runs[command] = subcommand.define(*command);
    add_common_flags(*command, flags);
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    // Parsing may have stopped before it stored the flag.
    const bool as_json = std::find(argv, argv + argc, std::string_view("--json")) != argv + argc;
    return print({.failure = Failure{kExitBadInput, fmt::format("{} (see --help)", error.what())}},
                 as_json);
  }
  if (app.get_subcommands().empty()) {
    static_cast<void>(std::fputs(app.help().c_str(), stderr));
    return kExitBadInput;
  }
  return print(run_on_device(runs.at(app.get_subcommands().front()), flags.device), flags.json);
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
