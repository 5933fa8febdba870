add_library(volfilt_cpu OBJECT
  along_axes.cpp argmax.cpp banded.cpp bias_fit.cpp bilateral.cpp bit_morphology.cpp components.cpp
  convert.cpp convert_vectors.cpp convolve.cpp correlate_rows.cpp crew.cpp distances.cpp
  gradient.cpp intensities.cpp key_rows.cpp label_scan.cpp line_sweeps.cpp long_rows.cpp map.cpp
  measure.cpp moments.cpp nlmeans.cpp pointwise.cpp rearrange.cpp recurse_columns.cpp recursive.cpp
  regions.cpp relabel.cpp sample.cpp sample_vectors.cpp selecting.cpp selection_network.cpp
  separable.cpp sliding_histogram.cpp sorted_tiles.cpp stencil.cpp stream_row.cpp threads.cpp
  tiling.cpp transpose.cpp value_range.cpp)
target_include_directories(volfilt_cpu PUBLIC "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(volfilt_cpu PUBLIC volfilt_volumes PRIVATE hwy::hwy TBB::tbb)

if(VOLFILT_WITH_FFTW)
  target_sources(volfilt_cpu PRIVATE fft.cpp fft_plans.cpp)
  target_link_libraries(volfilt_cpu PRIVATE volfilt_fftw)
else()
  target_sources(volfilt_cpu PRIVATE without_fftw.cpp)
endif()

# Highway's other targets would add compile time and no speed.
set(targets "HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_NEON|HWY_EMU128|HWY_SCALAR")
if(hwy_VERSION VERSION_GREATER_EQUAL 1.0.5)
  string(APPEND targets "|HWY_SSE2|HWY_NEON_WITHOUT_AES")
endif()
target_compile_definitions(volfilt_cpu PRIVATE "HWY_DISABLED_TARGETS=(~(${targets}))")

# A row's tail must round as its body does, so the compiler may not fuse on its own.
target_compile_options(volfilt_cpu PRIVATE -ffp-contract=off)

# Formulas vectorise only if both sides of a selection may be computed.
target_compile_options(volfilt_cpu PRIVATE -fno-trapping-math -fno-math-errno)

# Loop optimisers keep loads for the next turn, which pushes the sums out of their registers.
set_source_files_properties(correlate_rows.cpp recurse_columns.cpp transpose.cpp
                            PROPERTIES COMPILE_OPTIONS "-O2;-fno-tree-vectorize")

# More optimisation would only lengthen the build.
set_source_files_properties(line_sweeps.cpp selecting.cpp selection_network.cpp sorted_tiles.cpp
                            PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O2>")

# Highway includes a file again for each target, and the last two have classes of the same names.
set_source_files_properties(bilateral.cpp convert_vectors.cpp gradient.cpp key_rows.cpp map.cpp
                            moments.cpp nlmeans.cpp pointwise.cpp sample_vectors.cpp stream_row.cpp
                            value_range.cpp recursive.cpp separable.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
