add_executable(one_job one_job.cpp workloads.cpp)
saccade_configure_target(one_job)
target_compile_options(one_job PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(one_job PRIVATE saccade::saccade saccade_scene CLI11::CLI11 fmt::fmt)
