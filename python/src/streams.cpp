#include "streams.hpp"

#ifdef SACCADE_WITH_CUDA
#include "runtime/cuda/cuda_gpu.hpp"
#include "runtime/device_context.hpp"
#endif

namespace saccade::python {

#ifdef SACCADE_WITH_CUDA
namespace {

detail::CudaGpu& gpu_of(const Device& device) {
  return static_cast<detail::CudaGpu&>(*detail::DeviceContext::of(device)->gpu());
}

}  // namespace

void with_current_gpu(const Device& device, const std::function<void()>& work) {
  const detail::CudaGpu::Scope scope(gpu_of(device));
  work();
}

void wait_for_default_stream(const Device& device) {
  const detail::CudaGpu::Scope scope(gpu_of(device));
  gpu_of(device).wait(CU_STREAM_LEGACY);
}

void wait_for_all_streams(const Device& device) {
  const detail::CudaGpu::Scope scope(gpu_of(device));
  detail::cuda().cuCtxSynchronize();
}
#else
// No Device has the cuda back end, so nothing calls these.
void with_current_gpu(const Device& /*device*/, const std::function<void()>& /*work*/) {}
void wait_for_default_stream(const Device& /*device*/) {}
void wait_for_all_streams(const Device& /*device*/) {}
#endif

}  // namespace saccade::python
