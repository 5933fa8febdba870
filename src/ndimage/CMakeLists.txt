add_library(volfilt_ndimage OBJECT
  formula_image.cpp formula_image_cpu.cpp tap_filter.cpp tap_filter_cpu.cpp totals.cpp
  totals_cpu.cpp windows.cpp)
target_link_libraries(volfilt_ndimage PRIVATE volfilt_cpu volfilt_gpu hwy::hwy)
target_compile_definitions(volfilt_ndimage PRIVATE
                           "$<TARGET_PROPERTY:volfilt_cpu,COMPILE_DEFINITIONS>")

if(VOLFILT_WITH_CUDA)
  target_sources(volfilt_ndimage PRIVATE formula_image_gpu.cu tap_filter_gpu.cu totals_gpu.cu)
  target_include_directories(volfilt_ndimage PRIVATE "${PROJECT_SOURCE_DIR}/cuda")
else()
  target_sources(volfilt_ndimage PRIVATE without_cuda.cpp)
endif()

# Its vectors cross no call, as all is inlined.
set_source_files_properties(tap_filter_cpu.cpp PROPERTIES COMPILE_OPTIONS -Wno-psabi)

# A product and a sum must each round, as they do in SciPy.
target_compile_options(volfilt_ndimage PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off;-fno-trapping-math;-fno-math-errno>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-fmad=false>")
