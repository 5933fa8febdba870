# Decides whether the CPU convolves by FFT. Sets VOLFILT_WITH_FFTW, and makes volfilt_fftw if so.

set(VOLFILT_FFTW AUTO CACHE STRING "Link FFTW, which is under the GPL: ON, OFF, or AUTO if found")
set_property(CACHE VOLFILT_FFTW PROPERTY STRINGS AUTO ON OFF)

set(VOLFILT_WITH_FFTW OFF)
if(NOT VOLFILT_FFTW)
  return()
endif()

# Debian's FFTW has no CMake package, and its pkg-config files leave out the threads libraries.
find_path(VOLFILT_FFTW_INCLUDE_DIR fftw3.h)
set(fftw_libraries "")
foreach(name IN ITEMS fftw3_threads fftw3f_threads fftw3 fftw3f)
  find_library(VOLFILT_${name}_LIBRARY ${name})
  list(APPEND fftw_libraries "${VOLFILT_${name}_LIBRARY}")
endforeach()
if(VOLFILT_FFTW_INCLUDE_DIR AND NOT fftw_libraries MATCHES "-NOTFOUND")
  # The header states no version. This function came with 3.3.9.
  file(STRINGS "${VOLFILT_FFTW_INCLUDE_DIR}/fftw3.h" fftw_is_recent REGEX "planner_nthreads")
endif()

if(NOT fftw_is_recent)
  set(why_no_fftw "there is no FFTW 3.3.9 or later in float and double, with threads")
  if(NOT VOLFILT_FFTW STREQUAL "AUTO")
    message(FATAL_ERROR "VOLFILT_FFTW is on, but ${why_no_fftw}.")
  endif()
  message(STATUS "volfilt: the CPU will convolve directly, because ${why_no_fftw}")
  return()
endif()

set(VOLFILT_WITH_FFTW ON)
message(STATUS "volfilt: linking FFTW, which puts the binaries under the GPL")
add_library(volfilt_fftw INTERFACE IMPORTED)
target_include_directories(volfilt_fftw INTERFACE "${VOLFILT_FFTW_INCLUDE_DIR}")
target_link_libraries(volfilt_fftw INTERFACE ${fftw_libraries})
