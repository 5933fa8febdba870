find_package(Python REQUIRED COMPONENTS Interpreter)

add_dependencies(volfilt_tests volfilt_python)
add_test(NAME python COMMAND Python::Interpreter -m pytest -q -p no:cacheprovider
         WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
set_tests_properties(python PROPERTIES
  COST 1000  # It is the longest, so it starts first.
  ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python"
  ENVIRONMENT_MODIFICATION "PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin")
