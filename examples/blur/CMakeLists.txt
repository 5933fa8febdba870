# Builds against an installed volfilt, or with -DVOLFILT_GIT_URL=<url> fetches and builds its own:
#
#     cmake -S examples/blur -B build-blur -DCMAKE_PREFIX_PATH=<prefix>
#     cmake --build build-blur

cmake_minimum_required(VERSION 3.22)
project(blur LANGUAGES CXX)

if(VOLFILT_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(volfilt GIT_REPOSITORY "${VOLFILT_GIT_URL}" GIT_TAG origin/HEAD)
  FetchContent_MakeAvailable(volfilt)
else()
  find_package(volfilt REQUIRED COMPONENTS core)
endif()

add_executable(blur blur.cpp)
target_link_libraries(blur PRIVATE volfilt::core)
