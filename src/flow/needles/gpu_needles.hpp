// The needle map on a GPU.
#pragma once

#include "flow/needles/kernels/needle_maths.h"
#include "runtime/plan.hpp"

namespace saccade::detail {

class GpuNeedles {
 public:
  /// Each run fills `result`.
  GpuNeedles(const Stream& stream, const Buffer<float>& result);

  /// Runs on a field in the caller's memory.
  void run(const NeedleParams& params, const Rows& field);
  /// Runs on a field with no padding that is on this GPU.
  void run(const NeedleParams& params, const Buffer<float>& field);

 private:
  void record(Plan& plan, const Buffer<float>& field, const Buffer<float>& result);

  std::shared_ptr<Gpu> gpu_;
  NeedleParams params_{};
  Rows to_copy_;
  Buffer<NeedleParams> params_buffer_;
  Buffer<float> copy_;
  Buffer<float> shared_;  ///< Shares the storage of the last buffer that was given.
  Plan copying_;
  Plan in_place_;  ///< On CUDA even an empty upload of rows takes microseconds.
};

}  // namespace saccade::detail
