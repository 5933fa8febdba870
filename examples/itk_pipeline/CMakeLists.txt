# Builds against an installed volfilt, or with -DVOLFILT_GIT_URL=<url> fetches and builds its own:
#
#     cmake -S examples/itk_pipeline -B build-itk-pipeline -DCMAKE_PREFIX_PATH=<prefix>
#     cmake --build build-itk-pipeline

cmake_minimum_required(VERSION 3.22)
project(itk_pipeline LANGUAGES C CXX)

if(VOLFILT_GIT_URL)
  set(VOLFILT_ITK ON)
  include(FetchContent)
  FetchContent_Declare(volfilt GIT_REPOSITORY "${VOLFILT_GIT_URL}" GIT_TAG origin/HEAD)
  FetchContent_MakeAvailable(volfilt)
else()
  find_package(volfilt REQUIRED COMPONENTS itk)
endif()

# ITK itself, for the file formats that this program reads and writes.
find_package(ITK REQUIRED COMPONENTS ITKIOImageBase ITKIOMeta ITKIONIFTI)
include(${ITK_USE_FILE})

add_executable(itk_pipeline itk_pipeline.cpp)
target_link_libraries(itk_pipeline PRIVATE volfilt::itk ${ITK_LIBRARIES})
