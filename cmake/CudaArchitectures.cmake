# Finds nvcc's flags: for SACCADE_CUDA_ARCHITECTURES, and for a host compiler that it accepts.

# The compute capabilities of this machine's GPUs, such as 86; none if it has no NVIDIA driver.
function(saccade_find_local_gpus result)
  execute_process(
    COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE listing
    RESULT_VARIABLE status
    ERROR_QUIET
    TIMEOUT 20)
  set(found "")
  if(status EQUAL 0)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" found "${listing}")
    list(TRANSFORM found REPLACE "\\." "")
  endif()
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

function(saccade_choose_cuda_code result)
  set(oldest_supported 75)
  set(wanted ${SACCADE_CUDA_ARCHITECTURES})
  if(wanted STREQUAL native)
    saccade_find_local_gpus(wanted)
  endif()
  list(REMOVE_DUPLICATES wanted)
  list(SORT wanted COMPARE NATURAL)

  # An older toolkit does not know the newest GPUs.
  execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-code OUTPUT_VARIABLE known)
  set(chosen "")
  set(flags "")
  foreach(architecture IN LISTS wanted)
    if(known MATCHES "sm_${architecture}\n" AND NOT (SACCADE_CUDA_ARCHITECTURES STREQUAL native
                                                    AND architecture LESS oldest_supported))
      list(APPEND chosen ${architecture})
      list(APPEND flags -gencode=arch=compute_${architecture},code=sm_${architecture})
    endif()
  endforeach()

  # A GPU with no code of its own compiles the newest PTX that it can: the first serves any GPU from
  # there on, and the last gives later ones their features.
  if(chosen)
    list(GET chosen 0 -1 ptx)
    list(REMOVE_DUPLICATES ptx)
    message(STATUS "CUDA ${CUDAToolkit_VERSION} for: ${chosen}")
  elseif(SACCADE_CUDA_ARCHITECTURES STREQUAL native)
    # The build may be run elsewhere, as from a cluster's login node, and must not lack CUDA there.
    set(ptx ${oldest_supported})
    message(STATUS "CUDA ${CUDAToolkit_VERSION} as PTX for any GPU, since this machine shows none "
                   "that nvcc knows. For full speed, name yours in SACCADE_CUDA_ARCHITECTURES")
  else()
    message(FATAL_ERROR "nvcc knows none of the architectures ${SACCADE_CUDA_ARCHITECTURES}")
  endif()
  list(TRANSFORM ptx REPLACE "(.+)" "-gencode=arch=compute_\\1,code=compute_\\1")
  set(${result} ${flags} ${ptx} PARENT_SCOPE)
endfunction()

# Sets SACCADE_NVCC_HOST to the flags with which nvcc accepts a host compiler, if any do. Only the
# compiler's headers are used, so one that is newer than nvcc knows often serves.
function(saccade_find_nvcc_host)
  if(DEFINED SACCADE_NVCC_HOST)
    return()
  endif()
  foreach(compiler IN ITEMS ${CMAKE_CXX_COMPILER} g++ g++-14 g++-13 g++-12 g++-11)
    set(flags -ccbin=${compiler} -allow-unsupported-compiler)
    execute_process(
      COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${flags} -x cu -std=c++17 --ptx /dev/null -o
              ${PROJECT_BINARY_DIR}/probe.ptx
      RESULT_VARIABLE status
      OUTPUT_QUIET ERROR_QUIET)
    if(status EQUAL 0)
      set(SACCADE_NVCC_HOST ${flags} CACHE STRING "How nvcc is given its host compiler")
      return()
    endif()
  endforeach()
endfunction()
