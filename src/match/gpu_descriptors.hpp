// Descriptors on a GPU.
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
  /// L2 needs this buffer, and reads it if both sets have signs.
  const Buffer<signed char>* signs = nullptr;
};

/// Grows with 25% to spare, because counts differ a little from call to call, and each growth costs
/// an allocation and a new graph.
template <class T>
void reserve(Buffer<T>& buffer, std::size_t size) {
  if (size > buffer.size()) buffer.grow(size + size / 4);
}

/// Uploads a caller's descriptors for a GpuMatcher. Call record_upload once for a plan, and set
/// before a run. Call keep after it if more rounds follow on the same rows.
class DescriptorUpload {
 public:
  explicit DescriptorUpload(const Stream& stream);

  /// Records the upload of sets with the metric and length of `like`.
  GpuDescriptors record_upload(Plan& plan, const DescriptorView& like);

  /// Chooses the set that the next run uploads, unless it can be read in place.
  MatchSet set(const DescriptorView& descriptors);
  /// Later runs use the rows that are already on the device.
  void keep() { rows_ = sign_rows_ = {}; }

 private:
  std::shared_ptr<Gpu> gpu_;
  Rows rows_;
  Rows sign_rows_;
  int count_ = 0;
  Buffer<uint> packed_;
  Buffer<uint> padded_;
  Buffer<int> count_buffer_;
  Buffer<signed char> signs_;
};

}  // namespace saccade::detail
