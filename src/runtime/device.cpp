#include "saccade/device.hpp"

#include <fmt/core.h>

#include <array>
#include <new>

#include "platform/gpu_makers.hpp"
#include "runtime/device_choice.hpp"

namespace saccade {
namespace {

std::string cure_for_cuda() {
  if (!detail::find_gpu_makers().nvidia) return {};
  return fmt::format("{}, or give --backend cpu", detail::kCudaCure);
}

std::string cure_for_opencl() {
  const detail::GpuMakers makers = detail::find_gpu_makers();
  if (!makers.amd && !makers.intel && !makers.arm) return {};
  return fmt::format("install {} and join the group 'render', or give --backend cpu",
                     makers.amd     ? "rocm-opencl-icd"
                     : makers.intel ? "intel-opencl-icd"
                                    : "the board's Mali driver");
}

std::array<detail::GpuApi, 2> gpu_apis() {
  return {{{Backend::cuda, detail::find_cuda_devices, cure_for_cuda},
           {Backend::opencl, detail::find_opencl_devices, cure_for_opencl}}};
}

}  // namespace

std::string_view to_string(Backend backend) {
  switch (backend) {
    case Backend::cuda:
      return "cuda";
    case Backend::opencl:
      return "opencl";
    case Backend::cpu:
      return "cpu";
    case Backend::automatic:
      break;
  }
  return "auto";
}

std::vector<DeviceInfo> list_devices() { return detail::describe_devices(gpu_apis()); }

Device::Device(const DeviceOptions& options) : context_(detail::open_device(options, gpu_apis())) {}

Backend Device::backend() const { return context_->backend(); }

const std::string& Device::name() const { return context_->name(); }

const std::string& Device::passed_over() const { return context_->passed_over(); }

int Device::threads() const { return context_->pool().threads(); }

std::shared_ptr<void> Device::allocate_pinned(std::size_t bytes) const {
  if (context_->gpu() && bytes > 0) return context_->gpu()->allocate_pinned(bytes);
  constexpr std::align_val_t kCacheLine{64};
  return {::operator new(bytes, kCacheLine),
          [](void* memory) { ::operator delete(memory, kCacheLine); }};
}

}  // namespace saccade
