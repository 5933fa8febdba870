volfilt_add_test(cli
  SOURCES batch_test.cpp cli_test.cpp family_test.cpp grid_steps_test.cpp reports_test.cpp resample_test.cpp side_files_test.cpp
  LIBRARIES volfilt_test_files)
find_package(PNG 1.6.29 REQUIRED)
target_link_libraries(test_cli PRIVATE volfilt_preview PNG::PNG)
target_compile_options(test_cli PRIVATE -Og)
target_sources(test_cli PRIVATE
  cohort_test.cpp configure_test.cpp help_test.cpp labels_test.cpp preview_links_test.cpp
  process_test.cpp stats_test.cpp)
set_source_files_properties(configure_test.cpp PROPERTIES COMPILE_DEFINITIONS
  "VOLFILT_CMAKE=\"${CMAKE_COMMAND}\";VOLFILT_CMAKE_MODULES=\"${PROJECT_SOURCE_DIR}/cmake\"")
add_dependencies(test_cli volfilt_cli)
