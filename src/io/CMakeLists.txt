add_library(
  saccade_io
  images/flow_file.cpp
  images/jpeg.cpp
  images/png.cpp
  images/png_depth_rows.cpp
  images/still.cpp
  images/stored_image.cpp
  images/tiff.cpp
  maps/ply.cpp
  recordings/depth_filter.cpp
  recordings/frame_buffers.cpp
  recordings/frame_queue.cpp
  recordings/layouts/folder.cpp
  recordings/layouts/frame_lists.cpp
  recordings/layouts/icl_nuim.cpp
  recordings/layouts/layout.cpp
  recordings/layouts/listing.cpp
  recordings/layouts/replica.cpp
  recordings/layouts/scannet.cpp
  recordings/layouts/seven_scenes.cpp
  recordings/layouts/slambench_raw.cpp
  recordings/layouts/stray.cpp
  recordings/layouts/tum.cpp
  recordings/open_recording.cpp
  recordings/piped_recording.cpp
  recordings/sequence.cpp
  recordings/stored_recording.cpp
  text/camera_file.cpp
  text/cells.cpp
  text/match_file.cpp
  text/matrix_files.cpp
  text/text_table.cpp
  text/trajectory_file.cpp
  video/ffmpeg.cpp
  video/video_reader.cpp
  video/video_writer.cpp)
add_library(saccade::io ALIAS saccade_io)
saccade_configure_library(saccade_io)
saccade_precompile_headers(saccade_io <future>)
target_link_libraries(
  saccade_io
  PUBLIC saccade_core
  PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
          fmt::fmt DEFLATE::DEFLATE JPEG::JPEG PNG::PNG TIFF::TIFF ZLIB::ZLIB
          Threads::Threads)
if(SACCADE_FUSION)
  target_sources(saccade_io PRIVATE maps/map_file.cpp maps/map_version1.cpp maps/map_version2.cpp maps/map_writer.cpp)
endif()

# These have no loop over pixels, and take half as long again to compile at -O3.
get_target_property(sources saccade_io SOURCES)
list(FILTER sources INCLUDE REGEX "layouts/|camera_file|_recording|sequence|frame_queue|ffmpeg")
list(FILTER sources EXCLUDE REGEX icl_nuim)
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
