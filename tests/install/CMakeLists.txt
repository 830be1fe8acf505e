add_test(NAME Install.AProgramOutsideTheCheckoutBuildsAndRuns
         COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/consume.bash ${CMAKE_COMMAND}
                 ${PROJECT_BINARY_DIR})
set_tests_properties(
  Install.AProgramOutsideTheCheckoutBuildsAndRuns
  PROPERTIES ENVIRONMENT
             "CMAKE_GENERATOR=${CMAKE_GENERATOR};CXX=${CMAKE_CXX_COMPILER};CXXFLAGS=${CMAKE_CXX_FLAGS}")

add_test(NAME Install.AMissingLibraryIsNamedWithItsCommand
         COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B without-highway -G
                 ${CMAKE_GENERATOR} -DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON)
set_tests_properties(Install.AMissingLibraryIsNamedWithItsCommand
                     PROPERTIES PASS_REGULAR_EXPRESSION "apt-get install libhwy-dev\n")

add_test(NAME Install.MissingPythonHeadersAreNamedWithTheirCommand
         COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B without-python -G
                 ${CMAKE_GENERATOR} -DSACCADE_PYTHON=ON -DCMAKE_DISABLE_FIND_PACKAGE_Python=ON)
set_tests_properties(Install.MissingPythonHeadersAreNamedWithTheirCommand
                     PROPERTIES PASS_REGULAR_EXPRESSION "apt-get install python3-dev\n")
