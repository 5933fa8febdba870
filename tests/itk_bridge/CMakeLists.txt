volfilt_import_itk(volfilt::itk_formats ITKIOMeta ITKIONIFTI)

volfilt_add_test(itk
  SOURCES agreement_test.cpp bias_test.cpp chain_test.cpp itk_reference.cpp masks_test.cpp
          neighbourhood_test.cpp protocol_test.cpp resample_test.cpp restoring_test.cpp
          ../support/program.cpp
  LIBRARIES volfilt::itk volfilt::itk_formats)

# ITK's templates take far longer to optimise fully than the tests take to run.
target_compile_options(test_itk PRIVATE -O0)
set_source_files_properties(agreement_test.cpp itk_reference.cpp PROPERTIES COMPILE_OPTIONS -O1)

target_compile_definitions(test_itk PRIVATE "VOLFILT_HAS_CLI=$<BOOL:${VOLFILT_CLI}>")
if(VOLFILT_CLI)
  add_dependencies(test_itk volfilt_cli)
endif()

if(TARGET volfilt_itk_plugin)
  add_subdirectory(factory)
endif()
