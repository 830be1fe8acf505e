#include "match/gpu_l2.hpp"

#include "core/limits.hpp"
#include "match/kernels/l2.h"

namespace saccade::detail {

extern const Program kL2Program;

namespace {

static_assert(kMaxDescriptorLength <= kMaxL2Length);

int spans_for(int chunks) {
  if (chunks <= kShortSpans * kSpanChunks) return kShortSpans;
  return chunks <= kLongSpans * kSpanChunks ? kLongSpans : 0;
}

auto screen_kernel(int spans) {
  if (spans == kShortSpans) return SACCADE_KERNEL(kL2Program, screen_l2_64);
  if (spans == kLongSpans) return SACCADE_KERNEL(kL2Program, screen_l2_128);
  return SACCADE_KERNEL(kL2Program, screen_l2);
}

/// Bounds the keys of one direction. It has at most a tile for each of its groups, or else the
/// fewest slices whose runs a key can index.
std::size_t max_keys(int count, int other_count, int rounds) {
  static_assert(kPanelScreenGroups * kPanelRows >= kTensorScreenGroups * kMatchTile);
  const std::size_t fewest_slices =
      divide_up(rows_in_round(other_count, rounds), kMaxSliceRuns * kRunRows);
  return std::size_t{kPanelScreenGroups} * kPanelRows + count * fewest_slices;
}

}  // namespace

GpuL2Search::GpuL2Search(const Stream& stream, int groups, int chunks, bool is_cuda)
    : groups_(groups),
      chunks_(chunks),
      spans_(is_cuda ? spans_for(chunks) : 0),
      copies_(stream),
      half_norms_(stream),
      signs_(stream),
      scale_(stream),
      keys_(stream) {}

void GpuL2Search::record(Plan& plan, const Buffer<MatchParams>& params,
                         const GpuDescriptors& queries, const GpuDescriptors& train,
                         const Buffer<Nearest>& nearest) {
  const Shape shape{2 * groups_, kMatchTile};
  plan.launch_looping(SACCADE_KERNEL(kL2Program, copy_l2), shape, params, chunks_, queries.words,
                      queries.counts, *queries.signs, train.words, train.counts, *train.signs,
                      copies_, half_norms_, signs_, scale_);
  plan.launch_looping(screen_kernel(spans_), shape, params, chunks_, queries.counts, train.counts,
                      copies_, half_norms_, signs_, keys_);
  plan.launch_looping(SACCADE_KERNEL(kL2Program, rank_l2), shape, params, chunks_, queries.words,
                      queries.counts, train.words, train.counts, half_norms_, signs_, scale_, keys_,
                      nearest);
}

void GpuL2Search::prepare(MatchParams& params) {
  params.spans = spans_;
  const int queries = params.queries.capacity;
  const int train = params.train.capacity;
  const std::size_t rows = copied_rows(queries) + copied_rows(train);
  // Only the device knows whether it stores halves or floats.
  reserve(copies_,
          rows * std::max(panel_lines(chunks_), kShortSpans * kSpanChunks * kChunkWords / 2));
  reserve(half_norms_, rows);
  reserve(signs_, rows);
  reserve(keys_, max_keys(queries, train, params.rounds) +
                     (params.filter.mutual != 0 ? max_keys(train, queries, params.rounds) : 0));
}

}  // namespace saccade::detail
