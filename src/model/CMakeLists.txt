target_sources(
  saccade_io
  PRIVATE atlas.cpp
          floor.cpp
          glb.cpp
          labelling.cpp
          photo_alignment.cpp
          photos.cpp
          planner_files.cpp
          seam_levelling.cpp
          simplify.cpp
          textured_mesh.cpp
          visibility.cpp)
