# The core holds every job and links no codec; files and pictures are in saccade_io.
add_library(saccade_core)
add_library(saccade::core ALIAS saccade_core)
saccade_configure_library(saccade_core)
target_link_libraries(saccade_core PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> fmt::fmt hwy::hwy TBB::tbb ${CMAKE_DL_LIBS})
# Vectors are struct members here, which those of run-time length cannot be; NEON serves instead.
target_compile_definitions(
  saccade_core PRIVATE "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)")
target_compile_options(saccade_core PRIVATE -fno-math-errno)

add_subdirectory(core)
add_subdirectory(platform)
add_subdirectory(runtime)
add_subdirectory(imgproc)
add_subdirectory(rgbd)
add_subdirectory(features)
add_subdirectory(match)
add_subdirectory(robust)
add_subdirectory(flow)
add_subdirectory(registration)
if(SACCADE_FUSION)
  add_subdirectory(volume)
  add_subdirectory(tracking)
  add_subdirectory(slam)
endif()

add_subdirectory(io)
add_subdirectory(draw)
add_subdirectory(scene)

add_library(saccade INTERFACE)
add_library(saccade::saccade ALIAS saccade)
target_link_libraries(saccade INTERFACE saccade_core saccade_io)
