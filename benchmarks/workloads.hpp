// Each job as one call on input that is already in ordinary memory.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "saccade/device.hpp"

namespace saccade::benchmarks {

struct Inputs {
  std::filesystem::path first_image;
  std::filesystem::path second_image;
  std::filesystem::path recording;
  bool tenfold = false;  ///< Ten times the pixels, or the descriptors in each set, or the matches.
};

/// Returns how many things it found, to show that the work was done.
using Call = std::function<std::size_t()>;
/// Makes the job's object on a device.
using Workload = std::function<Call(const Device&)>;

/// By the job's name. Each reads or generates its input, which is not part of the job.
const std::map<std::string, std::function<Workload(const Inputs&)>>& workloads();

}  // namespace saccade::benchmarks
