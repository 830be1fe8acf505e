# Finds libdeflate, whose older versions have no CMake package, as DEFLATE::DEFLATE.
include(FindPackageHandleStandardArgs)

find_path(DEFLATE_INCLUDE_DIR libdeflate.h)
find_library(DEFLATE_LIBRARY deflate)
find_package_handle_standard_args(DEFLATE REQUIRED_VARS DEFLATE_LIBRARY DEFLATE_INCLUDE_DIR)
if(DEFLATE_FOUND AND NOT TARGET DEFLATE::DEFLATE)
  add_library(DEFLATE::DEFLATE UNKNOWN IMPORTED)
  set_target_properties(DEFLATE::DEFLATE PROPERTIES IMPORTED_LOCATION ${DEFLATE_LIBRARY}
                                                    INTERFACE_INCLUDE_DIRECTORIES ${DEFLATE_INCLUDE_DIR})
endif()
