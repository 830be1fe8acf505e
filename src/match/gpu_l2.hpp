// The L2 search's workspace and launches on a GPU.
#pragma once

#include "match/gpu_descriptors.hpp"
#include "match/kernels/l2_layout.h"

namespace saccade::detail {

class GpuL2Search {
 public:
  GpuL2Search(const Stream& stream, int groups, int chunks, bool is_cuda);

  /// Three launches, which leave the queries' results in `nearest`, and then the train rows'.
  void record(Plan& plan, const Buffer<MatchParams>& request, const GpuDescriptors& queries,
              const GpuDescriptors& train, const Buffer<Nearest>& nearest);

  /// Completes the request, and makes room for it.
  void prepare(MatchParams& request);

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
