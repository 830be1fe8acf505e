add_library(
  saccade_commands OBJECT
  bench/bench.cpp
  bench/features.cpp
  bench/flow.cpp
  bench/homography.cpp
  bench/image_pair.cpp
  bench/job.cpp
  bench/match.cpp
  bench/needles.cpp
  bench/registration.cpp
  bench/scan.cpp
  bench/slam.cpp
  bench/slam_input.cpp
  bench/slam_parts.cpp
  bench/table.cpp
  commands/depth_units.cpp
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
  commands/picture_series.cpp
  commands/register.cpp
  commands/scan.cpp
  commands/scan_files.cpp
  commands/scan_log.cpp
  commands/scan_report.cpp
  commands/slam.cpp
  commands/still_job.cpp
  common/console.cpp
  common/flags.cpp
  common/interrupt.cpp
  demo/demo.cpp
  demo/flow.cpp
  demo/loop.cpp
  demo/stills.cpp
  main.cpp)
target_include_directories(saccade_commands PRIVATE .)
saccade_configure_target(saccade_commands)
target_compile_definitions(saccade_commands PRIVATE SACCADE_VERSION="${PROJECT_VERSION}")
# Nothing here is hot, and CLI11 and nlohmann-json take twice as long to compile at -O3.
target_compile_options(saccade_commands PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(saccade_commands PUBLIC saccade::saccade saccade_scene CLI11::CLI11 fmt::fmt
                                              nlohmann_json::nlohmann_json)

add_executable(saccade_cli)
set_target_properties(saccade_cli PROPERTIES OUTPUT_NAME saccade)
target_link_libraries(saccade_cli PRIVATE saccade_commands)

if(NOT SACCADE_SURF)
  target_compile_definitions(saccade_commands PRIVATE SACCADE_WITHOUT_SURF)
endif()
if(NOT SACCADE_FUSION)
  # The tables of jobs then name nothing that calls fusion, and the linker drops all that does.
  target_compile_definitions(saccade_commands PRIVATE SACCADE_WITHOUT_FUSION)
  target_compile_options(saccade_commands PRIVATE -ffunction-sections -fdata-sections)
  target_link_options(saccade_cli PRIVATE LINKER:--gc-sections)
endif()
