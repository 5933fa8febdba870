#pragma once

#include "block/rows.cuh"
#include "kernels/nlmeans_volumes.cuh"
#include "kernels/primitives.h"

// Non-local means for any patch and type. Each offset takes a few passes over memory, of which two
// are box sums.
namespace volfilt::gpu::nlmeans {

enum class Pass { Square, Weigh, Add, Finish };

/// Volumes that hold what one pass leaves for the next.
template <class T>
struct Scratch {
  Target<T> terms;  ///< Its origin is in the coordinates of the output.
  Target<T> sums;
  Target<T> weights;
};

/// A warp goes along one row of `scratch.terms`.
template <class T>
__global__ void __launch_bounds__(kRowThreads)
    denoise_pass(const Pass pass, const __grid_constant__ Volumes<T> volumes,
                 const Scratch<T> scratch, const int3 offset) {
  const int2 row = own_row(scratch.terms.size);
  if (row.y >= scratch.terms.size.z) return;
#pragma unroll 1
  for (int x = own_lane(); x < scratch.terms.size.x; x += kLanes) {
    const int3 voxel = moved({x, row.x, row.y}, scratch.terms.origin);
    T& term = *scratch.terms.at(x, row.x, row.y);
    if (pass == Pass::Square) {
      const T difference = volumes.compared(moved(voxel, offset)) - volumes.compared(voxel);
      term = difference * difference;
    } else if (pass == Pass::Weigh) {
      term = weight_of(term,
                       volumes.likeness.slope_at(volumes.noise_at(moved(voxel, halfway(offset)))));
    } else {
      T& sum = *scratch.sums.at(voxel.x, voxel.y, voxel.z);
      T& weights = *scratch.weights.at(voxel.x, voxel.y, voxel.z);
      if (pass == Pass::Add) {
        sum = fma(term, volumes.averaged(moved(voxel, offset)), sum);
        weights += term;
      } else {
        volumes.finish(voxel, sum, weights);
      }
    }
  }
}

inline Separable patch_sum(const detail::PatchMeans& op) {
  Separable sum;
  for (int axis = 0; axis < 3; ++axis) sum.taps[axis] = Taps(2 * op.patch_radius[axis] + 1, 1);
  return sum;
}

inline std::int64_t scratch_for_passes(const Limits& limits, const detail::PatchMeans& op,
                                       const View& output) {
  const View squares = detail::aligned_layout(output.type, output.box.grown(op.overlap()));
  const View patches = detail::aligned_layout(output.type, output.box.grown(op.patch_radius));
  const View voxels = detail::aligned_layout(output.type, output.box);
  const auto bytes = [](const View& view) { return detail::aligned_bytes(view.type, view.box); };
  return bytes(squares) + bytes(patches) + 3 * bytes(voxels) +
         std::max(scratch_bytes(limits, patch_sum(op), squares, patches),
                  scratch_bytes(limits, patch_sum(op), patches, voxels));
}

template <class T>
void launch_passes(const Queue& queue, const detail::PatchMeans& op, const ConstView& input,
                   const View& output) {
  const auto allocate = [&](Index3 margin) {
    return detail::allocate_volume(queue, output.type, output.box.grown(margin));
  };
  const detail::Buffer squares = allocate(op.overlap());
  const detail::Buffer patches = allocate(op.patch_radius);
  const detail::Buffer voxels = allocate({});
  const detail::Buffer sums = allocate({});
  const detail::Buffer weights = allocate({});
  const std::int64_t sum_bytes = queue.frames() * detail::aligned_bytes(output.type, output.box);
  for (void* memory : {sums.view.data, weights.view.data}) queue.clear(memory, sum_bytes);

  const Volumes<T> volumes(op, input, output);
  const auto run = [&](Pass pass, const View& terms, Index3 offset) {
    const Scratch<T> scratch{target_of<T>(terms, output), target_of<T>(sums.view, output),
                             target_of<T>(weights.view, output)};
    launch_rows(queue, denoise_pass<T>, terms.box, pass, volumes, scratch, to_int3(offset));
  };
  const Separable box = patch_sum(op);
  const auto add_neighbour = [&](Index3 offset) {
    run(Pass::Square, squares.view, offset);
    filter(queue, box, squares.view, patches.view);
    run(Pass::Weigh, patches.view, offset);
    filter(queue, box, patches.view, voxels.view);
    run(Pass::Add, voxels.view, offset);
  };
  detail::for_each_later_neighbour(op.search_radius, [&](Index3 offset) {
    add_neighbour(offset);
    add_neighbour(Index3{} - offset);
  });
  run(Pass::Finish, voxels.view, {});
}

}  // namespace volfilt::gpu::nlmeans
