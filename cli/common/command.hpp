// What a subcommand is. To add one, define it in a file of its own, declare it here and give it a
// row in the table in main.cpp.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "common/failure.hpp"
#include "saccade/device.hpp"

namespace CLI {
class App;
}

namespace saccade::cli {

using Json = nlohmann::ordered_json;

/// What a subcommand found. main() prints one form or the other.
struct Report {
  double milliseconds = 0;     ///< The job's time, without files or start-up.
  Json json = Json::object();  ///< main() adds "backend", "device", "milliseconds" and any "error".
  std::string text;
  /// For a job that stopped early but still has something to show. Other failures are thrown.
  std::optional<Failure> failure;
};

/// Runs a subcommand on the device that --backend, --device and --threads chose.
using Run = std::function<Report(const Device&)>;

/// Each adds its own flags to `command`, and returns what to call once they have been parsed.
Run define_bench(CLI::App& command);
Run define_demo(CLI::App& command);
Run define_devices(CLI::App& command);
Run define_features(CLI::App& command);
Run define_flow(CLI::App& command);
Run define_homography(CLI::App& command);
Run define_match(CLI::App& command);
Run define_needles(CLI::App& command);
Run define_register(CLI::App& command);
Run define_slam(CLI::App& command);

}  // namespace saccade::cli
