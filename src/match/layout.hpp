// What the back ends need to know of a DescriptorView and of MatcherOptions.
#pragma once

#include <cstddef>

#include "match/kernels/split.h"
#include "saccade/matching.hpp"

namespace saccade::detail {

static_assert(sizeof(Match) == sizeof(MatchRecord));

inline constexpr int kChunkBytes = sizeof(DescriptorChunk);

inline int row_bytes(const DescriptorView& set) {
  return set.length * (set.metric == Metric::l2 ? static_cast<int>(sizeof(float)) : 1);
}

inline int row_chunks(const DescriptorView& set) { return divide_up(row_bytes(set), kChunkBytes); }

inline std::size_t row_stride(const DescriptorView& set) {
  return set.stride_bytes != 0 ? set.stride_bytes : row_bytes(set);
}

template <class Element>
const Element* row_of(const DescriptorView& set, int row) {
  return reinterpret_cast<const Element*>(static_cast<const std::byte*>(set.data) +
                                          row * row_stride(set));
}

/// Throws InvalidArgument if an option is out of range.
MatchFilter make_match_filter(const MatcherOptions& options);

}  // namespace saccade::detail
