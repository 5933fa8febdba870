volfilt_add_test(cli
  SOURCES batch_test.cpp cli_test.cpp family_test.cpp reports_test.cpp side_files_test.cpp
  LIBRARIES volfilt_test_files)
find_package(PNG 1.6.29 REQUIRED)
target_link_libraries(test_cli PRIVATE volfilt_preview PNG::PNG)
target_compile_options(test_cli PRIVATE -Og)
add_dependencies(test_cli volfilt_cli)
