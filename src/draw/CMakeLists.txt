target_sources(saccade_io PRIVATE canvas.cpp disparity_picture.cpp drawing.cpp feature_pictures.cpp
                                  flow_pictures.cpp lettering.cpp preview.cpp svg.cpp
                                  trajectory_plot.cpp viewpoint.cpp)
