find_package(GTest REQUIRED)

# Parsing GoogleTest and ITK is much of what a test file takes to compile.
set(CMAKE_UNITY_BUILD ${VOLFILT_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

add_library(volfilt_test_support STATIC
  support/capped.cpp support/convert_cases.cpp support/devices.cpp support/family_reference.cpp
  support/layouts.cpp support/map_cases.cpp support/reference.cpp)
target_include_directories(volfilt_test_support PUBLIC . "${PROJECT_SOURCE_DIR}/cuda/include")
target_link_libraries(volfilt_test_support PUBLIC volfilt_internal GTest::gmock GTest::gtest)

add_custom_target(volfilt_tests)

# volfilt_add_test(NAME SOURCES files... [LIBRARIES targets...]) makes bin/test_NAME.
function(volfilt_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE volfilt_test_support GTest::gtest_main ${arg_LIBRARIES})
  add_dependencies(volfilt_tests test_${name})
  add_test(NAME ${name} COMMAND test_${name} --gtest_brief=1)
endfunction()

volfilt_add_test(volumes SOURCES volumes/volumes_test.cpp)
volfilt_add_test(engine SOURCES engine/family_test.cpp engine/filters_test.cpp engine/wide_filters_test.cpp
                 engine/batches_test.cpp engine/odd_values_test.cpp engine/run_test.cpp engine/slabs_test.cpp
                 engine/costs_test.cpp support/program.cpp
                 LIBRARIES TBB::tbb)
volfilt_add_test(catalogue
  SOURCES catalogue/catalogue_test.cpp catalogue/examples.cpp catalogue/program_test.cpp)
target_include_directories(test_catalogue PRIVATE "${PROJECT_SOURCE_DIR}/examples")
target_compile_options(test_catalogue PRIVATE -Og)
if(VOLFILT_WITH_CUDA)
  volfilt_add_test(cuda LIBRARIES CUDA::cudart_static volfilt_ndimage
    SOURCES cuda/bias_fit_test.cpp cuda/kernels_test.cpp cuda/labels_test.cpp cuda/nlmeans_test.cpp
            cuda/ndimage_test.cpp cuda/pointwise_test.cpp cuda/program_test.cpp cuda/sample_test.cpp cuda/stats_test.cpp
            cuda/stream_test.cpp cuda/windows_test.cpp)
  target_include_directories(test_cuda PRIVATE "${PROJECT_SOURCE_DIR}/cuda")
  target_compile_options(test_cuda PRIVATE -O1)
endif()
add_subdirectory(cpu)
add_subdirectory(frozen)
if(VOLFILT_CLI)
  add_subdirectory(io)
  add_subdirectory(cli)
endif()
if(VOLFILT_ITK)
  add_subdirectory(itk_bridge)
endif()
if(VOLFILT_PYTHON)
  add_subdirectory(python)
endif()
