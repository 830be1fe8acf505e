// The needle map on a GPU.
#pragma once

#include "flow/needles/kernels/needle_maths.h"
#include "runtime/plan.hpp"

namespace saccade::detail {

class GpuNeedles {
 public:
  /// Each run fills `result`.
  GpuNeedles(const Stream& stream, const Buffer<float>& result);

  /// On the caller's memory.
  void run(const NeedleParams& order, const Rows& field);
  /// On a field with no padding that is on this GPU.
  void run(const NeedleParams& order, const Buffer<float>& field);

 private:
  void record(Plan& plan, const Buffer<float>& field, const Buffer<float>& result);

  std::shared_ptr<Gpu> gpu_;
  NeedleParams order_{};
  Rows to_copy_;
  Buffer<NeedleParams> order_buffer_;
  Buffer<float> copy_;
  Buffer<float> shared_;  ///< Stands for the last buffer that was given.
  Plan copying_;
  Plan in_place_;  ///< On CUDA even an empty upload of rows takes microseconds.
};

}  // namespace saccade::detail
