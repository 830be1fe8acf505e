target_sources(saccade_io PRIVATE canvas.cpp feature_pictures.cpp preview.cpp trajectory_plot.cpp viewpoint.cpp)
target_sources(saccade_io PRIVATE figure.cpp lettering.cpp svg.cpp)
