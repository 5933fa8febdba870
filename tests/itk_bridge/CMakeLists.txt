volfilt_import_itk(volfilt::itk_readers ITKIOMeta ITKIONIFTI)

volfilt_add_test(itk
  SOURCES agreement_test.cpp itk_reference.cpp protocol_test.cpp
  LIBRARIES volfilt::itk volfilt::itk_readers)

# ITK's templates take far longer to optimise fully than the tests take to run.
target_compile_options(test_itk PRIVATE -O1)
