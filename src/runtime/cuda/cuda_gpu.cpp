#include "runtime/cuda/cuda_gpu.hpp"

#include <array>
#include <cstdlib>

#include "runtime/gpu_api.hpp"

namespace saccade::detail {
namespace {

class CudaQueue : public Queue {
 public:
  CudaQueue(std::shared_ptr<CudaGpu> gpu, CUstream callers_stream)
      : gpu_(std::move(gpu)), stream_(callers_stream), owns_stream_(callers_stream == nullptr) {
    const CudaGpu::Scope scope(*gpu_);
    if (owns_stream_) {
      check_cuda(cuda().cuStreamCreate(&stream_, CU_STREAM_NON_BLOCKING), "create a stream");
    }
  }
  CudaQueue(const CudaQueue&) = delete;
  CudaQueue& operator=(const CudaQueue&) = delete;
  ~CudaQueue() override {
    const CudaGpu::Scope scope(*gpu_);
    if (owns_stream_) cuda().cuStreamDestroy(stream_);
  }

  void write(const Storage& to, const void* from, std::size_t bytes) override {
    copy_bytes(to.memory.get(), from, bytes);
  }
  void read(void* to, const Storage& from, std::size_t bytes) override {
    copy_bytes(to, from.memory.get(), bytes);
  }
  void copy(const Storage& to, const Storage& from, std::size_t bytes) override {
    copy_bytes(to.memory.get(), from.memory.get(), bytes);
  }
  void fill(const Storage& to, unsigned char byte) override {
    const CudaGpu::Scope scope(*gpu_);
    check_cuda(cuda().cuMemsetD8Async(cuda_address(to.memory.get()), byte, to.bytes, stream_),
               "fill a buffer");
    gpu_->wait(stream_);
  }
  std::unique_ptr<Executable> prepare(const Steps& steps) override {
    return prepare_cuda_plan(*gpu_, stream_, steps);
  }

 private:
  void copy_bytes(void* to, const void* from, std::size_t bytes) {
    const CudaGpu::Scope scope(*gpu_);
    check_cuda(cuda().cuMemcpyAsync(cuda_address(to), cuda_address(from), bytes, stream_),
               "copy a buffer");
    gpu_->wait(stream_);
  }

  std::shared_ptr<CudaGpu> gpu_;
  CUstream stream_;
  bool owns_stream_;
};

void check_allocation(CUresult result, std::size_t bytes, std::string_view where) {
  if (result != CUDA_SUCCESS) check_cuda(result, fmt::format("allocate {} bytes {}", bytes, where));
}

}  // namespace

// The primary context is the one that the CUDA runtime, and so PyTorch and CuPy, use too.
CudaGpu::CudaGpu(CUdevice device, CUstream callers_stream, int host_threads)
    : device_(device), callers_stream_(callers_stream), host_threads_(host_threads) {
  const char* wanted = std::getenv("SACCADE_CUDA_IN_PLACE");
  reads_in_place_ = wanted != nullptr ? std::string_view(wanted) == "1"
                                      : attribute(CU_DEVICE_ATTRIBUTE_INTEGRATED) != 0;
  check_cuda(cuda().cuDevicePrimaryCtxRetain(&context_, device_), "open the device");
}

CudaGpu::~CudaGpu() {
  {
    const Scope scope(*this);
    for (const auto& [program, module] : modules_) cuda().cuModuleUnload(module);
  }
  cuda().cuDevicePrimaryCtxRelease(device_);
}

DeviceMemory CudaGpu::allocate(std::size_t bytes) {
  const Scope scope(*this);
  count_allocation();
  CUdeviceptr address = 0;
  check_allocation(cuda().cuMemAlloc(&address, bytes), bytes, "on the GPU");
  counters().live_bytes += static_cast<long>(bytes);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver API gives addresses as integers.
  return {reinterpret_cast<void*>(address), [gpu = shared_from_this(), bytes](void* memory) {
            const Scope free_scope(*gpu);
            cuda().cuMemFree(cuda_address(memory));
            gpu->counters().live_bytes -= static_cast<long>(bytes);
          }};
}

std::shared_ptr<void> CudaGpu::allocate_pinned(std::size_t bytes) {
  const Scope scope(*this);
  count_allocation();
  void* address = nullptr;
  check_allocation(
      cuda().cuMemHostAlloc(&address, bytes, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP),
      bytes, "of pinned memory");
  return {address, [gpu = shared_from_this()](void* memory) {
            const Scope free_scope(*gpu);
            cuda().cuMemFreeHost(memory);
          }};
}

std::shared_ptr<Queue> CudaGpu::create_queue() {
  return std::make_shared<CudaQueue>(shared_from_this(), callers_stream_);
}

int CudaGpu::compute_units() const { return attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT); }

