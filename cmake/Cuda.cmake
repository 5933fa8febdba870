# Decides whether the GPU back end is built, and for which chips. Sets VOLFILT_WITH_CUDA.

set(VOLFILT_CUDA AUTO CACHE STRING "Build the GPU back end: ON, OFF, or AUTO if nvcc is found")
set_property(CACHE VOLFILT_CUDA PROPERTY STRINGS AUTO ON OFF)

set(oldest_cuda 12.0)

# Sets CMAKE_CUDA_COMPILER to the first nvcc that will do, or else `why_not` to the reason.
function(volfilt_find_nvcc why_not)
  if(CMAKE_CUDA_COMPILER)
    set(candidates "${CMAKE_CUDA_COMPILER}")
  elseif(NOT "$ENV{CUDACXX}" STREQUAL "")
    set(candidates "$ENV{CUDACXX}")
  else()
    set(candidates nvcc /usr/local/cuda/bin/nvcc)
    unset(CMAKE_CUDA_COMPILER CACHE)  # A miss is not kept, so a toolkit installed later is found.
  endif()

  set(reason "there is no nvcc")
  foreach(candidate IN LISTS candidates)
    get_filename_component(nvcc "${candidate}" PROGRAM)
    execute_process(COMMAND "${nvcc}" --version OUTPUT_VARIABLE banner ERROR_QUIET)
    if(NOT banner MATCHES "release ([0-9]+\\.[0-9]+)")
      continue()
    elseif(CMAKE_MATCH_1 VERSION_LESS oldest_cuda)
      set(reason "${nvcc} is from CUDA ${CMAKE_MATCH_1}, which is too old")
      continue()
    endif()

    # check_language tries CUDACXX, and does nothing if the compiler is already set.
    set(users_choice "$ENV{CUDACXX}")
    set(ENV{CUDACXX} "${nvcc}")
    include(CheckLanguage)
    check_language(CUDA)
    set(ENV{CUDACXX} "${users_choice}")
    if(CMAKE_CUDA_COMPILER)
      return()
    endif()
    unset(CMAKE_CUDA_COMPILER CACHE)
    set(reason "${nvcc} cannot build a test program with this C++ compiler")
  endforeach()
  set(${why_not} "${reason}" PARENT_SCOPE)
endfunction()

set(VOLFILT_WITH_CUDA OFF)
if(NOT VOLFILT_CUDA)
  message(STATUS "volfilt: building for the CPU only, because VOLFILT_CUDA is off")
  return()
endif()

execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                OUTPUT_VARIABLE capabilities RESULT_VARIABLE status ERROR_QUIET)
if(NOT status EQUAL 0)
  set(capabilities "")
endif()
string(REGEX MATCHALL "[0-9]+\\.[0-9]" capabilities "${capabilities}")

set(why_no_cuda "")
volfilt_find_nvcc(why_no_cuda)
if(why_no_cuda)
  string(CONCAT advice "${why_no_cuda}. For the GPU, install the CUDA Toolkit ${oldest_cuda} or "
                       "later (https://developer.nvidia.com/cuda-downloads) and build again.")
  if(NOT VOLFILT_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "VOLFILT_CUDA is on, but ${advice}")
  elseif(capabilities OR NOT why_no_cuda STREQUAL "there is no nvcc")
    message(NOTICE "volfilt: building for the CPU only, because ${advice}")
  else()
    message(STATUS "volfilt: building for the CPU only, because ${why_no_cuda}")
  endif()
  return()
endif()
set(VOLFILT_WITH_CUDA ON)

execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-code OUTPUT_VARIABLE known ERROR_QUIET)
string(REGEX MATCHALL "[0-9]+" known "${known}")
include("${CMAKE_CURRENT_LIST_DIR}/CudaArchitectures.cmake")
volfilt_choose_architectures(architectures "${capabilities}" "${known}")

# CMAKE_CUDA_ARCHITECTURES belongs to the top project, and once CUDA is enabled it may hold no more
# than nvcc's default. So a subproject has a setting of its own.
if(NOT PROJECT_IS_TOP_LEVEL)
  if(DEFINED ENV{CUDAARCHS})
    set(architectures "$ENV{CUDAARCHS}")
  endif()
  set(VOLFILT_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "CUDA architectures of volfilt")
elseif(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "CUDA architectures")
endif()

enable_language(CUDA)
find_package(CUDAToolkit ${oldest_cuda} REQUIRED)
if(NOT PROJECT_IS_TOP_LEVEL)
  set(CMAKE_CUDA_ARCHITECTURES "${VOLFILT_CUDA_ARCHITECTURES}")
endif()
