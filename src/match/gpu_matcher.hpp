// The matcher's workspace and launches on a GPU.
#pragma once

#include "match/kernels/split.h"
#include "runtime/plan.hpp"
#include "saccade/descriptors.hpp"

namespace saccade::detail {

/// Rows of whole DescriptorChunks, and their counts. A MatchSet says which of them to use, and
/// both sets may be in the same buffers, since they are only read.
struct GpuDescriptors {
  const Buffer<uint>& words;
  const Buffer<int>& counts;
};

class GpuMatcher {
 public:
  /// Any number of groups gives the same matches; a simulator needs few.
  explicit GpuMatcher(const Stream& stream, int groups = kSearchGroups);

  /// One upload and three launches, which fill matches() and count(). ORB's rows have one chunk.
  void record_match(Plan& plan, Metric metric, int chunks, const GpuDescriptors& queries,
                    const GpuDescriptors& train);

  /// Sets up the next run.
  void prepare(const MatchSet& queries, const MatchSet& train, const MatchFilter& filter,
               int round = 0, int rounds = 1);

  /// In query order, with rows counted from each set's first. There is room for every query.
  [[nodiscard]] const Buffer<MatchRecord>& matches() const { return matches_; }
  [[nodiscard]] const Buffer<int>& count() const { return count_; }

 private:
  int groups_;
  MatchRequest request_{};
  Buffer<MatchRequest> request_buffer_;
  Buffer<Nearest> partials_;
  Buffer<MatchRecord> kept_;
  Buffer<int> tile_counts_;
  Buffer<MatchRecord> matches_;
  Buffer<int> count_;
};

/// A caller's descriptors on their way to a GpuMatcher.
class DescriptorUpload {
 public:
  explicit DescriptorUpload(const Stream& stream);

  /// For sets with the metric and length of `like`.
  GpuDescriptors record_upload(Plan& plan, const DescriptorView& like);

  /// The set that the next run uploads.
  MatchSet set(const DescriptorView& descriptors);
  /// Later runs use the rows that are already on the device.
  void keep() { rows_ = {}; }

 private:
  Rows rows_;
  int count_ = 0;
  Buffer<uint> packed_;
  Buffer<uint> padded_;
  Buffer<int> count_buffer_;
};

}  // namespace saccade::detail
