add_library(volfilt_test_files STATIC samples.cpp ../support/program.cpp)
target_include_directories(volfilt_test_files PUBLIC ..)
target_link_libraries(volfilt_test_files PUBLIC volfilt_io)

find_package(BZip2 REQUIRED)
find_package(ZLIB REQUIRED)
volfilt_add_test(io
  SOURCES nifti_forms_test.cpp nrrd_test.cpp reading_test.cpp regridding_test.cpp
          replacing_test.cpp transform_test.cpp writing_test.cpp
  LIBRARIES volfilt_test_files BZip2::BZip2 ZLIB::ZLIB)
target_compile_options(test_io PRIVATE -Og)
if(TARGET volfilt_import)
  volfilt_import_itk(volfilt::itk_formats ITKGDCM ITKIOMeta ITKIONIFTI)
  target_sources(test_io PRIVATE dicom_pixels_test.cpp dicom_series_test.cpp read_by_itk_test.cpp)
  target_link_libraries(test_io PRIVATE volfilt::itk_formats)
  set_source_files_properties(read_by_itk_test.cpp
    PROPERTIES COMPILE_OPTIONS "-include${PROJECT_SOURCE_DIR}/cmake/clang_tidy_itk.h")
  add_dependencies(test_io volfilt_import)
  volfilt_import_itk(volfilt::itk_transforms ITKIOTransformInsightLegacy ITKIOTransformMatlab)
endif()
if(TARGET volfilt::itk_transforms)
  target_link_libraries(test_io PRIVATE volfilt::itk_transforms)
  set_source_files_properties(transform_test.cpp PROPERTIES
    COMPILE_DEFINITIONS VOLFILT_ITK_TRANSFORMS
    COMPILE_OPTIONS "-O0;-include${PROJECT_SOURCE_DIR}/cmake/clang_tidy_itk.h")
endif()
