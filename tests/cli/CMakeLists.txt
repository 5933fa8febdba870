volfilt_add_test(cli SOURCES cli_test.cpp LIBRARIES volfilt_test_files)
target_compile_options(test_cli PRIVATE -Og)
add_dependencies(test_cli volfilt_cli)
