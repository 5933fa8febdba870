include("${PROJECT_SOURCE_DIR}/cmake/ImportItk.cmake")
volfilt_import_itk(volfilt::itk_parsers ITKGDCM)
if(NOT TARGET volfilt::itk_parsers)
  message(NOTICE "volfilt: ITK 5.2 or later was not found, so this build reads no DICOM.")
  return()
endif()

add_executable(volfilt_import attributes.cpp dcm2niix.cpp dicom_file.cpp dicom_series.cpp folder.cpp
  frames.cpp main.cpp pixels.cpp segmentation.cpp stack.cpp)
set_target_properties(volfilt_import PROPERTIES OUTPUT_NAME volfilt-import)
target_link_libraries(volfilt_import PRIVATE volfilt_io volfilt::itk_parsers)
target_compile_options(volfilt_import PRIVATE "$<$<CONFIG:Release>:-O1>")
install(TARGETS volfilt_import)
