include("${PROJECT_SOURCE_DIR}/cmake/ImportItk.cmake")
volfilt_import_itk_modules()
if(NOT TARGET volfilt::itk_modules)
  message(FATAL_ERROR
    "volfilt's ITK filters need ITK 5.2 or later, and it was not found. Install it (Debian: "
    "libinsighttoolkit5-dev, conda-forge: libitk-devel), point ITK_DIR at it, or build without the "
    "filters: -DVOLFILT_ITK=OFF.")
endif()

add_library(volfilt_itk INTERFACE)
add_library(volfilt::itk ALIAS volfilt_itk)
set_target_properties(volfilt_itk PROPERTIES EXPORT_NAME itk)
target_include_directories(volfilt_itk INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_link_libraries(volfilt_itk INTERFACE volfilt_core volfilt::itk_modules)

# On the compile line itself, because that is what clang-tidy reads.
if(PROJECT_IS_TOP_LEVEL)
  target_compile_options(volfilt_itk INTERFACE
    "$<BUILD_INTERFACE:-include${PROJECT_SOURCE_DIR}/cmake/clang_tidy_itk.h>")
endif()

install(TARGETS volfilt_itk EXPORT volfiltItkTargets)
install(DIRECTORY include/ TYPE INCLUDE)

# A factory in a library of its own reaches a program only through an ITK that both share.
get_target_property(itk_library_type ITKCommon TYPE)
if(itk_library_type STREQUAL "SHARED_LIBRARY")
  add_subdirectory(factory)
endif()
