// Lets a long job stop between frames and save its work.
#pragma once

#include <optional>

#include "common/failure.hpp"

namespace saccade::cli {

/// From here on Ctrl-C, SIGTERM and a closed terminal are only noted; SIGQUIT still ends the
/// process at once. A repeat is noted too, because `timeout` and others send theirs twice.
void defer_interrupts();

/// The signal that has arrived, if any.
std::optional<Failure> pending_interrupt();

}  // namespace saccade::cli
