add_library(volfilt_volumes OBJECT
  affine_map.cpp
  any_operation.cpp
  bias_plan.cpp
  catalogue/catalogue.cpp
  catalogue/kinds.cpp
  catalogue/look_up.cpp
  check_views.cpp
  draft.cpp
  fft_blocks.cpp
  gaussian_derivative.cpp
  gaussian_taps.cpp
  grids.cpp
  holes.cpp
  labelling.cpp
  names.cpp
  neighbourhood_recipes.cpp
  operations.cpp
  operations/argmax.cpp
  operations/bias_correction.cpp
  operations/components.cpp
  operations/deconvolve.cpp
  operations/denoise.cpp
  operations/differential.cpp
  operations/distances.cpp
  operations/filter_bank.cpp
  operations/linear.cpp
  operations/local.cpp
  operations/mask_morphology.cpp
  operations/measure.cpp
  operations/pointwise.cpp
  operations/regrid.cpp
  operations/relabel.cpp
  operations/resample.cpp
  operations/restoring.cpp
  operations/selecting.cpp
  operations/spectrum.cpp
  operations/warp.cpp
  placing/kernels.cpp
  placing/side_images.cpp
  placing/transforms.cpp
  radiomics.cpp
  recipes.cpp
  recursion.cpp
  resample_kernel.cpp
  resampling.cpp
  route.cpp
  task.cpp
  wavelet_tables.cpp)
# They run once, so optimising them would only lengthen the build.
set_source_files_properties(catalogue/catalogue.cpp catalogue/kinds.cpp radiomics.cpp
                            wavelet_tables.cpp PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-Og>")

# volfilt/steps.h includes every step.
file(GLOB steps CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/catalogue"
     catalogue/volfilt/steps/*.h)
list(TRANSFORM steps REPLACE "(.+)" "#include \"\\1\"\n")
string(CONCAT every_step ${steps})
set(generated "${CMAKE_CURRENT_BINARY_DIR}/include")
file(CONFIGURE OUTPUT "${generated}/volfilt/steps.h" CONTENT "#pragma once\n\n${every_step}")

target_include_directories(volfilt_volumes PUBLIC include detail catalogue "${generated}" PRIVATE .)
install(DIRECTORY include/ detail/ catalogue/ "${generated}/" TYPE INCLUDE FILES_MATCHING PATTERN *.h)
