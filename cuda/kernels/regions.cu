#include "block/rows.cuh"
#include "kernels/regions.h"
#include "runtime/arrays.h"

// A hash table finds the labels. Each one's values are then gathered side by side, and all later
// passes give a warp a piece of one region.
namespace volfilt::gpu {
namespace {

using detail::Counter;
using detail::FixedSum;
using detail::Footprint;
using detail::Intensities;
using detail::Keys;
using detail::Regions;

constexpr std::int64_t kFirstSlots = 1 << 12;
constexpr int kTableGrowth = 16;
constexpr int kMostProbes = 64;
constexpr Counter kPieceValues = 4096;

struct Slot {
  Counter label;  ///< 0 while it is free.
  Footprint footprint;
};

struct Faults {
  int is_full;
  int has_no_label;
};

struct Table {
  Slot* slots;
  std::int64_t size;  ///< A power of two.

  /// Takes a free slot for a new label. Negative if none is near.
  __device__ std::int64_t find(Counter label) const {
    Counter hash = label * 0x9e3779b97f4a7c15;
    hash = (hash ^ (hash >> 32)) * 0xd6e8feb86659fd93;
    hash ^= hash >> 32;
    for (int probe = 0; probe < kMostProbes; ++probe) {
      const auto index = static_cast<std::int64_t>((hash + probe) & (size - 1));
      // A slot changes only once, so only a 0 can be stale.
      Counter held = slots[index].label;
      if (held == 0) held = atomicCAS(&slots[index].label, Counter{0}, label);
      if (held == 0 || held == label) return index;
    }
    return -1;
  }
};

struct Piece {
  Counter first;
  Counter end;
  std::size_t region;
};

/// The search for a region's extremes and its two middle keys. It starts as all zeros.
struct Search {
  Counter count;
  Counter not_least;
  Counter greatest;
  Counter middle[2];  ///< The bits that are settled.
  Counter below[2];   ///< The keys under each, with the next bit set.
};

/// A volume of any type. All threads take the same branch, and no kernel is compiled ten times.
struct AnyVolume {
  const void* data;
  VoxelType type;
  std::int64_t row_pitch;
  std::int64_t slice_pitch;

  static AnyVolume of(const ConstView& view) {
    return {view.data, view.type, view.row_pitch, view.slice_pitch};
  }

  template <class T>
  __device__ T load(int x, int y, int z) const {
    return static_cast<const T*>(data)[x + y * row_pitch + z * slice_pitch];
  }

  template <class Real>
  __device__ Real value(int x, int y, int z) const {
    return visit_type(type,
                      [&](auto zero) { return static_cast<Real>(load<decltype(zero)>(x, y, z)); });
  }

