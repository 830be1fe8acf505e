// Builds programs for one OpenCL device, each for the largest groups that all of its kernels allow.
#pragma once

#include <map>
#include <mutex>

#include "runtime/opencl/loader.hpp"
#include "runtime/opencl/program_cache.hpp"
#include "runtime/program.hpp"

namespace saccade::detail {

struct BuiltProgram {
  Owned<cl_program> handle;
  int group_size = 0;  ///< It is the kernels' kGroupSize.
};

/// Any thread may call it. Each member throws DeviceFailure if the device cannot run the kernels.
class OpenClPrograms {
 public:
  /// `context` must outlast this.
  OpenClPrograms(cl_context context, cl_device_id device);

  /// Builds the program on first use.
  const BuiltProgram& built(const Program& program);

  /// Builds every program, so that no job fails later. The verdict is cached, so only the first
  /// call for a device, a driver and a release takes long.
  void check_all();

 private:
  [[nodiscard]] BuiltProgram build_to_fit(const Program& program) const;
  [[nodiscard]] Owned<cl_program> load_or_build(const Program& program, int group_size) const;
  /// Says which limit a kernel exceeds, or nothing if all fit.
  [[nodiscard]] std::string misfit(cl_program program, int group_size) const;

  cl_context context_;
  cl_device_id device_;
  std::string driver_;  // It names the device and the driver's version.
  int largest_group_size_;
  ProgramCache cache_{ProgramCache::default_folder()};
  std::mutex mutex_;
  std::map<const Program*, BuiltProgram> programs_;
};

}  // namespace saccade::detail
