saccade_add_test(
  mutation
  SOURCES mutation_test.cpp targets.cpp tiny_bags.cpp
  LIBRARIES saccade_io JPEG::JPEG TIFF::TIFF ZLIB::ZLIB saccade_plain::BZ2 saccade_plain::LZ4
            saccade_plain::SQLITE saccade_plain::ZSTD)

# bin/fuzzer, which is built only when asked for. Clang compiles the parsers, and what first meets a
# loaded map, again with libFuzzer and the sanitizers. The rest comes from the ordinary libraries,
# since the SIMD code would take many minutes.
find_program(SACCADE_FUZZ_COMPILER clang++)
if(NOT SACCADE_FUZZ_COMPILER)
  return()
endif()
get_target_property(sources saccade_io SOURCES)
list(FILTER sources EXCLUDE REGEX "/(draw|model|scan)/")
list(TRANSFORM sources PREPEND src/io/)
list(APPEND sources src/core/association.cpp src/platform/file.cpp src/platform/pipe_reader.cpp
     src/slam/map/keyframe_graph.cpp src/slam/saved_map.cpp src/slam/slam.cpp src/volume/mesher.cpp
     src/volume/view_index.cpp src/volume/voxel_pool.cpp tests/fuzz/fuzzer.cpp tests/fuzz/targets.cpp
     tests/fuzz/tiny_bags.cpp)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
set(objects "")
foreach(source IN LISTS sources)
  string(MAKE_C_IDENTIFIER ${source} name)
  add_custom_command(
    OUTPUT ${name}.o
    COMMAND
      ${SACCADE_FUZZ_COMPILER} -std=c++20 -O1 -gline-tables-only ${sanitizers} -D_GLIBCXX_ASSERTIONS
      -DSACCADE_FUZZ_FOLDER="${CMAKE_CURRENT_BINARY_DIR}" -I${PROJECT_SOURCE_DIR}/tests
      "-I$<JOIN:$<TARGET_PROPERTY:saccade_io,INCLUDE_DIRECTORIES>,;-I>" -MD -MF ${name}.d -c
      ${PROJECT_SOURCE_DIR}/${source} -o ${name}.o
    DEPENDS ${PROJECT_SOURCE_DIR}/${source}
    DEPFILE ${name}.d
    VERBATIM COMMAND_EXPAND_LISTS)
  list(APPEND objects ${name}.o)
endforeach()
add_custom_target(
  fuzzer
  COMMAND ${SACCADE_FUZZ_COMPILER} ${sanitizers} ${objects} $<TARGET_FILE:saccade_core> -lbz2 -ldeflate
          -lfmt -lhwy -ljpeg -llz4 -lpng -lpugixml -lsqlite3 -ltbb -ltiff -lyaml-cpp -lz -lzstd
          -o ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/fuzzer
  DEPENDS ${objects}
  VERBATIM)