  __device__ Counter label(int x, int y, int z, Faults* faults) const {
    if (data == nullptr) return 1;
    return visit_type(type, [&](auto zero) -> Counter {
      const auto voxel = load<decltype(zero)>(x, y, z);
      if (detail::names_a_region(voxel)) return static_cast<std::int64_t>(voxel);
      faults->has_no_label = 1;
      return 0;
    });
  }
};

/// The key of NaN, above that of any number.
template <class Real>
constexpr typename Keys<Real>::Key kNoValue = Keys<Real>::kAll;

__device__ void add_across_warp(Counter* total, Counter own) {
  own = warp_merge(own, [](Counter a, Counter b) { return a + b; });
  if (own_lane() == 0) atomicAdd(total, own);
}

__device__ void raise_across_warp(Counter* greatest, Counter own) {
  own = warp_merge(own, [](Counter a, Counter b) { return max(a, b); });
  if (own_lane() == 0) atomicMax(greatest, own);
}

/// The last voxel of each run along x enters the whole run.
__global__ void __launch_bounds__(kRowThreads)
    find_labels(const AnyVolume labels, const int3 size, const Table table, Faults* faults) {
  const int2 row = own_row(size);
  const int y = row.x;
  const int z = row.y;
  if (z >= size.z) return;
  const auto label_at = [&](int x) {
    return x >= 0 && x < size.x ? labels.label(x, y, z, faults) : Counter{0};
  };
  int before = 0;
  for (int first = 0; first < size.x; first += kLanes) {
    const int x = first + own_lane();
    const Counter label = label_at(x);
    const int start =
        latest_mark(__ballot_sync(kWholeWarp, label != label_at(x - 1)), first, before);
    if (label == 0 || label == label_at(x + 1)) continue;
    const std::int64_t index = faults->is_full != 0 ? -1 : table.find(label);
    if (index < 0) {
      faults->is_full = 1;
      continue;
    }
    const Footprint run = Footprint::of_run(start, x, y, z);
    Footprint& all = table.slots[index].footprint;
    atomicAdd(&all.voxels, run.voxels);
    for (int axis = 0; axis < 3; ++axis) {
      atomicAdd(&all.index_sums[axis], run.index_sums[axis]);
      atomicMax(&all.not_first[axis], run.not_first[axis]);
      atomicMax(&all.last[axis], run.last[axis]);
    }
  }
}

/// `cursors` has, for each slot, the place of its next key.
template <class Real>
__global__ void __launch_bounds__(kRowThreads)
    gather(const AnyVolume image, const AnyVolume labels, const int3 size, const Table table,
           Faults* faults, Counter* cursors, typename Keys<Real>::Key* keys) {
  const int2 row = own_row(size);
  const int y = row.x;
  const int z = row.y;
  if (z >= size.z) return;
  for (int first = 0; first < size.x; first += kLanes) {
    const int x = first + own_lane();
    const Counter label = x < size.x ? labels.label(x, y, z, faults) : Counter{0};
    const unsigned peers = __match_any_sync(kWholeWarp, label);
    const int leader = last_lane_of(peers);
    Counter place = 0;
    if (label != 0 && own_lane() == leader)
      place = atomicAdd(&cursors[table.find(label)], static_cast<Counter>(__popc(peers)));
    place = __shfl_sync(kWholeWarp, place, leader) + __popc(peers & lanes_so_far()) - 1;
    if (label == 0) continue;
    const Real value = image.value<Real>(x, y, z);
    keys[place] = isnan(value) ? kNoValue<Real> : Keys<Real>::of(value);
  }
}

template <class Real>
struct Gathered {
  const typename Keys<Real>::Key* keys;
  const Piece* pieces;
  std::int64_t piece_count;

  __device__ bool has_own_piece() const { return own_warp() < piece_count; }
  __device__ std::size_t own_region() const { return pieces[own_warp()].region; }

  /// This lane's share of the keys of this warp's piece.
  template <class Visitor>
  __device__ void for_own_keys(Visitor visit) const {
    const Piece piece = pieces[own_warp()];
    for (Counter i = piece.first + own_lane(); i < piece.end; i += kLanes) {
      if (const auto key = keys[i]; key != kNoValue<Real>) visit(key);
    }
  }
};

template <class Real>
__global__ void __launch_bounds__(kRowThreads)
    find_extremes(const Gathered<Real> gathered, Search* searches) {
  if (!gathered.has_own_piece()) return;
  Search own{};
  gathered.for_own_keys([&](Counter key) {
    ++own.count;
    own.not_least = max(own.not_least, ~key);
    own.greatest = max(own.greatest, key);
  });
  Search& all = searches[gathered.own_region()];
  add_across_warp(&all.count, own.count);
  raise_across_warp(&all.not_least, own.not_least);
  raise_across_warp(&all.greatest, own.greatest);
}

template <class Real>
__global__ void __launch_bounds__(kRowThreads)
    count_below(const Gathered<Real> gathered, Counter bit, Search* searches) {
  if (!gathered.has_own_piece()) return;
  Search& all = searches[gathered.own_region()];
  const Counter limits[2] = {all.middle[0] | bit, all.middle[1] | bit};
  Counter below[2] = {};
  gathered.for_own_keys([&](Counter key) {
    for (int i = 0; i < 2; ++i) below[i] += key < limits[i];
  });
  for (int i = 0; i < 2; ++i) add_across_warp(&all.below[i], below[i]);
}

/// The key of rank r is the greatest number that has at most r keys under it.
__global__ void __launch_bounds__(kRowThreads)
    settle_bit(Counter bit, Search* searches, std::int64_t count) {
  const std::int64_t index = own_warp() * kLanes + own_lane();
  if (index >= count) return;
  Search& search = searches[index];
  for (int i = 0; i < 2; ++i) {
    if (search.below[i] <= (search.count - 1 + i) / 2) search.middle[i] |= bit;
    search.below[i] = 0;
  }
}

template <class Real>
__global__ void __launch_bounds__(kRowThreads)
    sum_offsets(const Gathered<Real> gathered, detail::Region* regions) {
  if (!gathered.has_own_piece()) return;
  Intensities& all = regions[gathered.own_region()].values;
  if (!all.has_sums()) return;
  Intensities own{};
  own.middle[0] = all.middle[0];
  own.scale = all.scale;
  gathered.for_own_keys([&](auto key) { own.add(Keys<Real>::value_of(key)); });
  for (int i = 0; i < FixedSum::kLimbs; ++i) {
    add_across_warp(&all.offsets.limbs[i], own.offsets.limbs[i]);
    add_across_warp(&all.squares.limbs[i], own.squares.limbs[i]);
  }
}

/// The labels of a volume, in a table that has grown to hold them.
struct Census {
  Census(const Queue& queue, const ConstView& labels, const Box& box) {
    for (;; size *= kTableGrowth) {
      slots = allocate_zeros<Slot>(queue, size);
      faults = allocate_zeros<Faults>(queue, 1);
      launch_rows(queue, find_labels, box, AnyVolume::of(labels), to_int3(box.size), table(),
                  faults.get());
      const Faults found = download(queue, faults.get(), 1)[0];
      if (found.has_no_label != 0) detail::refuse_labels();
      if (found.is_full == 0) return;
    }
  }

