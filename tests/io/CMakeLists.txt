find_package(ZLIB REQUIRED)

saccade_add_test(
  io
  SOURCES full_disk_test.cpp
          images/png_test.cpp
          images/still_test.cpp
          maps/map_file_test.cpp
          maps/ply_test.cpp
          recordings/data_sets_test.cpp
          recordings/layouts_test.cpp
          recordings/sequence_test.cpp
          text/match_file_test.cpp
          text/text_files_test.cpp
          text/trajectory_test.cpp
  LIBRARIES saccade_io JPEG::JPEG PNG::PNG TIFF::TIFF ZLIB::ZLIB)

saccade_add_test(flow_file SOURCES images/flow_file_test.cpp LIBRARIES saccade_io)
saccade_add_test(video SOURCES video/video_test.cpp LIBRARIES saccade_io)
