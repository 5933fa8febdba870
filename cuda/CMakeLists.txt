add_library(volfilt_gpu OBJECT)
target_include_directories(volfilt_gpu PUBLIC include PRIVATE .)
target_link_libraries(volfilt_gpu PUBLIC volfilt_volumes)

if(NOT VOLFILT_WITH_CUDA)
  target_sources(volfilt_gpu PRIVATE without_cuda.cpp)
  return()
endif()

target_sources(volfilt_gpu PRIVATE
  executors.cpp runtime/bus.cpp runtime/cards.cpp runtime/fft_plans.cpp runtime/pools.cpp)

# volfilt_add_kernels(names... [OPTIONS flags...]) adds kernels/NAME.cu. With VOLFILT_UNITY they
# compile as one, in this order, so their own names must differ. CMake does that from 3.31 on.
function(volfilt_add_kernels first)
  cmake_parse_arguments(arg "" "" OPTIONS ${ARGV})
  list(TRANSFORM arg_UNPARSED_ARGUMENTS REPLACE ".+" "kernels/\\0.cu" OUTPUT_VARIABLE sources)
  if(VOLFILT_UNITY)
    list(JOIN sources "\"\n#include \"" includes)
    set(sources "${CMAKE_CURRENT_BINARY_DIR}/from_${first}.cu")
    file(CONFIGURE OUTPUT "${sources}" CONTENT "#include \"${includes}\"\n")
  endif()
  target_sources(volfilt_gpu PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "${arg_OPTIONS}"
                              SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

volfilt_add_kernels(convolve fft fused_blur fused_choice separable separable_pair)
volfilt_add_kernels(argmax map nlmeans regions sample)
volfilt_add_kernels(bilateral morphology rank rearrange weights ../runtime/tensor_map)
volfilt_add_kernels(bit_morphology components labels pointwise recursive)

# A percentile and a bin's edge must round as NumPy's do, and a distance and a bias field as the
# CPU's do. A diffusion's bits must not depend on a voxel's place in its tile.
volfilt_add_kernels(distances gradient value_range measure bias_fit OPTIONS -fmad=false)

# The static runtime loads the driver only when it is first called, so the library starts anywhere.
target_link_libraries(volfilt_gpu PUBLIC CUDA::cudart_static ${CMAKE_DL_LIBS})
