# Sources that this build does not compile, listed so that compile_commands.json has flags for them.

add_library(volfilt_lint_only OBJECT EXCLUDE_FROM_ALL
  cuda/without_cuda.cpp examples/blur/blur.cpp src/cpu/without_fftw.cpp
  src/ndimage/without_cuda.cpp)
target_link_libraries(volfilt_lint_only PRIVATE volfilt_gpu volfilt_internal)
if(VOLFILT_CLI)
  target_sources(volfilt_lint_only PRIVATE tests/fuzz/fuzz_files.cpp)
  target_link_libraries(volfilt_lint_only PRIVATE volfilt_test_files)
endif()
if(VOLFILT_ITK)
  volfilt_import_itk(volfilt::itk_io ITKIOImageBase)
  target_sources(volfilt_lint_only PRIVATE examples/itk_pipeline/itk_pipeline.cpp)
  target_link_libraries(volfilt_lint_only PRIVATE volfilt::itk volfilt::itk_io)
endif()
