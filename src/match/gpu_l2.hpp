// The L2 search's workspace and launches on a GPU.
#pragma once

#include "match/gpu_descriptors.hpp"
#include "match/kernels/l2_layout.h"

namespace saccade::detail {

/// Call record once, and then prepare before each run of the plan.
class GpuL2Search {
 public:
  GpuL2Search(const Stream& stream, int groups, int chunks, bool is_cuda);

  /// Records three launches, which leave the queries' results in `nearest`, and then the train
  /// rows'.
  void record(Plan& plan, const Buffer<MatchParams>& params, const GpuDescriptors& queries,
              const GpuDescriptors& train, const Buffer<Nearest>& nearest);

  /// Fills in `params.spans`, and grows the workspace for the search.
  void prepare(MatchParams& params);

 private:
  int groups_;
  int chunks_;
  int spans_;
  Buffer<float> copies_;
  Buffer<float> half_norms_;
  Buffer<float> signs_;
  Buffer<float> scale_;
  Buffer<RunKeys> keys_;
};

}  // namespace saccade::detail
