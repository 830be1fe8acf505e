# Finds the libraries that the build needs, and names all the missing ones at once.

# saccade_find(DEBIAN_PACKAGE find_package arguments...)
macro(saccade_find debian_package name)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND missing_packages ${debian_package})
  endif()
endmacro()

list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
set(missing_packages "")
find_package(Threads REQUIRED)
saccade_find(libcli11-dev CLI11)
saccade_find(libdeflate-dev DEFLATE)
saccade_find(libeigen3-dev Eigen3 3.4 NO_MODULE)
saccade_find(libexif-dev EXIF)
saccade_find(libfmt-dev fmt)
saccade_find(libhwy-dev hwy)
saccade_find(libjpeg-dev JPEG)
saccade_find(libpng-dev PNG)
saccade_find(libtbb-dev TBB)
saccade_find(libtiff-dev TIFF 4.5)
saccade_find(nlohmann-json3-dev nlohmann_json)
saccade_find(zlib1g-dev ZLIB)
# Only the headers: the loader is opened at run time.
find_path(SACCADE_OPENCL_INCLUDE_DIR CL/cl.h)
if(NOT SACCADE_OPENCL_INCLUDE_DIR)
  list(APPEND missing_packages opencl-c-headers)
endif()
if(SACCADE_TESTS)
  saccade_find("libgtest-dev;libgmock-dev" GTest)
endif()

if(missing_packages)
  list(JOIN missing_packages " " missing_packages)
  message(
    FATAL_ERROR
      "Some libraries are missing. On Debian and Ubuntu:\n"
      "  sudo apt-get install ${missing_packages}\n"
      "Elsewhere:\n"
      "  conda env create -f ${PROJECT_SOURCE_DIR}/environment.yml && conda activate saccade\n")
endif()

# From fmt 12.2, <fmt/core.h> declares fmt::format only with this.
if(fmt_VERSION VERSION_GREATER_EQUAL 12.2)
  target_compile_definitions(fmt::fmt INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()
