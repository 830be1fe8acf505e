# Finds the libraries whose CMake packages are missing in some releases, or differ between them.
# Each becomes saccade_plain::NAME, or adds its Debian package to saccade_missing_packages.
function(saccade_find_plain name header library debian_package)
  find_path(${name}_INCLUDE_DIR ${header})
  find_library(${name}_LIBRARY ${library})
  if(NOT ${name}_INCLUDE_DIR OR NOT ${name}_LIBRARY)
    set(saccade_missing_packages ${saccade_missing_packages} ${debian_package} PARENT_SCOPE)
  elseif(NOT TARGET saccade_plain::${name})
    add_library(saccade_plain::${name} UNKNOWN IMPORTED)
    set_target_properties(
      saccade_plain::${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                                        INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
  endif()
endfunction()

set(saccade_missing_packages "")
saccade_find_plain(BZ2 bzlib.h bz2 libbz2-dev)
saccade_find_plain(DEFLATE libdeflate.h deflate libdeflate-dev)
saccade_find_plain(LZ4 lz4frame.h lz4 liblz4-dev)
saccade_find_plain(MESHOPTIMIZER meshoptimizer.h meshoptimizer libmeshoptimizer-dev)
saccade_find_plain(PUGIXML pugixml.hpp pugixml libpugixml-dev)
saccade_find_plain(SQLITE sqlite3.h sqlite3 libsqlite3-dev)
saccade_find_plain(YAML yaml-cpp/yaml.h yaml-cpp libyaml-cpp-dev)
saccade_find_plain(ZSTD zstd.h zstd libzstd-dev)
