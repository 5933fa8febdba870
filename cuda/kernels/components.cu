#include <algorithm>

#include "kernels/components.cuh"
#include "kernels/primitives.h"
#include "runtime/arrays.h"
#include "volfilt/detail/voxel_bits.h"

namespace volfilt::gpu {
namespace {

using detail::Components;
using detail::ComponentTable;
using detail::Connectivity;
using detail::Counter;

/// A hash set of pairs of numbers. An empty slot is 0, and the one after the last says if any pair
/// found no room.
struct ContactSet {
  static constexpr int kMostProbes = 64;

  Counter* slots;
  std::int64_t capacity;  ///< A power of two.

  __device__ void add(Counter pair) const {
    const Counter hash = pair * 0x9e3779b97f4a7c15 >> 24;
    for (int probe = 0; probe < kMostProbes; ++probe) {
      Counter* const slot = slots + ((hash + probe) & (capacity - 1));
      Counter held = *slot;
      if (held == 0) held = atomicCAS(slot, 0, pair);
      if (held == 0 || held == pair) return;
    }
    slots[capacity] = 1;
  }
};

/// A block sums for a few components by itself, or a large one would have a queue of atomics.
template <class Bits>
__global__ void __launch_bounds__(kRowThreads)
    tally(const Forest forest, const Joinable<Bits> voxels, std::uint64_t* values, Number* counts) {
  __shared__ Number numbers[kRowThreads];
  __shared__ Number sums[kRowThreads];
  numbers[threadIdx.x] = sums[threadIdx.x] = 0;
  __syncthreads();

  const OwnWord word(forest);
  word.for_each(word.starts, [&](int x) {
    const int3 voxel{x, word.y, word.z};
    const Number number = forest.number_of(forest.index_of(voxel));
    if (number == 0) return;
    int i = word.i;
    unsigned later = word.starts & ~1U << x % kLanes;
    while (later == 0 && ++i < forest.starts.row_words())
      later = __ldg(forest.starts.row(word.y, word.z) + i);
    const int end = later != 0 ? i * kLanes + __ffs(static_cast<int>(later)) - 1 : forest.size.x;
    const Number holder = atomicCAS(&numbers[number % kRowThreads], 0, number);
    if (holder != number) values[number] = voxels.at(voxel);
    if (holder == 0 || holder == number) {
      atomicAdd(&sums[number % kRowThreads], end - x);
    } else {
      atomicAdd(counts + number, end - x);
    }
  });
  __syncthreads();
  if (numbers[threadIdx.x] != 0) atomicAdd(counts + numbers[threadIdx.x], sums[threadIdx.x]);
}

__global__ void __launch_bounds__(kRowThreads)
    find_contacts(const Forest forest, const Connectivity touching, const ContactSet set) {
  __shared__ Counter recent[kRowThreads];  // Most pairs are among them.
  recent[threadIdx.x] = 0;
  __syncthreads();
  Counter latest = 0;
  const auto add = [&](Number a, Number b) {
    const Counter pair = Counter{min(a, b)} << 32 | max(a, b);
    if (a == b || pair == latest) return;
    latest = pair;
    if (atomicExch(&recent[(a + b) % kRowThreads], pair) != pair) set.add(pair);
  };
  const auto number_at = [&](int3 voxel) { return forest.number_of(forest.index_of(voxel)); };

  const OwnWord word(forest);
  const int3 size = forest.size;
  const bool is_face =
      touching.is_at_face(word.y, size.y, 1) || touching.is_at_face(word.z, size.z, 2);
  word.for_each(word.starts, [&](int x) {
    const Number own = number_at({x, word.y, word.z});
    if (x > 0 && touching.along[0]) add(own, number_at({x - 1, word.y, word.z}));
    if (is_face) add(own, 0);
    if (x > 0 || !touching.is_at_face(x, size.x, 0)) return;
    add(own, 0);
    add(number_at({size.x - 1, word.y, word.z}), 0);
  });
  word.for_each_touch(forest, touching,
                      [&](int3 own, int3 other) { add(number_at(own), number_at(other)); });
}

void add_contacts(const Queue& queue, const Forest& forest, const Connectivity& touching,
                  ComponentTable& table) {
  constexpr std::int64_t kSlotsPerComponent = 8;
  std::int64_t capacity = ContactSet::kMostProbes;
  while (capacity < kSlotsPerComponent * static_cast<std::int64_t>(table.values.size()))
    capacity *= 2;
  for (;; capacity *= 4) {
    const auto slots = allocate_zeros<Counter>(queue, capacity + 1);
    launch_words(queue, find_contacts, forest, touching, ContactSet{slots.get(), capacity});
    const std::vector<Counter> pairs = download(queue, slots.get(), capacity + 1);
    if (pairs.back() != 0) continue;
    for (const Counter pair : pairs) {
      if (pair != 0)
        table.contacts.emplace_back(static_cast<Number>(pair >> 32), static_cast<Number>(pair));
    }
    return;
  }
}

template <class Bits>
void find_components(const Queue& queue, const Components& op, const ConstView& input,
                     const View& output) {
  const bool edits = op.of != Components::Of::Mask;
  if (edits && is_captured(queue)) {
    throw InvalidArgument("to " + op.purpose +
                          ", the host must read a table, which a CUDA graph cannot capture");
  }
  const Box& box = input.box;
  const std::int64_t rows = box.size.y * box.size.z;
  const auto entries = allocate_array<Number>(queue, box.voxels());
  const auto sums = allocate_zeros<Number>(queue, rows + 1);
  Forest forest{entries.get(), to_int3(box.size), detail::BitVolume::of(box.size)};
  const auto starts = allocate_array<detail::BitVolume::Word>(queue, forest.starts.count());
  forest.starts.words = starts.get();
  const Joinable<Bits> voxels{Source<Bits>::of(input, {}), op.of, op.connectivity};
  launch_rows(queue, plant_runs<Bits>, box, forest, voxels);
  launch_words(queue, join_runs<Bits>, forest, voxels);
  launch_words(queue, count_roots, forest, sums.get());
  Launcher(queue, sum_counts, kSummingThreads)(1, sums.get(), rows);
  launch_rows(queue, number_roots, box, forest, sums.get());
  if (!edits)
    return launch_rows(queue, paint<Number>, box, forest, nullptr,
                       target_of<Number>(output, input));

  const std::int64_t count = download(queue, sums.get() + rows, 1)[0] + std::int64_t{1};
  const auto values = allocate_zeros<std::uint64_t>(queue, count);
  const auto counts = allocate_zeros<Number>(queue, count);
  launch_words(queue, tally<Bits>, forest, voxels, values.get(), counts.get());
  ComponentTable table{
      download(queue, values.get(), count), download(queue, counts.get(), count), {}};
  if (op.of == Components::Of::Everything) add_contacts(queue, forest, op.connectivity, table);
  op.edit(table);
  // From pageable memory, so the table is free again when this returns.
  check(cudaMemcpyAsync(values.get(), table.values.data(), count * sizeof(std::uint64_t),
                        cudaMemcpyHostToDevice, queue.stream),
        "copy a table to the GPU");
  launch_rows(queue, paint<Bits>, box, forest, values.get(), target_of<Bits>(output, input));
}

}  // namespace

void filter(const Queue& queue, const Components& op, const ConstView& input, const View& output) {
  detail::visit_bits(input.type,
                     [&](auto bits) { find_components<decltype(bits)>(queue, op, input, output); });
}

std::int64_t scratch_bytes(const Limits& /*limits*/, const Components& /*op*/,
                           const ConstView& input, const View& /*output*/) {
  const Index3 size = input.box.size;
  return (size.product() + detail::BitVolume::of(size).count() + size.y * size.z + 1) *
         std::int64_t{sizeof(Number)};
}

}  // namespace volfilt::gpu
