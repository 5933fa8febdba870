#pragma once

#include "block/volumes.cuh"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define VOLFILT_ON_HOPPER(...) __VA_ARGS__
#else
#define VOLFILT_ON_HOPPER(...)
#endif

namespace volfilt::gpu {

/// A source that threads copy, for a kernel that is compiled only for Hopper and later chips.
template <class T>
struct HopperSource : Source<T> {
  static constexpr bool kCompiled = VOLFILT_ON_HOPPER(true ||) false;

  static HopperSource of(const ConstView& input, Boundary boundary, int2 tile) {
    return {Source<T>::of(input, boundary, tile)};
  }
};

}  // namespace volfilt::gpu
