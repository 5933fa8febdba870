# Builds against an installed volfilt:
#
#     cmake -S examples/itk_pipeline -B build-example -DCMAKE_PREFIX_PATH=<prefix>
#     cmake --build build-example

cmake_minimum_required(VERSION 3.22)
project(itk_pipeline LANGUAGES C CXX)

# ITK itself, for the file formats that this program reads and writes.
find_package(ITK REQUIRED COMPONENTS ITKIOImageBase ITKIOMeta ITKIONIFTI)
include(${ITK_USE_FILE})

find_package(volfilt REQUIRED COMPONENTS itk)

add_executable(itk_pipeline itk_pipeline.cpp)
target_link_libraries(itk_pipeline PRIVATE volfilt::itk ${ITK_LIBRARIES})
