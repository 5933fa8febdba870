add_library(volfilt_volumes OBJECT gaussian_taps.cpp names.cpp operations.cpp recipes.cpp)
target_include_directories(volfilt_volumes PUBLIC include detail)
install(DIRECTORY include/ TYPE INCLUDE)
