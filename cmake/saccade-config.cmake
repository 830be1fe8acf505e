# find_package(saccade) gives saccade::core (the jobs), saccade::io (files and pictures) and
# saccade::saccade (both). The libraries are static by default, so a program links what they use.
include(CMakeFindDependencyMacro)
include(${CMAKE_CURRENT_LIST_DIR}/PlainLibraries.cmake)
if(saccade_missing_packages)
  set(saccade_FOUND FALSE)
  set(saccade_NOT_FOUND_MESSAGE "It needs ${saccade_missing_packages}.")
  return()
endif()
find_dependency(fmt)
find_dependency(hwy)
find_dependency(JPEG)
find_dependency(PNG)
find_dependency(TBB)
find_dependency(Threads)
find_dependency(TIFF)
find_dependency(ZLIB)

include(${CMAKE_CURRENT_LIST_DIR}/saccade-targets.cmake)
