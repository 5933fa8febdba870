add_library(volfilt_test_files STATIC samples.cpp ../support/program.cpp)
target_include_directories(volfilt_test_files PUBLIC ..)
target_link_libraries(volfilt_test_files PUBLIC volfilt_io)

volfilt_add_test(io SOURCES files_test.cpp LIBRARIES volfilt_test_files)
target_compile_options(test_io PRIVATE -Og)
