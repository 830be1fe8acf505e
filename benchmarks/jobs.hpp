// The inputs on which one_job runs the command's workloads, at their usual size and at ten times
// it.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "bench/workloads.hpp"

namespace saccade::benchmarks {

struct Inputs {
  std::filesystem::path first_image;
  std::filesystem::path second_image;
  std::filesystem::path recording;
  bool tenfold = false;  ///< Ten times the pixels, or the descriptors in each set, or the matches.
};

/// It holds a job's input in ordinary memory, and makes the job's object on a device.
using Job = std::function<cli::Workload(const Device&)>;

/// By the job's name. Each reads or generates its input, which is not part of the job.
const std::map<std::string, Job (*)(const Inputs&)>& jobs();

}  // namespace saccade::benchmarks
