// Waits for work that other libraries have queued on a CUDA device.
#pragma once

#include "saccade/device.hpp"

namespace saccade::python {

void wait_for_default_stream(const Device& device);

/// Ignores errors, since it runs in destructors.
void wait_for_all_streams(const Device& device);

}  // namespace saccade::python
