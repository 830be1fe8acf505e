// A depth frame on a GPU, in the caller's own format: kernels convert as they read.
#pragma once

#include "imgproc/conversions.hpp"
#include "runtime/plan.hpp"

namespace saccade::detail {

class GpuDepth {
 public:
  explicit GpuDepth(const Stream& stream) : bytes_(stream) {}

  void record_upload(Plan& plan) const { plan.upload_rows(bytes_, &rows_); }

  /// The frame that the next run uploads.
  void set(const DepthView& depth) {
    rows_ = rows_of(depth);
    bytes_.grow(rows_.bytes());
  }

  [[nodiscard]] const Buffer<uchar>& bytes() const { return bytes_; }

 private:
  Buffer<uchar> bytes_;
  Rows rows_;
};

}  // namespace saccade::detail
