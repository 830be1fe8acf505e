saccade_add_test(
  properties
  SOURCES back_ends_test.cpp ../features/surf/reference.cpp
  LIBRARIES saccade_scene)
# It replaces operator new.
saccade_add_test(shortage SOURCES shortage_test.cpp LIBRARIES saccade_scene)
