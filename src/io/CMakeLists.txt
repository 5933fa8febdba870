find_path(ISAL_INCLUDE_DIR isa-l/igzip_lib.h REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)
find_package(BZip2 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

add_library(volfilt_formats STATIC
  affine.cpp bunzip.cpp byte_source.cpp data_files.cpp data_names.cpp deflate_writer.cpp formats.cpp
  header_sink.cpp inflate.cpp output_file.cpp text_voxels.cpp volume_file.cpp volume_info.cpp
  import/client.cpp import/syntax.cpp
  meta/data.cpp meta/header.cpp meta/reader.cpp meta/writer.cpp
  nifti/acquisition.cpp nifti/geometry.cpp nifti/header.cpp nifti/reader.cpp nifti/writer.cpp
  nrrd/axes.cpp nrrd/data.cpp nrrd/header.cpp nrrd/reader.cpp nrrd/writer.cpp
  transform/classes.cpp transform/matlab.cpp transform/text.cpp transform/transform_file.cpp)
target_include_directories(volfilt_formats SYSTEM PRIVATE "${ISAL_INCLUDE_DIR}")
# The command line links it to the shared library, and the Python module to its own copy of that.
target_include_directories(volfilt_formats PUBLIC
  "$<TARGET_PROPERTY:volfilt_internal,INTERFACE_INCLUDE_DIRECTORIES>")
target_link_libraries(volfilt_formats PRIVATE
  BZip2::BZip2 "${ISAL_LIBRARY}" TBB::tbb Threads::Threads ZLIB::ZLIB)
# Most of this code runs once for each file, so -O3 would only lengthen the build.
target_compile_options(volfilt_formats PRIVATE "$<$<CONFIG:Release>:-O1>")
set_source_files_properties(volume_file.cpp PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>")

add_library(volfilt_io INTERFACE)
target_link_libraries(volfilt_io INTERFACE volfilt_formats volfilt_internal)

if(VOLFILT_CLI AND VOLFILT_IMPORT)
  add_subdirectory(import)
endif()
