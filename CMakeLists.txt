cmake_minimum_required(VERSION 3.22)
project(volfilt VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Fast filters for 3D medical volumes, on the GPU and the CPU")

option(VOLFILT_CLI "Build the command line" ON)
option(VOLFILT_ITK "Build the ITK filters" ON)
option(VOLFILT_TESTS "Build the tests" OFF)
option(VOLFILT_BENCHMARKS "Build the benchmarks" OFF)
option(VOLFILT_WERROR "Treat warnings as errors" OFF)

include(GNUInstallDirs)
include(cmake/Cuda.cmake)
include(cmake/BuildSettings.cmake)

find_package(hwy REQUIRED)
find_package(TBB REQUIRED)

add_subdirectory(volumes)
add_subdirectory(src/cpu)
add_subdirectory(cuda)
add_subdirectory(src/engine)

if(VOLFILT_CLI)
  add_subdirectory(src/io)
  add_subdirectory(src/cli)
  add_subdirectory(data)
endif()
if(VOLFILT_ITK)
  add_subdirectory(itk_bridge)
endif()
if(VOLFILT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(VOLFILT_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()

include(cmake/Package.cmake)
