#include "block/rows.cuh"
#include "block/segments.cuh"
#include "kernels/primitives.h"
#include "kernels/weights.h"
#include "runtime/arrays.h"
#include "volfilt/detail/voxel_bits.h"

// What looks at the voxels of labels and masks one by one.
namespace volfilt::gpu {
namespace {

using detail::Relabel;

template <class Bits>
__global__ void __launch_bounds__(kRowThreads)
    relabel(const Source<Bits> input, const Relabel::Change* __restrict__ changes, int count,
            bool keeps_others, const Target<Bits> output) {
  const auto [y, z] = own_row(input.size);
  if (z >= input.size.z) return;
  for (int x = own_lane(); x < input.size.x; x += kLanes)
    *output.at(x, y, z) = Relabel::changed(*input.at(x, y, z), changes, count, keeps_others);
}

template <class T>
__global__ void __launch_bounds__(kRowThreads)
    find_fractions(const Source<T> input, detail::Reading* reading, std::int64_t reading_pitch) {
  const auto [y, z] = own_row(input.size);
  if (z >= input.size.z) return;
  bool are_labels = true;
  for (int x = own_lane(); x < input.size.x; x += kLanes)
    are_labels &= detail::is_label(*input.at(x, y, z));
  if (!are_labels) reading[blockIdx.y * reading_pitch].fault = detail::Reading::Fault::NotWhole;
}

/// For each axis, the volume's size less the mask's first index, and its last index plus 1. So each
/// is a maximum, from 0.
constexpr int kReaches = 6;

template <class T>
__global__ void __launch_bounds__(kRowThreads) find_reaches(const Source<T> mask, int* reaches) {
  __shared__ int of_block[kReaches];
  if (threadIdx.x < kReaches) of_block[threadIdx.x] = 0;
  __syncthreads();

  const int3 size = mask.size;
  int3 first = size;
  int3 last{-1, -1, -1};
  for_each_own_row(size, [&](int y, int z) {
    const T* const row = mask.at(0, y, z);
    bool has_any = false;
#pragma unroll 8
    for (int x = own_lane(); x < size.x; x += kLanes) {
      const bool is_inside = fabs(static_cast<RealOf<T>>(row[x])) > 0;
      first.x = is_inside ? min(first.x, x) : first.x;
      last.x = is_inside ? max(last.x, x) : last.x;
      has_any |= is_inside;
    }
    if (!has_any) return;
    first = {first.x, min(first.y, y), min(first.z, z)};
    last = {last.x, max(last.y, y), z};
  });

  const int own[kReaches] = {size.x - first.x, last.x + 1,       size.y - first.y,
                             last.y + 1,       size.z - first.z, last.z + 1};
#pragma unroll
  for (int i = 0; i < kReaches; ++i) {
    const int of_warp = -warp_min(-own[i]);
    if (own_lane() == 0) atomicMax(of_block + i, of_warp);
  }
  __syncthreads();
  if (threadIdx.x < kReaches) atomicMax(reaches + threadIdx.x, of_block[threadIdx.x]);
}

}  // namespace

void filter(const Queue& queue, const Relabel& op, const ConstView& input, const View& output) {
  const auto changes = op.changes.empty() ? nullptr : send_weights(queue, op.changes);
  detail::visit_bits(input.type, [&](auto zero) {
    using Bits = decltype(zero);
    launch_rows(queue, relabel<Bits>, output.box, Source<Bits>::of(input.cropped(output.box), {}),
                changes.get(), static_cast<int>(op.changes.size()), op.keeps_others,
                target_of<Bits>(output, output));
  });
}

void scan_wholeness(const Queue& queue, const ConstView& slab, detail::Reading* reading) {
  visit_real_type(slab.type, [&](auto zero) {
    using T = decltype(zero);
    launch_rows(queue, find_fractions<T>, slab.box, Source<T>::of(slab, {}), reading,
                queue.reading_pitch);
  });
}

Box mask_bounds(const Queue& queue, const ConstView& mask) {
  const auto on_device = allocate_zeros<int>(queue, kReaches);
  detail::visit_stored_type(mask.type, [&](auto zero) {
    using T = decltype(zero);
    share_rows(queue, find_reaches<T>, mask.box, Source<T>::of(mask, {}), on_device.get());
  });
  const std::vector<int> reaches = download(queue, on_device.get(), kReaches);
  if (reaches[0] == 0) return {};
  const Index3 first = mask.box.end() - Index3{reaches[0], reaches[2], reaches[4]};
  return {first, mask.box.begin + Index3{reaches[1], reaches[3], reaches[5]} - first};
}

}  // namespace volfilt::gpu
