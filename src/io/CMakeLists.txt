add_library(
  saccade_io
  bags/bag.cpp
  bags/chunked_file.cpp
  bags/compression.cpp
  bags/db3.cpp
  bags/image_messages.cpp
  bags/mcap.cpp
  bags/messages.cpp
  bags/ros1_bag.cpp
  bags/transform_tree.cpp
  images/depth_image.cpp
  images/disparity_file.cpp
  images/eight_bits.cpp
  images/flow_file.cpp
  images/jpeg.cpp
  images/jpeg_writer.cpp
  images/plain_formats.cpp
  images/png.cpp
  images/png_depth_rows.cpp
  images/programs.cpp
  images/rare_formats.cpp
  images/samples.cpp
  images/still.cpp
  images/stored_image.cpp
  images/tiff.cpp
  maps/ply.cpp
  recordings/bag_recording.cpp
  recordings/bag_topics.cpp
  recordings/depth_filter.cpp
  recordings/frame_buffers.cpp
  recordings/frame_queue.cpp
  recordings/indexed_recording.cpp
  recordings/layouts/camera_search.cpp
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
  recordings/layouts/video_color.cpp
  recordings/open_recording.cpp
  recordings/piped_recording.cpp
  recordings/sequence.cpp
  recordings/stamped_images.cpp
  recordings/stereo/kitti_raw.cpp
  recordings/stereo/stereo_bag.cpp
  recordings/stereo/stereo_folder.cpp
  recordings/stereo/stereo_recording.cpp
  recordings/stereo/synchronisation.cpp
  recordings/stored_recording.cpp
  text/camera_file.cpp
  text/cells.cpp
  text/document.cpp
  text/folder_listing.cpp
  text/match_file.cpp
  text/matrix_files.cpp
  text/point_table.cpp
  text/pose_columns.cpp
  text/rig_file.cpp
  text/text_table.cpp
  text/timestamps.cpp
  text/trajectory_file.cpp
  video/encoder.cpp
  video/timed_video.cpp
  video/video_decoder.cpp
  video/video_reader.cpp
  video/video_writer.cpp)
add_library(saccade::io ALIAS saccade_io)
saccade_configure_library(saccade_io)
saccade_precompile_headers(saccade_io <future>)
target_link_libraries(
  saccade_io
  PUBLIC saccade_core
  PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
          fmt::fmt JPEG::JPEG PNG::PNG TIFF::TIFF ZLIB::ZLIB saccade_plain::BZ2
          saccade_plain::DEFLATE saccade_plain::LZ4 saccade_plain::MESHOPTIMIZER
          saccade_plain::PUGIXML saccade_plain::SQLITE saccade_plain::YAML saccade_plain::ZSTD Threads::Threads)
if(SACCADE_FUSION)
  target_sources(saccade_io PRIVATE maps/map_file.cpp maps/map_version1.cpp maps/map_version2.cpp maps/map_writer.cpp)
endif()

# These have no loop over pixels, and take half as long again to compile at -O3. A file with flags of
# its own cannot be joined with others, which saves more.
if(SACCADE_JOINS_SOURCES)
  return()
endif()
get_target_property(sources saccade_io SOURCES)
list(FILTER sources INCLUDE REGEX
     "layouts/|kitti|stereo_folder|synchron|rig_file|bags/|bag_|camera_file|document|pose_columns|_recording|sequence|frame_queue|_decoder")
list(FILTER sources EXCLUDE REGEX "icl_nuim|image_messages")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
# From version 13, GCC refuses a header that was precompiled at another level, and warns.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  set_source_files_properties(${sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
endif()
