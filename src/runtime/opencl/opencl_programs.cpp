#include "runtime/opencl/opencl_programs.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <vector>

#include "runtime/dialect/dialect.h"

namespace saccade::detail {
namespace {

// Not -cl-fast-relaxed-math: kernels test their input for NaN. No warnings (-w), because some
// drivers print them.
constexpr const char* kBuildOptions = "-cl-std=CL1.2 -cl-mad-enable -cl-denorms-are-zero -w";

/// The program's binary, or nothing if the driver keeps it to itself.
std::string binary_of(cl_program program) {
  std::size_t size = 0;
  opencl().clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof(size), &size, nullptr);
  std::string binary(size, '\0');
  char* destination = binary.data();
  const cl_int status = opencl().clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof(destination),
                                                  &destination, nullptr);
  return status == CL_SUCCESS ? binary : "";
}

std::vector<Owned<cl_kernel>> kernels_of(cl_program program) {
  cl_uint count = 0;
  check_opencl(opencl().clCreateKernelsInProgram(program, 0, nullptr, &count), "count the kernels");
  std::vector<cl_kernel> kernels(count);
  check_opencl(opencl().clCreateKernelsInProgram(program, count, kernels.data(), nullptr),
               "list the kernels");
  return {kernels.begin(), kernels.end()};
}

template <class Value>
Value kernel_value(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info which) {
  Value value{};
  check_opencl(
      opencl().clGetKernelWorkGroupInfo(kernel, device, which, sizeof(value), &value, nullptr),
      "describe a kernel");
  return value;
}

int largest_group_size(cl_device_id device) {
  // A launch is one-dimensional, and the first dimension may have a lower limit than the group.
  std::vector<std::size_t> sides(device_value<cl_uint>(device, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS));
  check_opencl(opencl().clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES,
                                        sides.size() * sizeof(std::size_t), sides.data(), nullptr),
               "describe the device");
  std::size_t limit =
      std::min(device_value<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), sides.at(0));
  if (const char* wanted = std::getenv("SACCADE_OPENCL_GROUP_SIZE")) {
    const std::string_view size = wanted;
    if (size != "64" && size != "128" && size != "256")
      throw DeviceFailure("$SACCADE_OPENCL_GROUP_SIZE must be 64, 128 or 256");
    limit = std::min<std::size_t>(limit, std::stoi(wanted));
  }
  if (limit < kMinGroupSize) {
    throw DeviceFailure(fmt::format("the device allows {} work-items a group, and we need {}",
                                    limit, kMinGroupSize));
  }
  return static_cast<int>(std::bit_floor(std::min<std::size_t>(limit, kMaxGroupSize)));
}

}  // namespace

OpenClPrograms::OpenClPrograms(cl_context context, cl_device_id device)
    : context_(context),
      device_(device),
      driver_(fmt::format("{}\n{}\n{}", device_text(device, CL_DEVICE_NAME),
                          device_text(device, CL_DEVICE_VERSION),
                          device_text(device, CL_DRIVER_VERSION))),
      largest_group_size_(largest_group_size(device)) {}

const BuiltProgram& OpenClPrograms::built(const Program& program) {
  const std::lock_guard lock(mutex_);
  BuiltProgram& entry = programs_[&program];
  if (!entry.handle) entry = build_to_fit(program);
  return entry;
}

// A failure is not cached, as its cause may pass. The programs that came before it are.
void OpenClPrograms::check_all() {
  std::string key = fmt::format("{}\n{} {}", driver_, largest_group_size_,
                                device_value<cl_ulong>(device_, CL_DEVICE_LOCAL_MEM_SIZE));
  for (const Program* program : opencl_programs())
    key += fmt::format(" {}", std::hash<std::string_view>{}(program->opencl_source));
  if (cache_.load(key)) return;
  try {
    for (const Program* program : opencl_programs()) built(*program);
  } catch (const DeviceFailure& failure) {
    const std::string_view trouble = failure.what();
    throw DeviceFailure(
        fmt::format("{}; update its driver, or give --backend opencl for the jobs that fit",
                    trouble.substr(0, trouble.find(":\n"))));
  }
  cache_.store(key, "all programs fit");
}

// A kernel's own limit falls as it takes more registers, and only the compiler knows how many.
// Smaller groups also take less local memory.
BuiltProgram OpenClPrograms::build_to_fit(const Program& program) const {
  std::string trouble;
  for (int size = largest_group_size_; size >= kMinGroupSize; size /= 2) {
    Owned<cl_program> handle = load_or_build(program, size);
    trouble = misfit(handle.get(), size);
    if (trouble.empty()) return {std::move(handle), size};
  }
  throw DeviceFailure(trouble);
}

Owned<cl_program> OpenClPrograms::load_or_build(const Program& program, int group_size) const {
  const std::string options = fmt::format("{} -DBUILT_GROUP_SIZE={}", kBuildOptions, group_size);
  const auto build = [&](cl_program handle) {
    return opencl().clBuildProgram(handle, 1, &device_, options.c_str(), nullptr, nullptr);
  };
  const std::string key = fmt::format("{}\n{}\n{}", driver_, options, program.opencl_source);
  if (const auto binary = cache_.load(key)) {
    const std::size_t size = binary->size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary->data());
    Owned<cl_program> loaded(
        opencl().clCreateProgramWithBinary(context_, 1, &device_, &size, &bytes, nullptr, nullptr));
    // The driver may no longer accept it.
    if (loaded && build(loaded.get()) == CL_SUCCESS) return loaded;
  }
  const char* source = program.opencl_source.data();
  const std::size_t size = program.opencl_source.size();
  Owned<cl_program> fresh = create_opencl("read a program", opencl().clCreateProgramWithSource,
                                          context_, 1, &source, &size);
  if (const cl_int status = build(fresh.get()); status != CL_SUCCESS) {
    throw DeviceFailure(fmt::format(
        "OpenCL could not build the {} kernels (error {}):\n{}", program.name, status,
        opencl_text(opencl().clGetProgramBuildInfo, fresh.get(), device_, CL_PROGRAM_BUILD_LOG)));
  }
  if (const std::string binary = binary_of(fresh.get()); !binary.empty()) cache_.store(key, binary);
  return fresh;
}

std::string OpenClPrograms::misfit(cl_program program, int group_size) const {
  const auto room = device_value<cl_ulong>(device_, CL_DEVICE_LOCAL_MEM_SIZE);
  for (const Owned<cl_kernel>& kernel : kernels_of(program)) {
    const std::string name =
        opencl_text(opencl().clGetKernelInfo, kernel.get(), CL_KERNEL_FUNCTION_NAME);
    const auto items = kernel_value<std::size_t>(kernel.get(), device_, CL_KERNEL_WORK_GROUP_SIZE);
    if (items < static_cast<std::size_t>(group_size)) {
      return fmt::format("the device allows the kernel {} {} work-items a group, and it needs {}",
                         name, items, group_size);
    }
    const auto bytes = kernel_value<cl_ulong>(kernel.get(), device_, CL_KERNEL_LOCAL_MEM_SIZE);
    if (bytes > room) {
      return fmt::format("the device has {} bytes of local memory, and the kernel {} needs {}",
                         room, name, bytes);
    }
  }
  return {};
}

}  // namespace saccade::detail
