# Decides whether the GPU back end is built, and for which chips. Sets VOLFILT_WITH_CUDA.

set(VOLFILT_CUDA AUTO CACHE STRING "Build the GPU back end: ON, OFF, or AUTO if nvcc is found")
set_property(CACHE VOLFILT_CUDA PROPERTY STRINGS AUTO ON OFF)

set(VOLFILT_WITH_CUDA ${VOLFILT_CUDA})
if(VOLFILT_CUDA STREQUAL "AUTO")
  # A miss is not kept, so that a toolkit installed later is found.
  if(NOT CMAKE_CUDA_COMPILER)
    unset(CMAKE_CUDA_COMPILER CACHE)
  endif()
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(VOLFILT_WITH_CUDA ON)
  else()
    set(VOLFILT_WITH_CUDA OFF)
  endif()
endif()

if(NOT VOLFILT_WITH_CUDA)
  message(STATUS "volfilt: building without CUDA, for the CPU only")
  return()
endif()

# By default: machine code for the GPUs that are here, or else for Hopper, and PTX for all others.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE capabilities RESULT_VARIABLE status ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" capabilities "${capabilities}")
  set(architectures "")
  foreach(capability IN LISTS capabilities)
    if(status EQUAL 0 AND capability VERSION_GREATER_EQUAL 7.5)
      string(REPLACE "." "" number "${capability}")
      list(APPEND architectures "${number}-real")
    endif()
  endforeach()
  if(NOT architectures)
    set(architectures 90-real)
  endif()
  list(REMOVE_DUPLICATES architectures)
  set(CMAKE_CUDA_ARCHITECTURES ${architectures} 75-virtual CACHE STRING "CUDA architectures")
endif()

enable_language(CUDA)
find_package(CUDAToolkit 12 REQUIRED)
