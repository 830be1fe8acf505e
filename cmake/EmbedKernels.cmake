# Writes STEM.cpp, which defines one Program. Kernels.cmake runs it as a script.
cmake_minimum_required(VERSION 3.22)

# A driver compiles one string, so each project header goes in place of its first #include.
function(inline_includes file result)
  set_property(GLOBAL APPEND PROPERTY inlined ${file})
  file(READ ${file} text)
  string(REPLACE "#pragma once\n" "" text "${text}")
  while(text MATCHES "#include \"([^\"]+)\"\n")
    set(directive "${CMAKE_MATCH_0}")
    set(header ${INCLUDE_ROOT}/${CMAKE_MATCH_1})
    get_property(inlined GLOBAL PROPERTY inlined)
    set(included "")
    if(NOT header IN_LIST inlined)
      inline_includes(${header} included)
    endif()
    string(REPLACE "${directive}" "${included}" text "${text}")
  endwhile()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

set(opencl_source "")
if(NOT CUDA_ONLY)
  inline_includes(${SOURCE} opencl_source)
  file(WRITE ${STEM}.cl "${opencl_source}")
endif()

set(cuda_array "")
set(cuda_span "{}")
if(CUDA_BINARY)
  file(READ ${CUDA_BINARY} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  set(cuda_array "alignas(16) static const unsigned char kCudaBinary[] = {${bytes}};")
  set(cuda_span kCudaBinary)
endif()

cmake_path(GET SOURCE STEM name)
file(
  WRITE ${STEM}.cpp
  "#include \"runtime/program.hpp\"
namespace saccade::detail {
${cuda_array}
extern const Program ${SYMBOL};
constinit const Program ${SYMBOL}{\"${name}\", R\"kernels(${opencl_source})kernels\", ${cuda_span}};
}
")

get_property(inlined GLOBAL PROPERTY inlined)
# Ninja takes a rule with no input to be stale for ever.
list(PREPEND inlined ${STEM}.cpp: ${SOURCE})
list(TRANSFORM inlined REPLACE " " "\\\\ ")
list(JOIN inlined " " rule)
file(WRITE ${STEM}.cpp.d "${rule}\n")
