add_library(volfilt_gpu OBJECT)
target_include_directories(volfilt_gpu PUBLIC include)
target_link_libraries(volfilt_gpu PUBLIC volfilt_volumes)
target_sources(volfilt_gpu PRIVATE without_cuda.cpp)
