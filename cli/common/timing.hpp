// Timing a job by the host's clock.
#pragma once

#include <functional>
#include <vector>

namespace saccade::cli {

/// Milliseconds on a steady clock, of which only differences mean anything.
double now_in_milliseconds();

/// The lower of the middle two if the count is even, and 0 if there are none.
double median(std::vector<double> values);

/// Runs `job` once, and returns its milliseconds.
double time_of(const std::function<void()>& job);

/// Runs `job` that many times, and returns the median in milliseconds.
double median_time(int repeat, const std::function<void()>& job);

}  // namespace saccade::cli
