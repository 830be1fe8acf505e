// What the build makes of a kernel file.
#pragma once

#include <span>
#include <string_view>

namespace saccade::detail {

/// A kernel file as the build embeds it: see saccade_add_kernels in cmake/Kernels.cmake.
struct Program {
  std::string_view name;
  std::string_view opencl_source;
  std::span<const unsigned char> cuda_binary;  ///< Empty in a build without CUDA.
};

/// All of the library's programs that OpenCL runs. The build lists them.
std::span<const Program* const> opencl_programs();

}  // namespace saccade::detail
