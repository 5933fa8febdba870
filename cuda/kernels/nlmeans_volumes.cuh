#pragma once

#include "block/volumes.cuh"
#include "volfilt/detail/likeness.h"

// What the kernels of non-local means read, and how they finish a voxel.
namespace volfilt::gpu::nlmeans {

__device__ inline int3 moved(int3 voxel, int3 by) {
  return {voxel.x + by.x, voxel.y + by.y, voxel.z + by.z};
}

__device__ inline int3 halfway(int3 offset) {
  using detail::PatchMeans;
  return {PatchMeans::halfway(offset.x), PatchMeans::halfway(offset.y),
          PatchMeans::halfway(offset.z)};
}

__device__ inline bool is_within(int3 voxel, int3 size) {
  return static_cast<unsigned>(voxel.x) < static_cast<unsigned>(size.x) &&
         static_cast<unsigned>(voxel.y) < static_cast<unsigned>(size.y) &&
         static_cast<unsigned>(voxel.z) < static_cast<unsigned>(size.z);
}

/// A volume in the coordinates of the output.
template <class T>
struct Beside {
  Source<T> source;
  int3 origin;  ///< Where the output's first voxel lies in it.

  Beside(const ConstView& view, const View& output)
      : source(Source<T>::of(view, Boundary::Zero)),
        origin(to_int3(output.box.begin - view.box.begin)) {}

  __device__ bool exists() const { return source.data != nullptr; }
  __device__ bool has(int3 voxel) const { return is_within(moved(voxel, origin), source.size); }

  /// It loads in any case. With no branch, many loads can be in flight.
  __device__ T at(int3 voxel, T beyond) const {
    const int3 own = moved(voxel, origin);
    const T nearest = __ldg(source.at(clamped(own.x, source.size.x), clamped(own.y, source.size.y),
                                      clamped(own.z, source.size.z)));
    return has(voxel) ? nearest : beyond;
  }
};

/// Every voxel is given in the coordinates of the output.
template <class T>
struct Volumes {
  using Likeness = detail::Likeness<T>;

  Likeness likeness;
  Beside<T> input;
  Beside<T> guide;
  Beside<T> noise_map;
  T noise;
  Beside<std::uint8_t> mask;
  Target<T> target;

  Volumes(const detail::PatchMeans& op, const ConstView& from, const View& to)
      : likeness(op),
        input(from, to),
        guide(op.guide, to),
        noise_map(op.noise_map, to),
        noise(static_cast<T>(op.noise)),
        mask(op.mask, to),
        target(target_of<T>(to, from)) {}

  __device__ T compared(int3 voxel) const {
    return Likeness::compared(input.at(voxel, Likeness::kMissing), guide.at(voxel, 0));
  }

  __device__ T averaged(int3 voxel) const { return likeness.averaged(input.at(voxel, 0)); }

  __device__ T mapped_noise(int3 voxel) const { return noise_map.at(voxel, 0); }
  __device__ T even_noise(int3 voxel) const { return input.has(voxel) ? noise : 0; }
  __device__ T noise_at(int3 voxel) const {
    return noise_map.exists() ? mapped_noise(voxel) : even_noise(voxel);
  }

  __device__ bool is_wanted(int3 voxel) const { return !mask.exists() || mask.at(voxel, 0) != 0; }

  __device__ void finish(int3 voxel, T sum, T weights) const {
    const T own = input.at(voxel, 0);
    *target.at(voxel.x, voxel.y, voxel.z) =
        is_wanted(voxel) ? likeness.restored(own, noise_at(voxel), sum, weights) : own;
  }
};

/// The weight of a pair of patches, from their summed squares.
__device__ inline float weight_of(float squares, float slope) {
  const float root = __saturatef(fmaf(-squares, slope, detail::Likeness<float>::kIntercept));
  return __fmul_rn(root, root);
}

__device__ inline double weight_of(double squares, double slope) {
  const double root =
      fmin(fmax(fma(-squares, slope, detail::Likeness<double>::kIntercept), 0.), 1.);
  return root * root;
}

}  // namespace volfilt::gpu::nlmeans
