# Embeds kernel files in a target: as OpenCL C source and, if there is an nvcc, as CUDA code.

include(${CMAKE_CURRENT_LIST_DIR}/CudaArchitectures.cmake)

set(SACCADE_WITH_CUDA OFF)
if(SACCADE_CUDA)
  find_package(CUDAToolkit 12 QUIET)
  if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
    message(STATUS "No nvcc of CUDA 12 or later was found: the cuda back end is left out")
  else()
    saccade_find_nvcc_host()
    if(SACCADE_NVCC_HOST)
      set(SACCADE_WITH_CUDA ON)
      saccade_choose_cuda_code(SACCADE_CUDA_GENCODE)
    else()
      message(WARNING "nvcc ${CUDAToolkit_VERSION} accepts none of this machine's compilers, so the "
                      "cuda back end is left out. To have it, run this and configure again:\n"
                      "  sudo apt-get install g++-12\n")
    endif()
  endif()
endif()

# saccade_add_kernels(TARGET SYMBOL FILE [CUDA_ONLY] [GENCODE flags...]) defines the
# saccade::detail::Program called SYMBOL. The OpenCL source lands in kernels/SYMBOL.cl.
function(saccade_add_kernels target symbol file)
  cmake_parse_arguments(ARG "CUDA_ONLY" "" "GENCODE" ${ARGN})
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set(stem ${PROJECT_BINARY_DIR}/kernels/${symbol})
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/kernels)

  set(cuda_binary "")
  if(SACCADE_WITH_CUDA)
    set(cuda_binary ${stem}.fatbin)
    if(NOT ARG_GENCODE)
      set(ARG_GENCODE ${SACCADE_CUDA_GENCODE})
    endif()
    add_custom_command(
      OUTPUT ${cuda_binary}
      COMMAND
        ${CUDAToolkit_NVCC_EXECUTABLE} ${SACCADE_NVCC_HOST} -x cu -std=c++17 --fatbin
        --use_fast_math --restrict
        -Xfatbin=-compress-all ${ARG_GENCODE} -I${PROJECT_SOURCE_DIR}/src -MD -MF ${stem}.fatbin.d
        --pre-include ${source} -o ${cuda_binary} /dev/null
      DEPENDS ${source}
      DEPFILE ${stem}.fatbin.d
      COMMENT "Compiling CUDA kernels ${file}"
      VERBATIM)
  endif()

  set(script ${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake)
  add_custom_command(
    OUTPUT ${stem}.cpp
    COMMAND
      ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DSOURCE=${source} -DCUDA_ONLY=${ARG_CUDA_ONLY}
      -DCUDA_BINARY=${cuda_binary} -DINCLUDE_ROOT=${PROJECT_SOURCE_DIR}/src -DSTEM=${stem} -P
      ${script}
    DEPENDS ${source} ${cuda_binary} ${script}
    DEPFILE ${stem}.cpp.d
    COMMENT "Embedding kernels ${file}"
    VERBATIM)
  # A library of its own, because a generated file's rule holds only in this directory.
  add_library(${symbol} OBJECT ${stem}.cpp)
  saccade_configure_library(${symbol})
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${symbol}>)
  if(NOT ARG_CUDA_ONLY)
    set_property(GLOBAL APPEND PROPERTY SACCADE_OPENCL_SOURCES ${stem}.cl)
    set_property(TARGET ${target} APPEND PROPERTY SACCADE_OPENCL_PROGRAMS ${symbol})
  endif()
endfunction()

# Defines opencl_programs() in the target, once all of its kernels have been added.
function(saccade_list_opencl_programs target)
  get_target_property(symbols ${target} SACCADE_OPENCL_PROGRAMS)
  list(JOIN symbols ", " names)
  list(JOIN symbols ", &" addresses)
  set(file ${PROJECT_BINARY_DIR}/kernels/opencl_programs.cpp)
  file(
    CONFIGURE OUTPUT ${file}
    CONTENT "#include \"runtime/program.hpp\"
namespace saccade::detail {
extern const Program @names@;
std::span<const Program* const> opencl_programs() {
  static constexpr const Program* kAll[] = {&@addresses@};
  return kAll;
}
}
"
    @ONLY)
  target_sources(${target} PRIVATE ${file})
endfunction()
