# Generated scenes for the tests, the demo and the benchmark. Not installed.
add_library(saccade_scene STATIC planted_matches.cpp planted_views.cpp render.cpp scene.cpp stereo.cpp)
saccade_configure_target(saccade_scene)
target_link_libraries(saccade_scene PUBLIC saccade_core)
# Lets the compiler vectorise square roots and selections; the results are the same.
target_compile_options(saccade_scene PRIVATE -fno-math-errno -fno-trapping-math)
