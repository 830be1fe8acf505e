#include "match/cpu_matcher.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace saccade::detail {

std::span<Match> CpuMatcher::match(const DescriptorView& queries, const DescriptorView& train,
                                   const MatchFilter& filter, std::span<Match> room) {
  const bool squared = queries.metric == Metric::l2;
  rows_.resize(queries.count);
  std::iota(rows_.begin(), rows_.end(), 0);
  search(queries, train, forward_);

  std::size_t count = 0;
  for (int query = 0; query < queries.count; ++query) {
    const MatchRecord match = to_match(query, forward_[query], squared);
    if (passes_ratio(match, filter)) room[count++] = std::bit_cast<Match>(match);
  }
  const std::span<Match> matches = room.first(count);
  if (filter.mutual == 0 || matches.empty()) return matches;

  // The cross-check searches only from the train rows that some remaining match uses.
  rows_.assign(train.count, kNoRow);
  for (const Match& match : matches) rows_[match.train] = match.train;
  std::erase(rows_, kNoRow);
  search(train, queries, reverse_);
  const auto end = std::remove_if(matches.begin(), matches.end(), [&](const Match& match) {
    return !is_mutual(std::bit_cast<MatchRecord>(match), reverse_[match.train], squared, filter);
  });
  return {matches.begin(), end};
}

void CpuMatcher::search(const DescriptorView& own, const DescriptorView& others,
                        std::vector<Nearest>& nearest) {
  grow_to_at_least(nearest, own.count);
  if (own.metric == Metric::l2) {
    l2_.find(pool_, own, rows_, others, nearest);
  } else {
    hamming_.find(pool_, own, rows_, others, nearest);
  }
}

}  // namespace saccade::detail
