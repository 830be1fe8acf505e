// The matcher's workspace and launches on a GPU.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "match/gpu_l2.hpp"

namespace saccade::detail {

struct SetPair {
  MatchSet queries, train;
};

/// Call record_match once for a plan, and then prepare before the first run and whenever the sets,
/// the filter or the round change. Later launches or downloads read matches() and count().
class GpuMatcher {
 public:
  /// Any number of groups gives the same matches; a simulator needs few. Under the Hamming metrics,
  /// a run can match several `pairs` of sets.
  explicit GpuMatcher(const Stream& stream, int groups = kSearchGroups, int pairs = 1);

  /// Records one upload and three launches, or five for L2, which fill matches() and count(). ORB's
  /// rows have one chunk. Only CUDA builds the kernels that let L2 use tensor cores.
  void record_match(Plan& plan, Metric metric, int chunks, const GpuDescriptors& queries,
                    const GpuDescriptors& train, bool is_cuda = false);

  /// Sets up the next run.
  void prepare(std::span<const SetPair> pairs, const MatchFilter& filter, int round = 0,
               int rounds = 1);
  void prepare(const MatchSet& queries, const MatchSet& train, const MatchFilter& filter,
               int round = 0, int rounds = 1);

  /// In query order, with rows counted from each set's first. There is room for every query.
  [[nodiscard]] const Buffer<MatchRecord>& matches() const { return matches_; }
  /// Where a pair's matches start.
  [[nodiscard]] int first_match(int pair) const { return params_[pair].first_match; }
  /// The number of matches of each pair.
  [[nodiscard]] const Buffer<int>& count() const { return count_; }

 private:
  Stream stream_;
  int groups_;  ///< The number of groups for each pair.
  std::vector<MatchParams> params_;
  Rows params_rows_;
  std::optional<GpuL2Search> l2_;
  Buffer<MatchParams> params_buffer_;
  Buffer<Nearest> partials_;
  Buffer<MatchRecord> kept_;
  Buffer<int> tile_counts_;
  Buffer<MatchRecord> matches_;
  Buffer<int> count_;
};

}  // namespace saccade::detail
