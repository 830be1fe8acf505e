// The state behind a Device: its back end, its GPU and its host threads.
#pragma once

#include <memory>
#include <string>

#include "runtime/cpu/thread_pool.hpp"
#include "runtime/gpu.hpp"
#include "saccade/device.hpp"

namespace saccade::detail {

class DeviceContext {
 public:
  DeviceContext(Backend backend, std::string name, std::shared_ptr<Gpu> gpu, int threads,
                std::string passed_over = {})
      : backend_(backend),
        name_(std::move(name)),
        passed_over_(std::move(passed_over)),
        gpu_(std::move(gpu)),
        pool_(threads) {}

  static const std::shared_ptr<DeviceContext>& of(const Device& device) { return device.context_; }

  [[nodiscard]] Backend backend() const { return backend_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& passed_over() const { return passed_over_; }
  /// Null on the CPU back end.
  [[nodiscard]] const std::shared_ptr<Gpu>& gpu() const { return gpu_; }
  [[nodiscard]] ThreadPool& pool() { return pool_; }

 private:
  Backend backend_;
  std::string name_;
  std::string passed_over_;
  std::shared_ptr<Gpu> gpu_;
  ThreadPool pool_;
};

}  // namespace saccade::detail
