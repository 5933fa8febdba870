#pragma once

#include "block/volumes.cuh"

// For filters whose window can be of any size, and so cannot rely on a tile. A thread makes one
// voxel and reads its window through the cache, where its block's other threads find it too.
namespace volfilt::gpu {

constexpr int3 kWindowBlock{32, 4, 2};
constexpr int kWindowThreads = kWindowBlock.x * kWindowBlock.y * kWindowBlock.z;

/// The calling thread's output voxel, in a tiling by `kWindowBlock`.
__device__ inline int3 own_voxel(const Tiling& tiling) {
  constexpr int kAcross = kWindowBlock.x;
  constexpr int kDown = kWindowBlock.y;
  const int3 corner = tiling.corner();
  const int thread = static_cast<int>(threadIdx.x);
  return {corner.x + thread % kAcross, corner.y + thread / kAcross % kDown,
          corner.z + thread / (kAcross * kDown)};
}

/// The source round one voxel of the target, clamped at the faces.
template <class T>
class Window {
 public:
  __device__ Window(const Source<T>& source, const Target<T>& target, int3 voxel)
      : source_(source),
        centre_{target.origin.x + voxel.x, target.origin.y + voxel.y, target.origin.z + voxel.z} {}

  __device__ const T* row(int dy, int dz) const {
    return source_.at(0, clamped(centre_.y + dy, source_.size.y),
                      clamped(centre_.z + dz, source_.size.z));
  }

  __device__ T at(const T* row, int dx) const {
    return __ldg(row + clamped(centre_.x + dx, source_.size.x));
  }

  /// Calls `visit(row, dy, dz)` for each row within `radius`.
  template <class Visitor>
  __device__ void for_each_row(int3 radius, Visitor visit) const {
    for (int dz = -radius.z; dz <= radius.z; ++dz) {
      for (int dy = -radius.y; dy <= radius.y; ++dy) visit(row(dy, dz), dy, dz);
    }
  }

 private:
  __device__ static int clamped(int index, int size) { return max(min(index, size - 1), 0); }

  const Source<T>& source_;
  int3 centre_;
};

}  // namespace volfilt::gpu
