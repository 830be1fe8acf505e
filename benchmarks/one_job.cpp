// Runs one job in a process of its own, and prints its start, its steady time and its memory as
// JSON. scaling.py makes tables of these, and a profiler sees little but the job.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <map>
#include <optional>
#include <vector>

#include "common/timing.hpp"
#include "runtime/device_context.hpp"
#include "workloads.hpp"

namespace saccade::benchmarks {
namespace {

template <class Action>
double milliseconds_of(const Action& action) {
  const cli::Stopwatch stopwatch;
  action();
  return stopwatch.milliseconds();
}

/// `name` is VmRSS: for the resident size, or VmHWM: for its peak.
long process_bytes(const std::string& name) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != name;) {
  }
  long kilobytes = 0;
  status >> kilobytes;
  return kilobytes * 1024;
}

void measure(const Workload& workload, const DeviceOptions& options, std::size_t least_calls,
             double least_seconds) {
  std::optional<Device> device;
  const double opening = milliseconds_of([&] { device.emplace(options); });
  std::ofstream("/proc/self/clear_refs") << 5;  // The peak starts again.
  const long bytes_before = process_bytes("VmRSS:");
  Call call;
  std::size_t found = 0;
  const double first = milliseconds_of([&] {
    call = workload(*device);
    found = call();
  });
  std::vector<double> times;
  for (double total = 0; times.size() < least_calls || total < 1000 * least_seconds;) {
    total += times.emplace_back(milliseconds_of([&] { found = call(); }));
  }
  const auto& gpu = detail::DeviceContext::of(*device)->gpu();
  fmt::print(R"({{"open_ms": {:.2f}, "first_ms": {:.2f}, "steady_ms": {:.4f}, "bytes": {}, )"
             R"("found": {}, "calls": {}}})"
             "\n",
             opening, first, cli::median(times),
             gpu ? gpu->counters().live_bytes.load() : process_bytes("VmHWM:") - bytes_before,
             found, times.size() + 1);
}

int run(int argc, char** argv) {
  CLI::App app("Measures one job in a fresh process.");
  std::string job;
  Inputs inputs;
  DeviceOptions device;
  std::size_t calls = 3;
  double seconds = 0.3;
  const std::map<std::string, Backend> backends{
      {"cuda", Backend::cuda}, {"opencl", Backend::opencl}, {"cpu", Backend::cpu}};
  app.add_option("JOB", job)->required()->check(CLI::IsMember(workloads()));
  app.add_option("A", inputs.first_image, "An image")->required();
  app.add_option("B", inputs.second_image, "Another view, of the same size")->required();
  app.add_option("RECORDING", inputs.recording)->required();
  app.add_option_function<std::string>(
         "--backend", [&](const std::string& name) { device.backend = backends.at(name); })
      ->check(CLI::IsMember(backends));
  app.add_option("--threads", device.threads);
  app.add_flag("--tenfold", inputs.tenfold, "Ten times the pixels, descriptors or matches");
  app.add_option("--calls", calls, "The fewest after the first")->check(CLI::PositiveNumber);
  app.add_option("--seconds", seconds, "The least that they take together");
  CLI11_PARSE(app, argc, argv);
  measure(workloads().at(job)(inputs), device, calls, seconds);
  return 0;
}

}  // namespace
}  // namespace saccade::benchmarks

int main(int argc, char** argv) try {
  return saccade::benchmarks::run(argc, argv);
} catch (const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "one_job: %s\n", error.what()));
  return 1;
}
