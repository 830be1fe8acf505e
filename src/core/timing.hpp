// Timing a job by the host's clock.
#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace saccade::detail {

class Stopwatch {
 public:
  [[nodiscard]] double milliseconds() const {
    return std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// The lower of the middle two if the count is even, and 0 if there are none.
template <class Number>
Number median(std::vector<Number> values) {
  if (values.empty()) {
    return 0;
  }
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

}  // namespace saccade::detail
