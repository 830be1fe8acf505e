#include "match/gpu_matcher.hpp"

#include <array>

#include "match/kernels/match.h"

namespace saccade::detail {

extern const Program kMatchProgram;

namespace {

constexpr int kMaxTileGroups = 128;

auto search_kernel(Metric metric, int chunks) {
  if (metric == Metric::hamming2) return SACCADE_KERNEL(kMatchProgram, search_hamming2);
  if (chunks == 1) return SACCADE_KERNEL(kMatchProgram, search_hamming_256);
  return SACCADE_KERNEL(kMatchProgram, search_hamming);
}

}  // namespace

GpuMatcher::GpuMatcher(const Stream& stream, int groups, int pairs)
    : stream_(stream),
      groups_(groups),
      params_(pairs),
      params_rows_{params_.data(), pairs * sizeof(MatchParams)},
      params_buffer_(stream, pairs),
      partials_(stream),
      kept_(stream),
      tile_counts_(stream),
      matches_(stream, 1, NewRoom::zeroed),
      count_(stream, pairs) {}

void GpuMatcher::record_match(Plan& plan, Metric metric, int chunks, const GpuDescriptors& queries,
                              const GpuDescriptors& train, bool is_cuda) {
  const int pairs = static_cast<int>(params_.size());
  const Shape over_tiles{pairs * std::min(groups_, kMaxTileGroups), kMatchTile};
  plan.upload_rows(params_buffer_, &params_rows_);
  l2_.reset();
  if (metric == Metric::l2) {
    l2_.emplace(stream_, groups_, chunks, is_cuda)
        .record(plan, params_buffer_, queries, train, partials_);
  } else {
    plan.launch(search_kernel(metric, chunks), {pairs * groups_, kMatchTile}, params_buffer_, pairs,
                chunks, queries.words, queries.counts, train.words, train.counts, partials_);
  }
  plan.launch(SACCADE_KERNEL(kMatchProgram, filter_matches), over_tiles, params_buffer_, pairs,
              metric == Metric::l2 ? 1 : 0, queries.counts, train.counts, partials_, kept_,
              tile_counts_);
  plan.launch(SACCADE_KERNEL(kMatchProgram, join_matches), over_tiles, params_buffer_, pairs,
              queries.counts, kept_, tile_counts_, matches_, count_);
}

void GpuMatcher::prepare(std::span<const SetPair> pairs, const MatchFilter& filter, int round,
                         int rounds) {
  const int groups = pairs.size() > 1 ? groups_ : kSearchGroups;
  int partials = 0;
  int matches = 0;
  for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
    const auto& [queries, train] = pairs[pair];
    params_[pair] = {queries, train, filter, round, rounds, groups, partials, matches};
    // A direction has at most a tile for each of its groups, or else one slice.
    partials += groups * kMatchTile + queries.capacity + train.capacity;
    matches += divide_up(queries.capacity, kMatchTile) * kMatchTile;
  }
  reserve(partials_, partials);
  reserve(kept_, matches);
  reserve(tile_counts_, matches / kMinGroupSize);
  reserve(matches_, matches);
  if (l2_) l2_->prepare(params_[0]);
}

void GpuMatcher::prepare(const MatchSet& queries, const MatchSet& train, const MatchFilter& filter,
                         int round, int rounds) {
  prepare(std::array{SetPair{queries, train}}, filter, round, rounds);
}

}  // namespace saccade::detail
