// The OpenCL 1.2 API, through the system's loader.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

#include "platform/shared_library.hpp"

namespace saccade::detail {

struct OpenClLoader {
  SharedLibrary library{"libOpenCL.so.1", "OpenCL loader"};
  SACCADE_IMPORT(clGetPlatformIDs);
  SACCADE_IMPORT(clGetDeviceIDs);
  SACCADE_IMPORT(clGetDeviceInfo);
  SACCADE_IMPORT(clCreateContext);
  SACCADE_IMPORT(clReleaseContext);
  SACCADE_IMPORT(clCreateCommandQueue);
  SACCADE_IMPORT(clReleaseCommandQueue);
  SACCADE_IMPORT(clCreateBuffer);
  SACCADE_IMPORT(clReleaseMemObject);
  SACCADE_IMPORT(clCreateProgramWithSource);
  SACCADE_IMPORT(clCreateProgramWithBinary);
  SACCADE_IMPORT(clBuildProgram);
  SACCADE_IMPORT(clGetProgramInfo);
  SACCADE_IMPORT(clGetProgramBuildInfo);
  SACCADE_IMPORT(clReleaseProgram);
  SACCADE_IMPORT(clCreateKernel);
  SACCADE_IMPORT(clCreateKernelsInProgram);
  SACCADE_IMPORT(clGetKernelInfo);
  SACCADE_IMPORT(clGetKernelWorkGroupInfo);
  SACCADE_IMPORT(clSetKernelArg);
  SACCADE_IMPORT(clReleaseKernel);
  SACCADE_IMPORT(clEnqueueNDRangeKernel);
  SACCADE_IMPORT(clEnqueueWriteBuffer);
  SACCADE_IMPORT(clEnqueueReadBuffer);
  SACCADE_IMPORT(clEnqueueCopyBuffer);
  SACCADE_IMPORT(clEnqueueFillBuffer);
  SACCADE_IMPORT(clEnqueueMapBuffer);
  SACCADE_IMPORT(clEnqueueUnmapMemObject);
  SACCADE_IMPORT(clFinish);
  SACCADE_IMPORT(clGetEventInfo);
  SACCADE_IMPORT(clReleaseEvent);
};

/// Loads the loader on first use, or throws DeviceFailure.
inline const OpenClLoader& opencl() {
  static const OpenClLoader loader;
  return loader;
}

/// `action` completes "OpenCL could not ...".
inline void check_opencl(cl_int status, std::string_view action) {
  if (status == CL_SUCCESS) return;
  const bool memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                      status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE;
  throw DeviceFailure(fmt::format("OpenCL could not {}: {}error {}", action,
                                  memory ? "out of memory, " : "", status));
}

struct OpenClRelease {
  void operator()(cl_context handle) const { opencl().clReleaseContext(handle); }
  void operator()(cl_command_queue handle) const { opencl().clReleaseCommandQueue(handle); }
  void operator()(cl_mem handle) const { opencl().clReleaseMemObject(handle); }
  void operator()(cl_program handle) const { opencl().clReleaseProgram(handle); }
  void operator()(cl_kernel handle) const { opencl().clReleaseKernel(handle); }
  void operator()(cl_event handle) const { opencl().clReleaseEvent(handle); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, OpenClRelease>;

/// Calls one of the clCreate functions, whose last parameter is the status.
template <class Create, class... Arguments>
auto create_opencl(std::string_view action, Create create, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  Owned<decltype(create(arguments..., &status))> created(create(arguments..., &status));
  check_opencl(status, action);
  return created;
}

/// Calls one of the clGetInfo functions for a string.
template <class Query, class... Arguments>
std::string opencl_text(Query query, Arguments... arguments) {
  std::size_t size = 0;
  check_opencl(query(arguments..., 0, nullptr, &size), "describe itself");
  std::string text(size, '\0');
  check_opencl(query(arguments..., size, text.data(), nullptr), "describe itself");
  return text.substr(0, text.find('\0'));
}

template <class Value>
Value device_value(cl_device_id device, cl_device_info which) {
  Value value{};
  check_opencl(opencl().clGetDeviceInfo(device, which, sizeof(value), &value, nullptr),
               "describe the device");
  return value;
}

inline std::string device_text(cl_device_id device, cl_device_info which) {
  return opencl_text(opencl().clGetDeviceInfo, device, which);
}

}  // namespace saccade::detail
