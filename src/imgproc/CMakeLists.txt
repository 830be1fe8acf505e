target_sources(saccade_core PRIVATE cpu_depth.cpp field_store.cpp surface_storage.cpp)
