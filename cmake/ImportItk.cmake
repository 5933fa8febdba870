# Shared by volfilt's own build and by its installed package.

# volfilt_import_itk(NAME modules...) makes the imported target NAME from those modules of ITK, or
# makes nothing if there is no ITK. It registers no IO factory and, being a function, leaves the
# caller's own ITK_* variables as they are.
function(volfilt_import_itk name)
  if(TARGET ${name})
    return()
  endif()
  set(CMAKE_MESSAGE_LOG_LEVEL NOTICE)  # Debian's ITK lists every GDCM program that is missing.
  find_package(ITK QUIET COMPONENTS ${ARGN})
  if(NOT ITK_FOUND OR "${ITK_VERSION_MAJOR}.${ITK_VERSION_MINOR}" VERSION_LESS 5.2)
    return()
  endif()
  add_library(${name} INTERFACE IMPORTED)
  target_include_directories(${name} INTERFACE ${ITK_INCLUDE_DIRS})
  target_link_directories(${name} INTERFACE ${ITK_LIBRARY_DIRS})
  target_link_libraries(${name} INTERFACE ${ITK_LIBRARIES})
  # ITK's PeriodicBoundaryCondition casts an iterator to another type, its filling of holes adds to
  # a null pointer, and its resampling overflows on a region with a negative index.
  if(VOLFILT_SANITIZE)
    target_compile_options(${name} INTERFACE
                           -fno-sanitize=vptr,pointer-overflow,signed-integer-overflow)
  endif()
endfunction()

# Makes volfilt::itk_modules: the modules whose classes volfilt's filters derive from.
function(volfilt_import_itk_modules)
  volfilt_import_itk(volfilt::itk_modules ITKAnisotropicSmoothing ITKBiasCorrection
    ITKBinaryMathematicalMorphology
    ITKCommon ITKConnectedComponents ITKConvolution ITKDeconvolution ITKDisplacementField
    ITKDistanceMap ITKImageFeature ITKImageFunction ITKImageGradient ITKImageGrid ITKLabelMap
    ITKMathematicalMorphology ITKSmoothing ITKTransform)
endfunction()
