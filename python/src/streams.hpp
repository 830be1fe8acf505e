// Waits for work that other libraries have queued on a CUDA device.
#pragma once

#include <functional>

#include "saccade/device.hpp"

namespace saccade::python {

/// Calls `work` with the device's GPU as this thread's current one.
void with_current_gpu(const Device& device, const std::function<void()>& work);

void wait_for_default_stream(const Device& device);

/// Ignores errors, since it runs in destructors.
void wait_for_all_streams(const Device& device);

}  // namespace saccade::python
