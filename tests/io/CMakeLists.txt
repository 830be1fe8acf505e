find_package(ZLIB REQUIRED)

saccade_add_test(
  io
  SOURCES data_sets_test.cpp full_disk_test.cpp layouts_test.cpp map_file_test.cpp
          match_file_test.cpp ply_test.cpp png_test.cpp sequence_test.cpp still_test.cpp
          text_files_test.cpp trajectory_test.cpp
  LIBRARIES saccade_io JPEG::JPEG PNG::PNG TIFF::TIFF ZLIB::ZLIB)

saccade_add_test(flow_file SOURCES flow_file_test.cpp LIBRARIES saccade_io)
saccade_add_test(video SOURCES video_test.cpp LIBRARIES saccade_io)
