// Runs one job in a process of its own, and prints its start, its steady time and its memory as
// JSON. scaling.py makes tables of these, and a profiler sees little but the job.
#include <fmt/core.h>

#include <fstream>
#include <optional>
#include <vector>

#include "common/flags.hpp"
#include "common/timing.hpp"
#include "jobs.hpp"
#include "runtime/device_context.hpp"

namespace saccade::benchmarks {
namespace {

/// `name` is VmRSS: for the resident size, or VmHWM: for its peak.
long process_bytes(const std::string& name) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != name;) {
  }
  long kilobytes = 0;
  status >> kilobytes;
  return kilobytes * 1024;
}

void measure(const Job& job, const DeviceOptions& options, std::size_t least_calls,
             double least_seconds) {
  std::optional<Device> device;
  const double opening = cli::time_of([&] { device.emplace(options); });
  std::ofstream("/proc/self/clear_refs") << 5;  // The peak starts again.
  const long bytes_before = process_bytes("VmRSS:");
  cli::Workload workload;
  std::size_t found = 0;
  const double first = cli::time_of([&] {
    workload = job(*device);
    found = workload.run();
  });
  std::vector<double> times;
  for (double total = 0; times.size() < least_calls || total < 1000 * least_seconds;) {
    total += times.emplace_back(cli::time_of([&] { found = workload.run(); }));
  }
  const auto& gpu = detail::DeviceContext::of(*device)->gpu();
  const cli::Json figures{
      {"open_ms", opening},
      {"first_ms", first},
      {"steady_ms", cli::median(times)},
      {"bytes", gpu ? gpu->counters().live_bytes.load() : process_bytes("VmHWM:") - bytes_before},
      {"found", found},
      {"calls", times.size() + 1}};
  fmt::print("{}\n", figures.dump());
}

int run(int argc, char** argv) {
  const cli::CommandLine line("one_job", "Measures one job in a fresh process.");
  const cli::Flags flags = line.flags();
  Job (*make_job)(const Inputs&) = nullptr;
  Inputs inputs;
  DeviceOptions device;
  int calls = 3;
  float seconds = 0.3F;
  flags.choice("JOB", "What to measure", make_job, {jobs().begin(), jobs().end()});
  flags.path("A", "", "An image", inputs.first_image);
  flags.path("B", "", "Another view, of the same size", inputs.second_image);
  flags.path("RECORDING", "", "What SLAM reads", inputs.recording);
  flags.choice("--backend", "Where it runs", device.backend,
               cli::by_name({Backend::automatic, Backend::cuda, Backend::opencl, Backend::cpu}));
  flags.integer("--threads", "Host threads; 0 is one a core", device.threads);
  flags.toggle("--tenfold", "Ten times the pixels, descriptors or matches", inputs.tenfold);
  flags.integer("--calls", "The fewest after the first", calls, 1);
  flags.number("--seconds", "S", "The least that they take together", seconds);
  if (line.parse(argc, argv) && make_job != nullptr)
    measure(make_job(inputs), device, calls, seconds);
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
