#include "io/association.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

namespace saccade::detail {
namespace {

/// In seconds; associate.py's default.
constexpr double kMaxTimeDifference = 0.02;

struct Candidate {
  double difference = 0;
  double timestamp = 0;
  std::size_t query = 0;
  std::size_t rank = 0;  ///< The other's, in time.
};

}  // namespace

std::vector<std::optional<std::size_t>> associate(const std::vector<double>& queries,
                                                  const std::vector<double>& others) {
  std::vector<std::size_t> order(others.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t other) { return others[other]; });

  std::vector<Candidate> candidates;
  for (std::size_t query = 0; query < queries.size(); ++query) {
    const double time = queries[query];
    const auto first = std::ranges::partition_point(
        order, [&](std::size_t other) { return time - others[other] >= kMaxTimeDifference; });
    for (auto rank = static_cast<std::size_t>(first - order.begin());
         rank < order.size() && others[order[rank]] - time < kMaxTimeDifference; ++rank) {
      candidates.push_back({std::abs(others[order[rank]] - time), time, query, rank});
    }
  }
  std::ranges::sort(candidates, {}, [](const Candidate& candidate) {
    return std::tie(candidate.difference, candidate.timestamp, candidate.query, candidate.rank);
  });

  std::vector<std::optional<std::size_t>> partners(queries.size());
  std::vector<bool> taken(others.size());
  for (const Candidate& candidate : candidates) {
    if (!partners[candidate.query] && !taken[candidate.rank]) {
      partners[candidate.query] = order[candidate.rank];
      taken[candidate.rank] = true;
    }
  }
  return partners;
}

}  // namespace saccade::detail
