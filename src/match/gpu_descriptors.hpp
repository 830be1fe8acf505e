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
  const Buffer<signed char>* signs =
      nullptr;  ///< L2 needs it, and reads it if the request says so.
};

/// Counts differ a little from call to call, and each growth costs an allocation and a new graph.
template <class T>
void reserve(Buffer<T>& buffer, std::size_t size) {
  if (size > buffer.size()) buffer.grow(size + size / 4);
}

/// A caller's descriptors on their way to a GpuMatcher.
class DescriptorUpload {
 public:
  explicit DescriptorUpload(const Stream& stream);

  /// For sets with the metric and length of `like`.
  GpuDescriptors record_upload(Plan& plan, const DescriptorView& like);

  /// The set that the next run uploads, unless it can be read where it is.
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
