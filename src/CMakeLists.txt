# The core holds every job and links no codec; files and pictures are in saccade_io.
add_library(saccade_core)
add_library(saccade::core ALIAS saccade_core)
saccade_configure_library(saccade_core)
target_link_libraries(saccade_core PRIVATE fmt::fmt hwy::hwy TBB::tbb ${CMAKE_DL_LIBS})

add_subdirectory(core)
add_subdirectory(runtime)

add_subdirectory(io)
add_subdirectory(draw)

add_subdirectory(scene)

add_library(saccade INTERFACE)
add_library(saccade::saccade ALIAS saccade)
target_link_libraries(saccade INTERFACE saccade_core saccade_io)
