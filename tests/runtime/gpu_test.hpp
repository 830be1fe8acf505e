#pragma once

#include "runtime/device_context.hpp"
#include "runtime/kernels/probes.h"
#include "runtime/plan.hpp"
#include "support/backends.hpp"

namespace saccade::detail {

extern const Program kProbeProgram;

class GpuTest : public test::BackendTest {
 protected:
  [[nodiscard]] Stream new_stream() const { return Stream(DeviceContext::of(device())->gpu()); }
};

}  // namespace saccade::detail
