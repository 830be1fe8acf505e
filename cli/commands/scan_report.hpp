// What `saccade slam` prints about a run.
#pragma once

#include "commands/scan_request.hpp"
#include "common/command.hpp"

namespace saccade::cli {

/// The rate with reading and decoding.
inline double frames_per_second(const ScanResult& result) {
  return result.frames > 0 ? result.frames / result.seconds.frames : 0;
}

Report report_scan(const ScanResult& result, const ScanRequest& request, const Device& device);

}  // namespace saccade::cli
