add_library(
  saccade_io
  cells.cpp
  child_process.cpp
  file.cpp
  frame_queue.cpp
  jpeg.cpp
  layouts/folder.cpp
  layouts/layout.cpp
  layouts/listing.cpp
  layouts/seven_scenes.cpp
  layouts/tum.cpp
  match_file.cpp
  matrix_files.cpp
  ply.cpp
  png.cpp
  rigid.cpp
  sequence.cpp
  still.cpp
  stored_image.cpp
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
  PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> fmt::fmt EXIF::EXIF JPEG::JPEG PNG::PNG TIFF::TIFF
          Threads::Threads)
