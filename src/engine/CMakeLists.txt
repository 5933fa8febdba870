add_library(volfilt_engine OBJECT
  algorithm_choice.cpp batches.cpp chain.cpp cost_model.cpp device.cpp device_choice.cpp execute.cpp
  folding.cpp host_pool.cpp input_check.cpp job.cpp lower.cpp memory_limit.cpp plan.cpp program.cpp
  readings.cpp run.cpp shrinking_spline.cpp slab_plan.cpp stats.cpp)
target_include_directories(volfilt_engine PUBLIC include)
target_link_libraries(volfilt_engine PRIVATE volfilt_cpu volfilt_gpu)

# Puts the engine and all below it into a shared library.
function(volfilt_embed_engine target)
  target_link_libraries(${target} PRIVATE volfilt_engine volfilt_cpu volfilt_gpu volfilt_volumes)
  # The static CUDA runtime stays private, so a program may bring its own.
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
endfunction()

add_library(volfilt_core SHARED)
volfilt_embed_engine(volfilt_core)
add_library(volfilt::core ALIAS volfilt_core)
set_target_properties(volfilt_core PROPERTIES EXPORT_NAME core OUTPUT_NAME volfilt
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(volfilt_core PUBLIC cxx_std_17)
target_include_directories(volfilt_core PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
  "$<BUILD_INTERFACE:$<TARGET_PROPERTY:volfilt_volumes,INTERFACE_INCLUDE_DIRECTORIES>>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")

# For the project's own programs and tests, which also see the headers that are not installed.
add_library(volfilt_internal INTERFACE)
target_include_directories(volfilt_internal INTERFACE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(volfilt_internal INTERFACE volfilt_core)

install(TARGETS volfilt_core EXPORT volfiltTargets)
install(DIRECTORY include/ TYPE INCLUDE)
