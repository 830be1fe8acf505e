add_library(
  saccade_io
  association.cpp
  camera_file.cpp
  cells.cpp
  child_process.cpp
  file.cpp
  flow_file.cpp
  frame_buffers.cpp
  frame_queue.cpp
  frame_source.cpp
  grey_frame.cpp
  jpeg.cpp
  layouts/folder.cpp
  layouts/frame_lists.cpp
  layouts/icl_nuim.cpp
  layouts/layout.cpp
  layouts/listing.cpp
  layouts/replica.cpp
  layouts/scannet.cpp
  layouts/seven_scenes.cpp
  layouts/slambench_raw.cpp
  layouts/tum.cpp
  match_file.cpp
  matrix_files.cpp
  open_recording.cpp
  pipe_reader.cpp
  piped_recording.cpp
  ply.cpp
  png.cpp
  png_depth_rows.cpp
  sequence.cpp
  still.cpp
  stored_image.cpp
  stored_recording.cpp
  text_table.cpp
  tiff.cpp
  trajectory.cpp
  trajectory_file.cpp
  video.cpp)
add_library(saccade::io ALIAS saccade_io)
saccade_configure_library(saccade_io)
target_link_libraries(
  saccade_io
  PUBLIC saccade_core
  PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
          fmt::fmt DEFLATE::DEFLATE EXIF::EXIF JPEG::JPEG PNG::PNG TIFF::TIFF ZLIB::ZLIB
          Threads::Threads)
if(SACCADE_FUSION)
  target_sources(saccade_io PRIVATE map_file.cpp)
endif()
