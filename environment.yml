# All that volfilt needs to build and test, without root. For the GPU, add the CUDA Toolkit:
# docs/install.md says how.
name: volfilt
channels:
  - conda-forge
dependencies:
  - benchmark
  - bzip2
  - c-compiler
  - cli11
  - cmake
  - cxx-compiler
  - dcm2niix
  - eigen
  - fftw
  - gmock
  - gtest
  - isa-l
  - libhwy
  - libitk-devel=5.4
  - libpng
  - ninja
  - nlohmann_json
  - patchelf
  - python
  - tbb-devel
  - zlib
