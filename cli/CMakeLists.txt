function(saccade_configure_command target)
  saccade_configure_target(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cli)
  # Nothing here is hot, and it takes twice as long to compile at -O3.
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  target_link_libraries(${target} PRIVATE saccade::saccade saccade_scene fmt::fmt)
  if(NOT SACCADE_SURF)
    target_compile_definitions(${target} PRIVATE SACCADE_WITHOUT_SURF)
  endif()
  if(NOT SACCADE_FUSION)
    # The tables of jobs then name nothing that calls fusion, and the linker drops all that does.
    target_compile_definitions(${target} PRIVATE SACCADE_WITHOUT_FUSION)
    target_compile_options(${target} PRIVATE -ffunction-sections -fdata-sections)
    target_link_options(${target} PRIVATE LINKER:--gc-sections)
  endif()
endfunction()

add_library(
  saccade_commands STATIC
  bench/bench.cpp
  bench/features.cpp
  bench/flow.cpp
  bench/homography.cpp
  bench/image_pair.cpp
  bench/job.cpp
  bench/match.cpp
  bench/needles.cpp
  bench/overlap.cpp
  bench/planning.cpp
  bench/pose.cpp
  bench/registration.cpp
  bench/scan.cpp
  bench/slam.cpp
  bench/slam_input.cpp
  bench/slam_parts.cpp
  bench/stereo.cpp
  bench/stitching.cpp
  bench/table.cpp
  bench/tracks.cpp
  bench/workloads.cpp
  commands/camera_flags.cpp
  commands/detector.cpp
  commands/devices.cpp
  commands/features.cpp
  commands/flow.cpp
  commands/flow_job.cpp
  commands/flow_stream.cpp
  commands/homography.cpp
  commands/kfusion_extras.cpp
  commands/kfusion_flags.cpp
  commands/match.cpp
  commands/needles.cpp
  commands/odometry.cpp
  commands/picture_series.cpp
  commands/pose.cpp
  commands/register.cpp
  commands/scan_report.cpp
  commands/scan_request.cpp
  commands/slam.cpp
  commands/stabilize.cpp
  commands/stereo.cpp
  commands/still_job.cpp
  commands/stitch.cpp
  commands/track.cpp
  common/console.cpp
  common/files.cpp
  common/flags.cpp
  common/json.cpp
  common/process.cpp
  common/timing.cpp
  common/values.cpp
  demo/demo.cpp
  demo/flow.cpp
  demo/loop.cpp
  demo/motion.cpp
  demo/people.cpp
  demo/stereo.cpp
  demo/stills.cpp)
saccade_configure_command(saccade_commands)
saccade_join_sources_by_folder(saccade_commands)
saccade_precompile_headers(saccade_commands <saccade/saccade.hpp>)
target_link_libraries(saccade_commands PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
set_source_files_properties(common/flags.cpp PROPERTIES COMPILE_DEFINITIONS
                                                        SACCADE_VERSION="${PROJECT_VERSION}")

add_executable(saccade_cli main.cpp)
saccade_configure_command(saccade_cli)
set_target_properties(saccade_cli PROPERTIES OUTPUT_NAME saccade)
target_link_libraries(saccade_cli PRIVATE saccade_commands)
