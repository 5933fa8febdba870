#pragma once

#include <cstdint>
#include <functional>

#include "cpu/slice_ring.h"
#include "cpu/tiling.h"
#include "volfilt/view.h"

// The driver of the filters that make each voxel from a window round it, a row at a time.
namespace volfilt::cpu {

constexpr Index3 window_size(Index3 radius) {
  return radius + radius + Index3{1, 1, 1};
}

/// The neighbourhoods of a run of voxels along x.
template <class T>
struct Window {
  const T* const* rows;
  std::int64_t slice_stride;
  Index3 radius;

  Index3 first;  ///< In the input's coordinates.
  std::int64_t width;
  bool follows;  ///< Whether this thread's last window was the same but for being one y lower.

  /// The first voxel's neighbour. The row may be read from `-radius.x` up to a cache line past
  /// `width + radius.x`.
  const T* row(std::int64_t dy, std::int64_t dz) const {
    return rows[(dz + radius.z) * slice_stride + dy + radius.y] + radius.x;
  }
};

template <class T>
struct WindowWalk {
  Index3 radius;
  Boundary boundary = Boundary::Clamp;
  double work = 1;          ///< For each voxel, in the units of `Tiling`'s costs.
  bool whole_rows = false;  ///< Whether a window must span the region along x.

  /// If set, it changes the voxels of each row as they are loaded.
  std::function<void(T* voxels, std::int64_t count)> prepare = {};

  /// Covers `region` with windows. Each thread hands its own to `make_visitor(widest)`.
  template <class MakeVisitor>
  void run(const ConstView& input, const Box& region, const MakeVisitor& make_visitor) const {
    if (region.empty()) return;
    const Index3 kernel = window_size(radius);
    const Index3 granule{whole_rows ? region.size.x : 4 * kVoxelsPerLine<T>, 1, 1};
    const Tiling tiling({region.begin - input.box.begin, region.size}, granule, [&](Index3 tile) {
      return marching_cost<T>(tile, kernel, input.box.size, work);
    });
    const Index3 largest = tiling.tile_size();
    tiling.run([&] {
      return [&, slices = SliceRing<T>(input, kernel, boundary, largest),
              visitor = make_visitor(largest.x)](const Box& tile) mutable {
        march(tile, input.box.begin, slices, std::ref(visitor));
      };
    });
  }

 private:
  void march(const Box& tile, Index3 origin, SliceRing<T>& slices,
             const std::function<void(const Window<T>&)>& visit) const {
    slices.start(tile);
    for (std::int64_t z = tile.begin.z; z < tile.end().z; ++z) {
      slices.slide_to(z - radius.z, [&](T* row) {
        if (prepare) prepare(row, tile.size.x + 2 * radius.x);
      });
      for (std::int64_t y = 0; y < tile.size.y; ++y) {
        prefetch(slices.loader().look_ahead(y, z + radius.z + 1), tile.size.x);
        visit({slices.rows() + y, slices.slice_stride(), radius,
               origin + Index3{tile.begin.x, tile.begin.y + y, z}, tile.size.x, y > 0});
      }
    }
  }
};

}  // namespace volfilt::cpu
