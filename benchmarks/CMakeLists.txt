find_package(benchmark 1.7 REQUIRED)

add_executable(volfilt_benchmarks cases.cpp main.cpp)
target_link_libraries(volfilt_benchmarks PRIVATE volfilt_core benchmark::benchmark TBB::tbb)
target_compile_definitions(volfilt_benchmarks PRIVATE
  "VOLFILT_HAS_CUDA=$<BOOL:${VOLFILT_WITH_CUDA}>" "VOLFILT_HAS_ITK=$<BOOL:${VOLFILT_ITK}>")

if(VOLFILT_WITH_CUDA)
  target_sources(volfilt_benchmarks PRIVATE device.cpp gpu.cu)
  target_include_directories(volfilt_benchmarks PRIVATE "${PROJECT_SOURCE_DIR}/cuda")
  target_link_libraries(volfilt_benchmarks PRIVATE CUDA::cudart_static)
endif()
if(VOLFILT_ITK)
  target_sources(volfilt_benchmarks PRIVATE process.cpp update.cpp update_filters.cpp)
  target_link_libraries(volfilt_benchmarks PRIVATE volfilt::itk)
endif()
