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
    tally(const Forest forests, const Joinable<Bits> voxels, std::uint64_t* values, Number* counts,
          std::int64_t table_pitch) {
  values += blockIdx.y * table_pitch;
  counts += blockIdx.y * table_pitch;
  const Forest forest = forests.of_own_frame();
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

/// Visits the numbers of a word's runs that touch the outside.
template <class Visitor>
__device__ void for_each_at_faces(const Forest& forest, const OwnWord& word,
                                  const Connectivity& touching, Visitor visit) {
  const int3 size = forest.size;
  const bool is_face =
      touching.is_at_face(word.y, size.y, 1) || touching.is_at_face(word.z, size.z, 2);
  const auto visit_at = [&](int x) {
    visit(forest.number_of(forest.index_of({x, word.y, word.z})));
  };
  word.for_each(word.starts, [&](int x) {
    const bool starts_row = x == 0 && touching.is_at_face(x, size.x, 0);
    if (is_face || starts_row) visit_at(x);
    if (starts_row) visit_at(size.x - 1);
  });
}

__global__ void __launch_bounds__(kRowThreads)
    mark_faces(const Forest forests, const Connectivity touching, std::uint8_t* marks,
               std::int64_t table_pitch) {
  const Forest forest = forests.of_own_frame();
  for_each_at_faces(forest, OwnWord(forest), touching,
                    [&](Number number) { marks[blockIdx.y * table_pitch + number] = 1; });
}

__global__ void __launch_bounds__(kRowThreads)
    find_contacts(const Forest forests, const Connectivity touching, ContactSet set) {
  set.slots += blockIdx.y * (set.capacity + 1);
  const Forest forest = forests.of_own_frame();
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
  for_each_at_faces(forest, word, touching, [&](Number own) { add(own, 0); });
  word.for_each(word.starts, [&](int x) {
    if (x > 0 && touching.along[0])
      add(number_at({x, word.y, word.z}), number_at({x - 1, word.y, word.z}));
  });
  word.for_each_touch(forest, touching,
                      [&](int3 own, int3 other) { add(number_at(own), number_at(other)); });
}

// `longest` is the most entries in any of the frames' tables.

void add_faces(const Queue& queue, const Forest& forest, const Connectivity& touching,
               std::int64_t longest, std::vector<ComponentTable>& tables) {
  const auto remote = allocate_zeros<std::uint8_t>(queue, queue.frames() * longest);
  launch_words(queue, mark_faces, forest, touching, remote.get(), longest);
  const std::vector<std::uint8_t> marks = download(queue, remote.get(), queue.frames() * longest);
  for (std::int64_t frame = 0; frame < queue.frames(); ++frame) {
    for (Number number = 1; number < tables[frame].values.size(); ++number) {
      if (marks[frame * longest + number] != 0) tables[frame].contacts.emplace_back(0, number);
    }
  }
}

void add_contacts(const Queue& queue, const Forest& forest, const Connectivity& touching,
                  std::int64_t longest, std::vector<ComponentTable>& tables) {
  constexpr std::int64_t kSlotsPerComponent = 8;
  constexpr int kGrowth = 4;
  std::int64_t capacity = ContactSet::kMostProbes;
  while (capacity < kSlotsPerComponent * longest) capacity *= 2;
  for (bool has_room = false; !has_room; capacity *= kGrowth) {
    const std::int64_t count = queue.frames() * (capacity + 1);
    const auto slots = allocate_zeros<Counter>(queue, count);
    launch_words(queue, find_contacts, forest, touching, ContactSet{slots.get(), capacity});
    const std::vector<Counter> pairs = download(queue, slots.get(), count);
    has_room = true;
    auto pair = pairs.begin();
    for (ComponentTable& table : tables) {
      table.contacts.clear();
      for (const auto end = pair + capacity; pair != end; ++pair) {
        if (*pair != 0)
          table.contacts.emplace_back(static_cast<Number>(*pair >> 32), static_cast<Number>(*pair));
      }
      has_room &= *pair++ == 0;
    }
  }
}

/// Lets the host edit each frame's table, and paints what it leaves.
template <class Bits>
void edit_components(const Queue& queue, const Components& op, const Forest& forest,
                     const Joinable<Bits>& voxels, const std::vector<Number>& totals,
                     const View& output) {
  const std::int64_t pitch = *std::max_element(totals.begin(), totals.end()) + std::int64_t{1};
  const std::int64_t count = queue.frames() * pitch;
  const auto values = allocate_zeros<std::uint64_t>(queue, count);
  const auto sizes = allocate_zeros<Number>(queue, count);
  launch_words(queue, tally<Bits>, forest, voxels, values.get(), sizes.get(), pitch);
  std::vector<std::uint64_t> all_values = download(queue, values.get(), count);
  const std::vector<Number> all_sizes = download(queue, sizes.get(), count);

  std::vector<ComponentTable> tables;
  for (std::int64_t frame = 0; frame < queue.frames(); ++frame) {
    const auto part_of = [&](const auto& all) {
      return std::decay_t<decltype(all)>(all.begin() + frame * pitch,
                                         all.begin() + frame * pitch + totals[frame] + 1);
    };
    tables.push_back({part_of(all_values), part_of(all_sizes), {}});
  }
  if (op.of == Components::Of::Everything) {
    const bool are_masks = std::all_of(tables.begin(), tables.end(), [](const auto& table) {
      return table.only_label().has_value();
    });
    (are_masks ? add_faces : add_contacts)(queue, forest, op.connectivity, pitch, tables);
  }
  for (std::int64_t frame = 0; frame < queue.frames(); ++frame) {
    op.edit(tables[frame]);
    std::copy(tables[frame].values.begin(), tables[frame].values.end(),
              all_values.begin() + frame * pitch);
  }
  launch_rows(queue, paint<Bits>, output.box, forest, upload(queue, all_values).get(), pitch,
              target_of<Bits>(output, output));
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
  const std::int64_t frames = queue.frames();
  const auto entries = allocate_array<Number>(queue, frames * box.voxels());
  const auto sums = allocate_zeros<Number>(queue, frames * (rows + 1));
  const auto totals = allocate_array<Number>(queue, frames);
  Forest forest{entries.get(), to_int3(box.size), detail::BitVolume::of(box.size)};
  const auto starts =
      allocate_array<detail::BitVolume::Word>(queue, frames * forest.starts.count());
  forest.starts.words = starts.get();
  const Joinable<Bits> voxels{Source<Bits>::of(input, {}), op.of, op.connectivity};
  launch_rows(queue, plant_runs<Bits>, box, forest, voxels);
  launch_words(queue, join_runs<Bits>, forest, voxels);
  launch_words(queue, count_roots, forest, sums.get());
  Launcher(queue, sum_counts, kSummingThreads)(1, forest, sums.get(), totals.get());
  launch_rows(queue, number_roots, box, forest, sums.get());
  if (edits)
    return edit_components(queue, op, forest, voxels, download(queue, totals.get(), frames),
                           output);
  launch_rows(queue, paint<Number>, box, forest, nullptr, 0, target_of<Number>(output, input));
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
