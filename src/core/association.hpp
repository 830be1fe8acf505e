// Pairing two clocks' timestamps, as the TUM benchmark's associate.py does.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace saccade::detail {

/// For each of `queries`, the index of its partner among `others`: strictly under 0.02 s away,
/// closest first, each once. Neither need be in order.
std::vector<std::optional<std::size_t>> associate(const std::vector<double>& queries,
                                                  const std::vector<double>& others);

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
