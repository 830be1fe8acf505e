#include "runtime/opencl/opencl_gpu.hpp"

#include <algorithm>

#include "runtime/gpu_api.hpp"

namespace saccade::detail {
namespace {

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
    : device_(device),
      host_threads_(host_threads),
      context_(create_opencl("open the device", opencl().clCreateContext, nullptr, 1, &device_,
                             nullptr, nullptr)),
      memory_queue_(create_command_queue()),
      programs_(context_.get(), device) {}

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

std::vector<GpuCandidate> find_opencl_devices() {
  // Some drivers start up inside these calls, and not safely from two threads at once.
  static std::mutex discovery_mutex;
  const std::lock_guard lock(discovery_mutex);
  std::vector<GpuCandidate> candidates;
  for (cl_platform_id platform : list_ids<cl_platform_id>(opencl().clGetPlatformIDs)) {
    for (cl_device_id device :
         list_ids<cl_device_id>(opencl().clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL)) {
      const bool is_gpu =
          (device_value<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0;
      candidates.push_back({
          .name = device_text(device, CL_DEVICE_NAME),
          .is_gpu = is_gpu,
          .remark = ProgramCache(ProgramCache::default_folder()).problem(),
          .open =
              [device, is_gpu](const DeviceOptions& options) {
                auto gpu = std::make_shared<OpenClGpu>(device, options.threads);
                if (is_gpu && options.backend == Backend::automatic) gpu->programs().check_all();
                return gpu;
              },
      });
    }
  }
  if (candidates.empty()) throw DeviceFailure("no OpenCL driver offers a device");
  std::stable_partition(candidates.begin(), candidates.end(), std::mem_fn(&GpuCandidate::is_gpu));
  return candidates;
}

}  // namespace saccade::detail
