find_package(benchmark 1.7 REQUIRED)

add_executable(volfilt_benchmarks cases.cpp host.cpp host_floors.cpp main.cpp noise.cpp)
target_link_libraries(volfilt_benchmarks PRIVATE volfilt_core benchmark::benchmark hwy::hwy TBB::tbb)
target_compile_definitions(volfilt_benchmarks PRIVATE
  "VOLFILT_HAS_CUDA=$<BOOL:${VOLFILT_WITH_CUDA}>" "VOLFILT_HAS_ITK=$<BOOL:${VOLFILT_ITK}>")

# Highway includes this file once for each of the library's instruction sets.
set_source_files_properties(host_floors.cpp PROPERTIES
  INCLUDE_DIRECTORIES "${CMAKE_CURRENT_SOURCE_DIR}"
  COMPILE_DEFINITIONS "$<TARGET_PROPERTY:volfilt_cpu,COMPILE_DEFINITIONS>")

if(VOLFILT_WITH_CUDA)
  target_sources(volfilt_benchmarks PRIVATE device.cpp gpu.cu)
  target_include_directories(volfilt_benchmarks PRIVATE "${PROJECT_SOURCE_DIR}/cuda")
  target_link_libraries(volfilt_benchmarks PRIVATE CUDA::cudart_static)
endif()
if(VOLFILT_ITK)
  target_sources(volfilt_benchmarks PRIVATE process.cpp update.cpp update_filters.cpp)
  target_link_libraries(volfilt_benchmarks PRIVATE volfilt::itk)
endif()
