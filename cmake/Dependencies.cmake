# Finds the libraries that the build needs, and names all the missing ones at once.

# saccade_find(DEBIAN_PACKAGE find_package arguments...)
macro(saccade_find debian_package name)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND missing_packages ${debian_package})
  endif()
endmacro()

include(${CMAKE_CURRENT_LIST_DIR}/PlainLibraries.cmake)
set(missing_packages ${saccade_missing_packages})
find_package(Threads REQUIRED)
saccade_find(libcli11-dev CLI11)
saccade_find(libeigen3-dev Eigen3 3.4 NO_MODULE)
saccade_find(libfmt-dev fmt)
saccade_find(libhwy-dev hwy 1)
saccade_find(libjpeg-dev JPEG)
saccade_find(libpng-dev PNG)
saccade_find(libtbb-dev TBB)
saccade_find(libtiff-dev TIFF)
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

string(CONCAT install_highway
       "  git clone --depth 1 --branch 1.2.0 https://github.com/google/highway\n"
       "  cmake -S highway -B highway/build -DBUILD_TESTING=OFF -DHWY_ENABLE_CONTRIB=OFF\n"
       "  sudo cmake --build highway/build --target install\n")

if(missing_packages)
  if(libhwy-dev IN_LIST missing_packages)
    set(otherwise "Where apt has no libhwy-dev of version 1, as on Ubuntu 22.04:\n${install_highway}")
  endif()
  list(JOIN missing_packages " " missing_packages)
  message(
    FATAL_ERROR
      "Some libraries are missing. On Debian and Ubuntu:\n"
      "  sudo apt-get install ${missing_packages}\n"
      "${otherwise}"
      "Elsewhere:\n"
      "  conda env create -f ${PROJECT_SOURCE_DIR}/environment.yml && conda activate saccade\n")
endif()

# From fmt 12.2, <fmt/core.h> declares fmt::format only with this.
if(fmt_VERSION VERSION_GREATER_EQUAL 12.2)
  target_compile_definitions(fmt::fmt INTERFACE FMT_DEPRECATED_HEAVY_CORE)
endif()
