target_sources(saccade_io PRIVATE canvas.cpp feature_pictures.cpp figure.cpp flow_pictures.cpp
                                  lettering.cpp preview.cpp svg.cpp trajectory_plot.cpp viewpoint.cpp)
