#include "match/gpu_matcher.hpp"

#include "match/kernels/match.h"
#include "match/layout.hpp"

namespace saccade::detail {

extern const Program kMatchProgram;

namespace {

constexpr int kMostTileGroups = 128;
constexpr Shape kOverWords{128, 256};

auto search_kernel(Metric metric, int chunks) {
  if (metric == Metric::l2) return SACCADE_KERNEL(kMatchProgram, search_l2);
  if (metric == Metric::hamming2) return SACCADE_KERNEL(kMatchProgram, search_hamming2);
  if (chunks == 1) return SACCADE_KERNEL(kMatchProgram, search_hamming_256);
  return SACCADE_KERNEL(kMatchProgram, search_hamming);
}

/// Counts differ a little from call to call, and each growth costs an allocation and a new graph.
template <class T>
void reserve(Buffer<T>& buffer, std::size_t size) {
  if (size > buffer.size()) buffer.grow(size + size / 4);
}

bool needs_padding(const DescriptorView& set) { return row_bytes(set) % kChunkBytes != 0; }

}  // namespace

GpuMatcher::GpuMatcher(const Stream& stream, int groups)
    : groups_(groups),
      request_buffer_(stream),
      partials_(stream),
      kept_(stream),
      tile_counts_(stream),
      matches_(stream),
      count_(stream) {}

void GpuMatcher::record_match(Plan& plan, Metric metric, int chunks, const GpuDescriptors& queries,
                              const GpuDescriptors& train) {
  const Shape over_tiles{std::min(groups_, kMostTileGroups), kMatchTile};
  plan.upload(request_buffer_, &request_);
  plan.launch(search_kernel(metric, chunks), {groups_, kMatchTile}, request_buffer_, chunks,
              queries.words, queries.counts, train.words, train.counts, partials_);
  plan.launch(SACCADE_KERNEL(kMatchProgram, filter_matches), over_tiles, request_buffer_,
              metric == Metric::l2 ? 1 : 0, queries.counts, train.counts, partials_, kept_,
              tile_counts_);
  plan.launch(SACCADE_KERNEL(kMatchProgram, join_matches), over_tiles, request_buffer_,
              queries.counts, kept_, tile_counts_, matches_, count_);
}

void GpuMatcher::prepare(const MatchSet& queries, const MatchSet& train, const MatchFilter& filter,
                         int round, int rounds) {
  request_ = {queries, train, filter, round, rounds};
  // A direction has at most a tile for each of its groups, or else one slice.
  reserve(partials_, kSearchGroups * kMatchTile + queries.capacity + train.capacity);
  reserve(kept_, queries.capacity);
  reserve(tile_counts_, divide_up(queries.capacity, kMatchTile));
  reserve(matches_, queries.capacity);
}

DescriptorUpload::DescriptorUpload(const Stream& stream)
    : packed_(stream), padded_(stream), count_buffer_(stream) {}

GpuDescriptors DescriptorUpload::record_upload(Plan& plan, const DescriptorView& like) {
  plan.upload_rows(packed_, &rows_);
  if (!needs_padding(like)) {
    // The set's capacity is its count, which saves an upload.
    count_buffer_.fill_bytes(0x7f);
    return {packed_, count_buffer_};
  }
  plan.upload(count_buffer_, &count_);
  plan.launch(SACCADE_KERNEL(kMatchProgram, pad_descriptors), kOverWords, count_buffer_, packed_,
              row_bytes(like), padded_);
  return {padded_, count_buffer_};
}

MatchSet DescriptorUpload::set(const DescriptorView& descriptors) {
  count_ = descriptors.count;
  rows_ = {descriptors.data, static_cast<std::size_t>(row_bytes(descriptors)),
           static_cast<std::size_t>(count_), row_stride(descriptors), descriptors.memory};
  reserve(packed_, (rows_.bytes() + sizeof(uint) - 1) / sizeof(uint));
  if (needs_padding(descriptors)) reserve(padded_, count_ * row_chunks(descriptors) * kChunkWords);
  return {.capacity = count_};
}

}  // namespace saccade::detail
