target_sources(saccade_core PRIVATE field_store.cpp)
add_subdirectory(dense)
add_subdirectory(needles)
add_subdirectory(sparse)
