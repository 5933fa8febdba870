set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
target_compile_options(volfilt_formats PUBLIC ${sanitizers} -fsanitize=fuzzer-no-link -gline-tables-only)
target_link_options(volfilt_formats PUBLIC ${sanitizers})

add_executable(fuzz_files fuzz_files.cpp ../support/program.cpp)
target_include_directories(fuzz_files PRIVATE ..)
target_link_libraries(fuzz_files PRIVATE volfilt_io)
target_link_options(fuzz_files PRIVATE -fsanitize=fuzzer)
