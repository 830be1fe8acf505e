// One NVIDIA GPU: its context, memory and loaded programs.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "runtime/cpu/thread_pool.hpp"
#include "runtime/cuda/driver.hpp"
#include "runtime/gpu.hpp"

namespace saccade::detail {

class CudaGpu : public Gpu, public std::enable_shared_from_this<CudaGpu> {
 public:
  /// Makes the GPU's context current, and gives the caller's back afterwards.
  class Scope {
   public:
    explicit Scope(const CudaGpu& gpu) { cuda().cuCtxPushCurrent(gpu.context_); }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {  // NOLINT(bugprone-exception-escape): the driver is loaded by now.
      CUcontext popped = nullptr;
      cuda().cuCtxPopCurrent(&popped);
    }
  };

  CudaGpu(CUdevice device, CUstream callers_stream, int host_threads);
  CudaGpu(const CudaGpu&) = delete;
  CudaGpu& operator=(const CudaGpu&) = delete;
  ~CudaGpu() override;

  DeviceMemory allocate(std::size_t bytes) override;
  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override;
  std::shared_ptr<Queue> create_queue() override;
  [[nodiscard]] int compute_units() const override;
  std::uint64_t address_in_place(const Rows& rows) override;

  /// Loads the program on first use.
  CUfunction function(const Program& program, const char* name);
  void wait(CUstream stream);
  /// Whether its memory is the host's, as a Jetson's is, so that lent rows need no copy.
  [[nodiscard]] bool reads_in_place() const { return reads_in_place_; }
  [[nodiscard]] ThreadPool& host_threads() { return host_threads_; }

 private:
  [[nodiscard]] int attribute(CUdevice_attribute which) const;

  CUdevice device_;
  CUstream callers_stream_;
  ThreadPool host_threads_;
  CUcontext context_ = nullptr;
  bool reads_in_place_ = false;
  std::mutex modules_mutex_;
  std::map<const Program*, CUmodule> modules_;
};

extern const Program kTransferProgram;

std::unique_ptr<Executable> prepare_cuda_plan(CudaGpu& gpu, CUstream stream, const Steps& steps);

}  // namespace saccade::detail
