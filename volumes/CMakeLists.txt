add_library(volfilt_volumes OBJECT
  affine_map.cpp
  check_views.cpp
  fft_blocks.cpp
  gaussian_taps.cpp
  names.cpp
  neighbourhood_recipes.cpp
  operations.cpp
  operations/differential.cpp
  operations/linear.cpp
  operations/restoring.cpp
  operations/selecting.cpp
  operations/warp.cpp
  parse_length.cpp
  recipes.cpp
  recursion.cpp
  resample_kernel.cpp)
target_include_directories(volfilt_volumes PUBLIC include detail)
install(DIRECTORY include/ TYPE INCLUDE)
