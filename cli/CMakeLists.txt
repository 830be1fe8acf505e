add_library(
  saccade_commands OBJECT
  bench.cpp
  bench_features.cpp
  bench_flow.cpp
  bench_homography.cpp
  bench_input.cpp
  bench_job.cpp
  bench_match.cpp
  bench_needles.cpp
  bench_registration.cpp
  bench_scan.cpp
  bench_slam.cpp
  bench_slam_parts.cpp
  bench_table.cpp
  console.cpp
  demo.cpp
  demo_loop.cpp
  demo_flow.cpp
  demo_stills.cpp
  depth_units.cpp
  detector.cpp
  devices.cpp
  features.cpp
  flags.cpp
  flow.cpp
  flow_job.cpp
  flow_stream.cpp
  homography.cpp
  image_pair.cpp
  interrupt.cpp
  kfusion_extras.cpp
  kfusion_flags.cpp
  main.cpp
  match.cpp
  needles.cpp
  picture_series.cpp
  register.cpp
  scan.cpp
  scan_files.cpp
  scan_log.cpp
  scan_report.cpp
  slam.cpp
  still_job.cpp)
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
