// NVIDIA's driver API. Using it directly leaves nothing of CUDA's to link or to ship.
#pragma once

#include <cuda.h>

#include <string_view>

#include "platform/shared_library.hpp"

namespace saccade::detail {

struct CudaDriver {
  SharedLibrary library{"libcuda.so.1", "NVIDIA driver"};
  SACCADE_IMPORT(cuInit);
  SACCADE_IMPORT(cuDriverGetVersion);
  SACCADE_IMPORT(cuGetErrorString);
  SACCADE_IMPORT(cuDeviceGetCount);
  SACCADE_IMPORT(cuDeviceGet);
  SACCADE_IMPORT(cuDeviceGetName);
  SACCADE_IMPORT(cuDeviceGetAttribute);
  SACCADE_IMPORT(cuDevicePrimaryCtxRetain);
  SACCADE_IMPORT(cuDevicePrimaryCtxRelease);
  SACCADE_IMPORT(cuCtxPushCurrent);
  SACCADE_IMPORT(cuCtxPopCurrent);
  SACCADE_IMPORT(cuCtxSynchronize);
  SACCADE_IMPORT(cuModuleLoadData);
  SACCADE_IMPORT(cuModuleUnload);
  SACCADE_IMPORT(cuModuleGetFunction);
  SACCADE_IMPORT(cuFuncGetAttribute);
  SACCADE_IMPORT(cuMemAlloc);
  SACCADE_IMPORT(cuMemFree);
  SACCADE_IMPORT(cuMemHostAlloc);
  SACCADE_IMPORT(cuMemFreeHost);
  SACCADE_IMPORT(cuMemcpyAsync);
  SACCADE_IMPORT(cuMemsetD8Async);
  SACCADE_IMPORT(cuPointerGetAttributes);
  SACCADE_IMPORT(cuStreamCreate);
  SACCADE_IMPORT(cuStreamDestroy);
  SACCADE_IMPORT(cuStreamSynchronize);
  SACCADE_IMPORT(cuLaunchKernel);
  SACCADE_IMPORT(cuGraphCreate);
  SACCADE_IMPORT(cuGraphDestroy);
  SACCADE_IMPORT(cuGraphAddKernelNode);
  SACCADE_IMPORT(cuGraphAddDependencies);
  SACCADE_IMPORT(cuGraphInstantiateWithFlags);
  SACCADE_IMPORT(cuGraphExecKernelNodeSetParams);
  SACCADE_IMPORT(cuGraphExecDestroy);
  SACCADE_IMPORT(cuGraphLaunch);
};

/// Loads the driver on first use, or throws DeviceFailure.
inline const CudaDriver& cuda() {
  static const CudaDriver driver;
  return driver;
}

/// `action` completes "CUDA could not ...".
inline void check_cuda(CUresult result, std::string_view action) {
  if (result == CUDA_SUCCESS) return;
  const char* text = nullptr;
  cuda().cuGetErrorString(result, &text);
  throw DeviceFailure(fmt::format("CUDA could not {}: {} (error {})", action,
                                  text != nullptr ? text : "unknown", static_cast<int>(result)));
}

inline CUdeviceptr cuda_address(const void* pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}

}  // namespace saccade::detail
