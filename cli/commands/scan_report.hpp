// What `saccade slam` prints about a run.
#pragma once

#include "commands/scan.hpp"
#include "common/command.hpp"

namespace saccade::cli {

Report report_scan(const ScanResult& result, const ScanRequest& request, const Device& device);

}  // namespace saccade::cli
