// The matcher's workspace on the CPU.
#pragma once

#include <span>
#include <vector>

#include "match/cpu_search.hpp"

namespace saccade::detail {

class CpuMatcher {
 public:
  explicit CpuMatcher(ThreadPool& pool) : pool_(pool) {}

  /// `room` holds a match for each query. Returns the part of it that was filled.
  std::span<Match> match(const DescriptorView& queries, const DescriptorView& train,
                         const MatchFilter& filter, std::span<Match> room);

 private:
  void search(const DescriptorView& own, const DescriptorView& others,
              std::vector<Nearest>& nearest);

  ThreadPool& pool_;
  HammingSearch hamming_;
  L2Search l2_;
  std::vector<int> rows_;  ///< The rows that search() is to find neighbours for.
  std::vector<Nearest> forward_;
  std::vector<Nearest> reverse_;
};

}  // namespace saccade::detail
