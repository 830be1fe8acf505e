#include "bench/job.hpp"

#include <vector>

#include "common/timing.hpp"

namespace saccade::cli {
namespace {

/// The times of at least three runs, which last at least `milliseconds` together.
std::vector<double> run_for(double milliseconds, const std::function<void()>& job) {
  std::vector<double> times;
  const Stopwatch total;
  while (times.size() < 3 || total.milliseconds() < milliseconds) {
    const Stopwatch run;
    job();
    times.push_back(run.milliseconds());
  }
  return times;
}

}  // namespace

Json time_job(const std::function<void()>& job) {
  job();              // It may build kernels, which must not count as warming up.
  run_for(100, job);  // Records the plan and brings the clocks up.
  const std::vector<double> times = run_for(400, job);
  return {{"milliseconds", median(times)},
          {"p99_milliseconds", percentile_99(times)},
          {"runs", times.size()}};
}

}  // namespace saccade::cli
