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

  __device__ void add(Number a, Number b) const {
    if (a == b) return;
    const Counter pair = Counter{min(a, b)} << 32 | max(a, b);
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

template <class Bits>
__global__ void __launch_bounds__(kRowThreads)
    tally(const Joinable<Bits> voxels, const Forest forest, std::uint64_t* values, Number* counts) {
  const auto [y, z] = own_row(forest.size);
  if (z >= forest.size.z) return;
  const Bits* const row = voxels.input.at(0, y, z);
  int before = 0;
  for (int first = 0; first < forest.size.x; first += kLanes) {
    const int x = min(first + own_lane(), forest.size.x - 1);
    const Bits value = voxels.at(row, x);
    const int run = latest_mark(!voxels.continues(row, x - 1, value), first, before);
    if (first + own_lane() != x || !voxels.counts(value) || voxels.continues(row, x + 1, value))
      continue;
    const Number number = forest.number_of(forest.row_start(y, z) + run);
    if (atomicAdd(counts + number, x + 1 - run) == 0) values[number] = value;
  }
}

/// Only where a value changes along x can a new pair of components start to touch.
template <class Bits>
__global__ void __launch_bounds__(kRowThreads)
    find_contacts(const Joinable<Bits> voxels, const Forest forest, const ContactSet set) {
  const auto [y, z] = own_row(forest.size);
  if (z >= forest.size.z) return;
  const Connectivity& touching = voxels.connectivity;
  const int3 size = forest.size;
  const Bits* const row = voxels.input.at(0, y, z);
  const auto own = [&, start = forest.row_start(y, z)](int x) {
    return forest.number_of(start + x);
  };
  const auto starts_run = [&](const Bits* line, int x) {
    return !voxels.continues(line, x - 1, voxels.at(line, x));
  };

  const bool is_face = touching.is_at_face(y, size.y, 1) || touching.is_at_face(z, size.z, 2);
  for (int x = own_lane(); x < size.x; x += kLanes) {
    const bool starts = starts_run(row, x);
    if (starts && x > 0 && touching.along[0]) set.add(own(x), own(x - 1));
    if ((starts && is_face) || touching.is_at_face(x, size.x, 0)) set.add(own(x), 0);
  }
#pragma unroll 1
  for (int i = 0; i < Connectivity::kRows; ++i) {
    const auto [down, back] = Connectivity::row(i);
    const int reach = touching.reach_in(i);
    if (reach < 0 || y + down < 0 || y + down >= size.y || z + back < 0) continue;
    const Bits* const other = voxels.input.at(0, y + down, z + back);
    const Number others = forest.row_start(y + down, z + back);
    for (int x = own_lane(); x < size.x; x += kLanes) {
      if (!starts_run(row, x) && !starts_run(other, x)) continue;
      const auto add = [&](int at, int beside) {
        if (voxels.at(row, at) != voxels.at(other, beside))
          set.add(own(at), forest.number_of(others + beside));
      };
      add(x, x);
      if (reach == 0 || x == 0) continue;
      add(x, x - 1);
      add(x - 1, x);
    }
  }
}

template <class Bits>
void add_contacts(const Queue& queue, const Joinable<Bits>& voxels, const Forest& forest,
                  const Box& box, ComponentTable& table) {
  constexpr std::int64_t kSlotsPerComponent = 8;
  std::int64_t capacity = ContactSet::kMostProbes;
  while (capacity < kSlotsPerComponent * static_cast<std::int64_t>(table.values.size()))
    capacity *= 2;
  for (;; capacity *= 4) {
    const auto slots = allocate_zeros<Counter>(queue, capacity + 1);
    launch_rows(queue, find_contacts<Bits>, box, voxels, forest, ContactSet{slots.get(), capacity});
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
  const auto sums = allocate_array<Number>(queue, rows + 1);
  const Forest forest{entries.get(), to_int3(box.size)};
  const Joinable<Bits> voxels{Source<Bits>::of(input, {}), op.of, op.connectivity};
  launch_rows(queue, plant_runs<Bits>, box, voxels, forest);
  launch_rows(queue, join_runs<Bits>, box, voxels, forest);
  launch_rows(queue, count_roots, box, forest, sums.get());
  Launcher(queue, sum_counts, kSummingThreads)(1, sums.get(), rows);
  launch_rows(queue, number_roots, box, forest, sums.get());
  if (!edits)
    return launch_rows(queue, paint<Number>, box, forest, nullptr,
                       target_of<Number>(output, input));

  const std::int64_t count = download(queue, sums.get() + rows, 1)[0] + std::int64_t{1};
  const auto values = allocate_zeros<std::uint64_t>(queue, count);
  const auto counts = allocate_zeros<Number>(queue, count);
  launch_rows(queue, tally<Bits>, box, voxels, forest, values.get(), counts.get());
  ComponentTable table{
      download(queue, values.get(), count), download(queue, counts.get(), count), {}};
  if (op.of == Components::Of::Everything) add_contacts(queue, voxels, forest, box, table);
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
  return (size.product() + size.y * size.z + 1) * std::int64_t{sizeof(Number)};
}

}  // namespace volfilt::gpu
