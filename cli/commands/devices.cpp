// `saccade devices`: what was found, and which one a job would run on.
#include <fmt/core.h>

#include "common/command.hpp"
#include "common/console.hpp"
#include "common/timing.hpp"

namespace saccade::cli {
namespace {

Report run_devices(const Device& chosen) {
  std::vector<DeviceInfo> devices;
  Report report{.milliseconds = time_of([&] { devices = list_devices(); })};
  report.json["devices"] = Json::array();
  for (const DeviceInfo& device : devices) {
    report.json["devices"].push_back({{"backend", to_string(device.backend)},
                                      {"index", device.index},
                                      {"name", device.name},
                                      {"usable", device.usable},
                                      {"note", device.note}});
    const std::string name =
        device.name.empty() ? "-  none" : fmt::format("{}  {}", device.index, device.name);
    report.text += fmt::format("{:<7} {}\n", to_string(device.backend), printable(name));
    if (!device.note.empty()) {
      report.text += fmt::format("{:<11}passed over: {}\n", "", printable(device.note));
    }
  }
  report.text +=
      fmt::format("\nJobs run on {}: {}\n", to_string(chosen.backend()), printable(chosen.name()));
  return report;
}

}  // namespace

Run define_devices(const Flags& /*flags*/) { return run_devices; }

}  // namespace saccade::cli
