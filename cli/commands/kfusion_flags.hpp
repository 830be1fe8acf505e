// The flags of `saccade slam` that a user of SLAMBench's KFusion expects, under their long names.
#pragma once

#include <functional>

#include "commands/scan_request.hpp"
#include "common/flags.hpp"

namespace saccade::cli {

/// Call the result once the flags have been parsed. It settles request.options and request.extras:
/// the preset first, and then each flag that was given, whatever their order.
std::function<void()> add_kfusion_flags(const Flags& flags, ScanRequest& request);

}  // namespace saccade::cli
