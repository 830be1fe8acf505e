target_sources(saccade_core PRIVATE adjustment.cpp canvas.cpp compositing.cpp layers.cpp links.cpp
                                    seams.cpp stitcher.cpp)
