add_executable(one_job jobs.cpp one_job.cpp)
saccade_configure_command(one_job)
target_link_libraries(one_job PRIVATE saccade_commands)
