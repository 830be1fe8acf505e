#include "common/timing.hpp"

#include "core/timing.hpp"

namespace saccade::cli {

double now_in_milliseconds() {
  static const detail::Stopwatch since_first_call;
  return since_first_call.milliseconds();
}

double median(std::vector<double> values) { return detail::median(std::move(values)); }

double time_of(const std::function<void()>& job) {
  const detail::Stopwatch stopwatch;
  job();
  return stopwatch.milliseconds();
}

double median_time(int repeat, const std::function<void()>& job) {
  std::vector<double> times(repeat);
  for (double& time : times) time = time_of(job);
  return median(std::move(times));
}

}  // namespace saccade::cli
