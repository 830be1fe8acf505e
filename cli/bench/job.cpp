#include "bench/job.hpp"

#include <algorithm>
#include <vector>

#include "common/timing.hpp"

namespace saccade::cli {
namespace {

/// The times of at least three runs, which last at least `milliseconds` together.
std::vector<double> run_for(double milliseconds, const std::function<void()>& job) {
  std::vector<double> times;
  const double start = now_in_milliseconds();
  while (times.size() < 3 || now_in_milliseconds() - start < milliseconds) {
    times.push_back(time_of(job));
  }
  return times;
}

}  // namespace

double percentile_99(std::vector<double> values) {
  std::ranges::sort(values);
  return values[(99 * values.size() + 99) / 100 - 1];
}

Json time_job(const std::function<void()>& job) {
  job();              // It may build kernels, which must not count as warming up.
  run_for(100, job);  // Records the plan and brings the clocks up.
  const std::vector<double> times = run_for(400, job);
  return {{"milliseconds", median(times)},
          {"p99_milliseconds", percentile_99(times)},
          {"runs", times.size()}};
}

Json measure(const Device& device, const MakeWorkload& make,
             std::initializer_list<Placement> placements) {
  Json row;
  for (const Placement placement : placements) {
    // The CPU reads all memory alike.
    if (!row.is_null() && device.backend() == Backend::cpu) break;
    const Workload workload = make(placement);
    const Json times = time_job([&] { workload.run(); });
    if (row.is_null()) {
      row = times;
      row.update(workload.score());
    } else {
      const bool is_resident = placement == Placement::resident;
      row[is_resident ? "resident_milliseconds" : "pageable_milliseconds"] =
          times.at("milliseconds");
    }
  }
  return row;
}

}  // namespace saccade::cli
