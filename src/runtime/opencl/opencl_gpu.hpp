// One OpenCL device: its context, memory and built programs.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "runtime/cpu/thread_pool.hpp"
#include "runtime/gpu.hpp"
#include "runtime/opencl/loader.hpp"
#include "runtime/opencl/opencl_programs.hpp"

namespace saccade::detail {

class OpenClGpu : public Gpu, public std::enable_shared_from_this<OpenClGpu> {
 public:
  OpenClGpu(cl_device_id device, int host_threads);

  DeviceMemory allocate(std::size_t bytes) override;
  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override;
  std::shared_ptr<Queue> create_queue() override;
  [[nodiscard]] int compute_units() const override;

  Owned<cl_command_queue> create_command_queue();
  [[nodiscard]] OpenClPrograms& programs() { return programs_; }
  /// Whether it lies in memory from allocate_pinned(), which OpenCL cannot be asked.
  [[nodiscard]] bool is_pinned(const void* data, std::size_t bytes);
  [[nodiscard]] ThreadPool& host_threads() { return host_threads_; }

 private:
  Owned<cl_mem> create_buffer(cl_mem_flags flags, std::size_t bytes);

  cl_device_id device_;
  ThreadPool host_threads_;
  std::mutex pinned_mutex_;
  std::map<std::uintptr_t, std::uintptr_t> pinned_starts_by_end_;
  Owned<cl_context> context_;
  Owned<cl_command_queue> memory_queue_;
  OpenClPrograms programs_;
};

std::shared_ptr<Queue> create_opencl_queue(std::shared_ptr<OpenClGpu> gpu);

}  // namespace saccade::detail
