#include "core/association.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <queue>
#include <tuple>
#include <utility>

#include "core/timing.hpp"

namespace saccade::detail {
namespace {

constexpr std::size_t kNone = std::numeric_limits<std::size_t>::max();

struct Stamp {
  double time = 0;
  bool is_query = false;
  std::size_t index = 0;

  friend auto operator<=>(const Stamp&, const Stamp&) = default;
};

/// Both clocks' stamps in time order. The closest free pair is always of two neighbours in that
/// order, so only those are tried. Listing every near pair would take gigabytes when thousands of
/// timestamps are alike, as they are once a spreadsheet has rounded them.
class Timeline {
 public:
  Timeline(std::vector<Stamp> stamps, double tolerance)
      : stamps_(std::move(stamps)), tolerance_(tolerance) {
    std::sort(stamps_.begin(), stamps_.end());
    for (std::size_t i = 0; i < stamps_.size(); ++i) {
      if (i == 0 || stamps_[i].time != stamps_[i - 1].time ||
          stamps_[i].is_query != stamps_[i - 1].is_query) {
        runs_.push_back({i, i});
      }
      ++runs_.back().end;
    }
    for (std::size_t run = 1; run < runs_.size(); ++run) {
      join(run - 1, run);
    }
  }

  void pair_into(std::vector<std::optional<std::size_t>>& partners) {
    while (!candidates_.empty()) {
      const auto [difference, query, other] = candidates_.top();
      candidates_.pop();
      if (runs_[query].empty() || runs_[other].empty()) {
        continue;
      }
      while (!runs_[query].empty() && !runs_[other].empty()) {
        partners[stamps_[runs_[query].first++].index] = stamps_[runs_[other].first++].index;
      }
      for (const std::size_t run : {query, other}) {
        if (runs_[run].empty()) {
          join(runs_[run].earlier, runs_[run].later);
        }
      }
    }
  }

 private:
  /// The stamps of one clock and one time that have no partner yet.
  struct Run {
    std::size_t first = 0;
    std::size_t end = 0;
    std::size_t earlier = kNone;
    std::size_t later = kNone;

    [[nodiscard]] bool empty() const { return first == end; }
  };
  /// The difference in time, the queries' run and the others'. Ties go to the earlier.
  using Candidate = std::tuple<double, std::size_t, std::size_t>;

  void join(std::size_t earlier, std::size_t later) {
    if (earlier != kNone) runs_[earlier].later = later;
    if (later != kNone) runs_[later].earlier = earlier;
    if (earlier == kNone || later == kNone || runs_[earlier].empty() || runs_[later].empty()) {
      return;
    }
    const Stamp& a = stamps_[runs_[earlier].first];
    const Stamp& b = stamps_[runs_[later].first];
    if (a.is_query != b.is_query && b.time - a.time < tolerance_) {
      candidates_.emplace(b.time - a.time, a.is_query ? earlier : later,
                          a.is_query ? later : earlier);
    }
  }

  std::vector<Stamp> stamps_;
  double tolerance_;
  std::vector<Run> runs_;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates_;
};

}  // namespace

std::vector<std::optional<std::size_t>> associate(const std::vector<double>& queries,
                                                  const std::vector<double>& others,
                                                  double tolerance) {
  std::vector<Stamp> stamps;
  for (const bool is_query : {true, false}) {
    const std::vector<double>& times = is_query ? queries : others;
    for (std::size_t i = 0; i < times.size(); ++i) {
      if (std::isfinite(times[i])) {
        stamps.push_back({times[i], is_query, i});
      }
    }
  }
  std::vector<std::optional<std::size_t>> partners(queries.size());
  Timeline(std::move(stamps), tolerance).pair_into(partners);
  return partners;
}

double usual_period(const std::vector<double>& timestamps) {
  std::vector<double> periods;
  for (std::size_t index = 1; index < timestamps.size(); ++index)
    periods.push_back(std::abs(timestamps[index] - timestamps[index - 1]));
  return median(periods);
}

double pairing_tolerance(double period) {
  // Past this a hand-held camera has moved too far for one's colour to suit the other's depth.
  constexpr double kMostSeconds = 0.1;
  return std::clamp(period / 2, kMaxTimeDifference, kMostSeconds);
}

}  // namespace saccade::detail
