add_library(volfilt_gpu OBJECT)
target_include_directories(volfilt_gpu PUBLIC include PRIVATE .)
target_link_libraries(volfilt_gpu PUBLIC volfilt_volumes)

if(NOT VOLFILT_WITH_CUDA)
  target_sources(volfilt_gpu PRIVATE without_cuda.cpp)
  return()
endif()

target_sources(volfilt_gpu PRIVATE
  executors.cpp
  kernels/argmax.cu
  kernels/bias_fit.cu
  kernels/bilateral.cu
  kernels/bit_morphology.cu
  kernels/components.cu
  kernels/convolve.cu
  kernels/distances.cu
  kernels/fft.cu
  kernels/fused_blur.cu
  kernels/fused_choice.cu
  kernels/gradient.cu
  kernels/labels.cu
  kernels/map.cu
  kernels/measure.cu
  kernels/rank.cu
  kernels/morphology.cu
  kernels/nlmeans.cu
  kernels/pointwise.cu
  kernels/rearrange.cu
  kernels/recursive.cu
  kernels/regions.cu
  kernels/sample.cu
  kernels/separable.cu
  kernels/separable_pair.cu
  kernels/value_range.cu
  kernels/weights.cu
  runtime/bus.cpp
  runtime/cards.cpp
  runtime/fft_plans.cpp
  runtime/pools.cpp
  runtime/tensor_map.cu)

# A percentile and a bin's edge must round as NumPy's do, and a distance and a bias field as the
# CPU's do. A diffusion's bits must not depend on a voxel's place in its tile.
set_source_files_properties(kernels/bias_fit.cu kernels/distances.cu kernels/gradient.cu
                            kernels/measure.cu PROPERTIES COMPILE_OPTIONS -fmad=false)

# The static runtime loads the driver only when it is first called, so the library starts anywhere.
target_link_libraries(volfilt_gpu PUBLIC CUDA::cudart_static ${CMAKE_DL_LIBS})