CUfunction CudaGpu::function(const Program& program, const char* name) {
  const Scope scope(*this);
  const std::lock_guard lock(modules_mutex_);
  if (!modules_.contains(&program)) {
    CUmodule module = nullptr;
    const CUresult result = cuda().cuModuleLoadData(&module, program.cuda_binary.data());
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU) {
      throw DeviceFailure(
          fmt::format("this build has no code for compute capability {0}.{1}; build again with "
                      "-DSACCADE_CUDA_ARCHITECTURES={0}{1}",
                      attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                      attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)));
    }
    if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
      throw DeviceFailure(
          fmt::format("the NVIDIA driver cannot compile the PTX of CUDA {}.{}; update it",
                      CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10));
    }
    check_cuda(result, fmt::format("load the {} kernels", program.name));
    modules_[&program] = module;
  }
  CUfunction found = nullptr;
  check_cuda(cuda().cuModuleGetFunction(&found, modules_[&program], name),
             fmt::format("find the kernel {}", name));
  return found;
}

void CudaGpu::wait(CUstream stream) {
  ++counters().waits;
  check_cuda(cuda().cuStreamSynchronize(stream), "finish its work");
}

int CudaGpu::attribute(CUdevice_attribute which) const {
  int value = 0;
  check_cuda(cuda().cuDeviceGetAttribute(&value, which, device_), "describe the device");
  return value;
}

const char* const kCudaCure = "update NVIDIA's driver, and let any container see the GPU";

std::vector<GpuCandidate> find_cuda_devices() {
  check_cuda(cuda().cuInit(0), "start");
  int driver_version = 0;
  check_cuda(cuda().cuDriverGetVersion(&driver_version), "tell its version");
  // Versions are 1000 * major + 10 * minor, and code runs on any driver of its major version.
  if (driver_version / 1000 < CUDA_VERSION / 1000) {
    throw DeviceFailure(fmt::format("the NVIDIA driver is for CUDA {}, and this build needs {}",
                                    driver_version / 1000, CUDA_VERSION / 1000));
  }
  int count = 0;
  check_cuda(cuda().cuDeviceGetCount(&count), "count the devices");
  if (count == 0) throw DeviceFailure("the NVIDIA driver sees no GPU");

  std::vector<GpuCandidate> candidates;
  for (int index = 0; index < count; ++index) {
    CUdevice device = 0;
    check_cuda(cuda().cuDeviceGet(&device, index), "find the device");
    std::array<char, 256> name{};
    check_cuda(cuda().cuDeviceGetName(name.data(), name.size(), device), "name the device");
    const auto open = [device](const DeviceOptions& options) {
      auto gpu = std::make_shared<CudaGpu>(device, static_cast<CUstream>(options.cuda_stream),
                                           options.threads);
      // Fails now, and not in the first job, on a GPU that the build has no code for.
      gpu->function(kTransferProgram, "transfer");
      return gpu;
    };
    candidates.push_back({.name = name.data(), .open = open});
  }
  return candidates;
}

}  // namespace saccade::detail