  Table table() const { return {slots.get(), size}; }

  std::int64_t size = kFirstSlots;
  std::shared_ptr<Slot> slots;
  std::shared_ptr<Faults> faults;
};

template <class Real>
void measure_values(const Queue& queue, const Gathered<Real>& gathered, Regions& regions) {
  using Key = typename Keys<Real>::Key;
  const auto count = static_cast<std::int64_t>(regions.size());
  const auto searches = allocate_zeros<Search>(queue, count);
  launch_warps(queue, find_extremes<Real>, gathered.piece_count, gathered, searches.get());
  for (Counter bit = Keys<Real>::kSign; bit != 0; bit /= 2) {
    launch_warps(queue, count_below<Real>, gathered.piece_count, gathered, bit, searches.get());
    launch_warps(queue, settle_bit, divide_up<std::int64_t>(count, kLanes), bit, searches.get(),
                 count);
  }

  const std::vector<Search> found = download(queue, searches.get(), count);
  const auto value_of = [](Counter key) { return Keys<Real>::value_of(static_cast<Key>(key)); };
  for (std::size_t i = 0; i < regions.size(); ++i) {
    Intensities& values = regions[i].values;
    values.count = found[i].count;
    values.least = value_of(~found[i].not_least);
    values.greatest = value_of(found[i].greatest);
    for (int j = 0; j < 2; ++j) values.middle[j] = value_of(found[i].middle[j]);
    values.choose_scale();
  }

  const auto remote = upload(queue, regions);
  launch_warps(queue, sum_offsets<Real>, gathered.piece_count, gathered, remote.get());
  regions = download(queue, remote.get(), count);
}

}  // namespace

Regions measure_regions(const Queue& queue, const ConstView& image, const ConstView& labels) {
  const Census census(queue, labels, image.box);
  Regions regions;
  std::vector<Counter> starts;
  std::vector<Piece> pieces;
  Counter total = 0;
  for (const Slot& slot : download(queue, census.slots.get(), census.size)) {
    starts.push_back(total);
    if (slot.label == 0) continue;
    total += slot.footprint.voxels;
    for (Counter first = starts.back(); first < total; first += kPieceValues)
      pieces.push_back({first, std::min(first + kPieceValues, total), regions.size()});
    regions.push_back({static_cast<std::int64_t>(slot.label), slot.footprint, {}});
  }
  if (regions.empty()) return regions;

  const auto cursors = upload(queue, starts);
  const auto remote_pieces = upload(queue, pieces);
  visit_real_type(arithmetic_type(image.type, image.type), [&](auto zero) {
    using Real = decltype(zero);
    const auto keys =
        allocate_array<typename Keys<Real>::Key>(queue, static_cast<std::int64_t>(total));
    launch_rows(queue, gather<Real>, image.box, AnyVolume::of(image), AnyVolume::of(labels),
                to_int3(image.box.size), census.table(), census.faults.get(), cursors.get(),
                keys.get());
    measure_values<Real>(
        queue, {keys.get(), remote_pieces.get(), static_cast<std::int64_t>(pieces.size())},
        regions);
  });
  return regions;
}

}  // namespace volfilt::gpu
