target_sources(
  saccade_core
  PRIVATE association.cpp
          checks.cpp
          geometry.cpp
          rigid.cpp
          trajectory.cpp)
