#include "runtime/opencl/opencl_gpu.hpp"

#include <algorithm>

#include "runtime/dialect/dialect.h"
#include "runtime/gpu_api.hpp"

namespace saccade::detail {
namespace {

// Not -cl-fast-relaxed-math: kernels test their input for NaN. No warnings (-w), because some
// drivers print them.
constexpr const char* kBuildOptions = "-cl-std=CL1.2 -cl-mad-enable -cl-denorms-are-zero -w";

template <class Value>
Value device_value(cl_device_id device, cl_device_info which) {
  Value value{};
  check_opencl(opencl().clGetDeviceInfo(device, which, sizeof(value), &value, nullptr),
               "describe the device");
  return value;
}

std::string device_text(cl_device_id device, cl_device_info which) {
  return opencl_text(opencl().clGetDeviceInfo, device, which);
}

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

/// Calls clGetPlatformIDs or clGetDeviceIDs, both of which fail when there is nothing to list.
template <class Id, class List, class... Arguments>
std::vector<Id> list_ids(List list, Arguments... arguments) {
  cl_uint count = 0;
  if (list(arguments..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Id> ids(count);
  check_opencl(list(arguments..., count, ids.data(), nullptr), "list its devices");
  return ids;
}

}  // namespace

OpenClGpu::OpenClGpu(cl_device_id device, int host_threads)
    : device_(device), host_threads_(host_threads) {
  const auto group_limit = device_value<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  if (group_limit < kMaxGroupSize) {
    throw DeviceFailure(fmt::format("the device allows {} work-items a group, and we need {}",
                                    group_limit, kMaxGroupSize));
  }
  context_ = create_opencl("open the device", opencl().clCreateContext, nullptr, 1, &device_,
                           nullptr, nullptr);
  memory_queue_ = create_command_queue();
}

Owned<cl_mem> OpenClGpu::create_buffer(cl_mem_flags flags, std::size_t bytes) {
  count_allocation();
  return create_opencl(fmt::format("allocate {} bytes", bytes), opencl().clCreateBuffer,
                       context_.get(), flags, bytes, nullptr);
}

DeviceMemory OpenClGpu::allocate(std::size_t bytes) {
  Owned<cl_mem> buffer = create_buffer(CL_MEM_READ_WRITE, bytes);
  // Drivers allocate at first use. Using it now makes a shortage fail here, before anything
  // changes.
  const unsigned char zero = 0;
  check_opencl(opencl().clEnqueueFillBuffer(memory_queue_.get(), buffer.get(), &zero, 1, 0, 1, 0,
                                            nullptr, nullptr),
               fmt::format("allocate {} bytes", bytes));
  check_opencl(opencl().clFinish(memory_queue_.get()), "finish its work");
  counters().live_bytes += static_cast<long>(bytes);
  return {buffer.release(), [gpu = shared_from_this(), bytes](cl_mem memory) {
            OpenClRelease{}(memory);
            gpu->counters().live_bytes -= static_cast<long>(bytes);
          }};
}

// Drivers pin the host side of a buffer that they allocated, for as long as it is mapped.
std::shared_ptr<void> OpenClGpu::allocate_pinned(std::size_t bytes) {
  const std::shared_ptr buffer = create_buffer(CL_MEM_ALLOC_HOST_PTR, bytes);
  cl_int status = CL_SUCCESS;
  void* mapped = opencl().clEnqueueMapBuffer(memory_queue_.get(), buffer.get(), CL_TRUE,
                                             CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr,
                                             nullptr, &status);
  check_opencl(status, "map pinned memory");
  const auto start = reinterpret_cast<std::uintptr_t>(mapped);
  std::shared_ptr<void> owner(
      mapped, [gpu = shared_from_this(), buffer, end = start + bytes](void* memory) {
        {
          const std::lock_guard lock(gpu->pinned_mutex_);
          gpu->pinned_starts_by_end_.erase(end);
        }
        cl_command_queue queue = gpu->memory_queue_.get();
        opencl().clEnqueueUnmapMemObject(queue, buffer.get(), memory, 0, nullptr, nullptr);
        opencl().clFinish(queue);
      });
  const std::lock_guard lock(pinned_mutex_);
  pinned_starts_by_end_[start + bytes] = start;
  return owner;
}

bool OpenClGpu::is_pinned(const void* data, std::size_t bytes) {
  const auto start = reinterpret_cast<std::uintptr_t>(data);
  const std::lock_guard lock(pinned_mutex_);
  const auto found = pinned_starts_by_end_.lower_bound(start + bytes);
  return found != pinned_starts_by_end_.end() && found->second <= start;
}

std::shared_ptr<Queue> OpenClGpu::create_queue() { return create_opencl_queue(shared_from_this()); }

int OpenClGpu::compute_units() const {
  return static_cast<int>(device_value<cl_uint>(device_, CL_DEVICE_MAX_COMPUTE_UNITS));
}

Owned<cl_command_queue> OpenClGpu::create_command_queue() {
  return create_opencl("create a queue", opencl().clCreateCommandQueue, context_.get(), device_, 0);
}

Owned<cl_kernel> OpenClGpu::create_kernel(const Program& program, const char* name) {
  const std::lock_guard lock(programs_mutex_);
  Owned<cl_program>& built = programs_[&program];
  if (!built) built = load_or_build(program);
  return create_opencl(fmt::format("find the kernel {}", name), opencl().clCreateKernel,
                       built.get(), name);
}

Owned<cl_program> OpenClGpu::load_or_build(const Program& program) {
  const std::string key =
      fmt::format("{}\n{}\n{}\n{}\n{}", device_text(device_, CL_DEVICE_NAME),
                  device_text(device_, CL_DEVICE_VERSION), device_text(device_, CL_DRIVER_VERSION),
                  kBuildOptions, program.opencl_source);
  if (const auto binary = cache_.load(key)) {
    if (Owned<cl_program> loaded = load(*binary)) return loaded;
  }
  Owned<cl_program> built = build(program);
  if (const std::string binary = binary_of(built.get()); !binary.empty()) cache_.store(key, binary);
  return built;
}

// Null if the driver no longer accepts the binary.
Owned<cl_program> OpenClGpu::load(const std::string& binary) {
  const std::size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  Owned<cl_program> loaded(opencl().clCreateProgramWithBinary(context_.get(), 1, &device_, &size,
                                                              &bytes, nullptr, nullptr));
  if (!loaded || opencl().clBuildProgram(loaded.get(), 1, &device_, kBuildOptions, nullptr,
                                         nullptr) != CL_SUCCESS) {
    return nullptr;
  }
  return loaded;
}

Owned<cl_program> OpenClGpu::build(const Program& program) {
  const char* source = program.opencl_source.data();
  const std::size_t size = program.opencl_source.size();
  Owned<cl_program> built = create_opencl("read a program", opencl().clCreateProgramWithSource,
                                          context_.get(), 1, &source, &size);
  const cl_int status =
      opencl().clBuildProgram(built.get(), 1, &device_, kBuildOptions, nullptr, nullptr);
  if (status != CL_SUCCESS) {
    throw DeviceFailure(fmt::format(
        "OpenCL could not build the {} kernels (error {}):\n{}", program.name, status,
        opencl_text(opencl().clGetProgramBuildInfo, built.get(), device_, CL_PROGRAM_BUILD_LOG)));
  }
  return built;
}

std::vector<GpuCandidate> find_opencl_devices() {
  // Some drivers start up inside these calls, and not safely from two threads at once.
  static std::mutex discovery_mutex;
  const std::lock_guard lock(discovery_mutex);
  std::vector<GpuCandidate> candidates;
  for (cl_platform_id platform : list_ids<cl_platform_id>(opencl().clGetPlatformIDs)) {
    for (cl_device_id device :
         list_ids<cl_device_id>(opencl().clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL)) {
      candidates.push_back({
          .name = device_text(device, CL_DEVICE_NAME),
          .is_gpu =
              (device_value<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0,
          .remark = ProgramCache(ProgramCache::default_folder()).problem(),
          .open =
              [device](const DeviceOptions& options) {
                return std::make_shared<OpenClGpu>(device, options.threads);
              },
      });
    }
  }
  if (candidates.empty()) throw DeviceFailure("no OpenCL driver offers a device");
  std::stable_partition(candidates.begin(), candidates.end(), std::mem_fn(&GpuCandidate::is_gpu));
  return candidates;
}

}  // namespace saccade::detail
