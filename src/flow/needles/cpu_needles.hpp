// The needle map on the CPU.
#pragma once

#include "flow/needles/kernels/needle_maths.h"
#include "runtime/cpu/thread_pool.hpp"

namespace saccade::detail {

void map_needles_on_cpu(ThreadPool& threads, NeedleParams params, const float* field,
                        float* result);

}  // namespace saccade::detail
