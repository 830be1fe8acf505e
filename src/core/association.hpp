// Pairing two clocks' timestamps, as the TUM benchmark's associate.py does.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace saccade::detail {

/// In seconds; associate.py's default.
inline constexpr double kMaxTimeDifference = 0.02;

/// For each of `queries`, the index of its partner among `others`: strictly under `tolerance` away,
/// closest first, each once. Neither need be in order.
std::vector<std::optional<std::size_t>> associate(const std::vector<double>& queries,
                                                  const std::vector<double>& others,
                                                  double tolerance = kMaxTimeDifference);

/// The median time from one stamp to the next, or 0 if there are under two.
double usual_period(const std::vector<double>& timestamps);

/// The tolerance for a stream that is not triggered with the frames, and so may be half of their
/// period away.
double pairing_tolerance(double period);

template <class Stamped>
std::vector<double> timestamps_of(const std::vector<Stamped>& items) {
  std::vector<double> timestamps;
  timestamps.reserve(items.size());
  for (const Stamped& item : items) {
    timestamps.push_back(item.timestamp);
  }
  return timestamps;
}

}  // namespace saccade::detail
