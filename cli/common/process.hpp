// Settings of the whole process, which a library must leave to the program.
#pragma once

#include <optional>

#include "common/failure.hpp"

namespace saccade::cli {

/// From here on Ctrl-C, SIGTERM and a closed terminal are only noted; SIGQUIT still ends the
/// process at once. A repeat is noted too, because `timeout` and others send theirs twice.
void defer_interrupts();

/// The signal that has arrived, if any.
std::optional<Failure> pending_interrupt();

/// Whether the system lists one. It opens no driver.
bool has_gpu();

/// Call it before the device is opened, for a job that uses one stream. Without CUDA's seven other
/// queues, the process starts and ends 0.1 s sooner.
void ask_for_one_cuda_queue();

}  // namespace saccade::cli
