#pragma once

#include "block/keys.cuh"
#include "block/merge_sort.cuh"
#include "block/warp.cuh"
#include "kernels/launch.cuh"
#include "kernels/weights.h"
#include "volfilt/detail/rank.h"

// Any rank in a window of any size. A block sorts all that a tile of outputs reads, once. For each
// x of the tile it then marks, with a bit, the sorted voxels that lie within the window of that x,
// and so for each y and z. The three sets that an output has meet in its box, and it counts along
// them, 32 voxels in an instruction, until it reaches its rank.
namespace volfilt::gpu::rank_tiles {

constexpr int kThreads = 512;
constexpr int kBlocksPerMultiprocessor = 2;
constexpr int kPlaceBits = 10;      ///< For each axis.
constexpr int kGroup = 4 * kLanes;  ///< The voxels whose marks are one vector.
constexpr int kMostSide = (1 << kPlaceBits) - 1;
static_assert(2 * kMaxWindowRadius + 1 <= kMostSide);

template <class Key>
struct alignas(2 * sizeof(Key)) Item {
  Key key;
  Key place;  ///< As wide as the key, so that an item has no bytes that nothing sets.

  __device__ int along(int axis) const {
    return static_cast<int>(place) >> axis * kPlaceBits & ((1 << kPlaceBits) - 1);
  }
};

template <class Key>
using Sort = MergeSort<Item<Key>, kThreads>;

struct Layout {
  int3 tile;
  int3 first;  ///< From an output to the corner of its window.
  int3 apron;  ///< One less than the window's size.

  constexpr int3 sides() const { return {tile.x + apron.x, tile.y + apron.y, tile.z + apron.z}; }
  constexpr int words_in_row() const { return apron.x / kLanes + 1; }
  constexpr int items() const { return sides().x * sides().y * sides().z; }
  constexpr int outputs() const { return tile.x * tile.y * tile.z; }
  constexpr int sets() const { return tile.x + tile.y + tile.z; }
  constexpr int groups() const { return divide_up(items(), kGroup); }

  /// A block's scratch: room for the items twice, and then the marks.
  constexpr std::int64_t item_bytes(std::int64_t size) const {
    return std::int64_t{groups()} * kGroup * size;
  }
  constexpr std::int64_t bytes(std::int64_t size) const {
    return 2 * item_bytes(size) + std::int64_t{groups()} * sets() * sizeof(uint4);
  }
};

/// The block calls `visit(i, position)` for `count` positions in a box, from its `first`-th on.
template <class Visitor>
__device__ void for_each_position(int3 size, int first, int count, Visitor visit) {
  Stride<kThreads> own(size, first);
  for (int i = static_cast<int>(threadIdx.x); i < count; i += kThreads, own.advance())
    visit(i, own.at);
}

/// All of a word's bits below the `end`-th, for any `end`.
__device__ inline unsigned bits_below(int end) {
  return __funnelshift_lc(~0U, 0, max(end, 0));
}

template <class Key>
__device__ void mark_sets(const Layout& layout, const Item<Key>* items, uint4* marks) {
  for (int first = static_cast<int>(threadIdx.x) - own_lane(); first < layout.groups() * kGroup;
       first += kThreads) {
    const bool exists = first + own_lane() < layout.items();
    const Item<Key> item = exists ? items[first + own_lane()] : Item<Key>{};
    unsigned* word =
        &marks[std::int64_t{first / kGroup} * layout.sets()].x + first % kGroup / kLanes;
    const auto mark_axis = [&](int axis, int outputs, int apron) {
      const int place = exists ? item.along(axis) : -1;
      for (int done = 0; done < outputs; done += kLanes) {
        const int count = min(outputs - done, kLanes);
        const int last = place - done;  // Of these outputs, the last whose window holds the item.
        const unsigned own = transposed_bits(bits_below(last + 1) & ~bits_below(last - apron));
        if (own_lane() < count) word[4 * own_lane()] = own;
        word += 4 * count;
      }
    };
    mark_axis(0, layout.tile.x, layout.apron.x);
    mark_axis(1, layout.tile.y, layout.apron.y);
    mark_axis(2, layout.tile.z, layout.apron.z);
  }
}

/// Clears the marks of the items that lie in an output's box, but not under its shape.
template <class Key>
__device__ unsigned under_shape(unsigned marks, const Item<Key>* items, int3 output,
                                const Layout& layout, const unsigned* shape) {
  for (unsigned left = marks; left != 0; left &= left - 1) {
    const int bit = __ffs(static_cast<int>(left)) - 1;
    const Item<Key> item = items[bit];
    const int row = (item.along(2) - output.z) * (layout.apron.y + 1) + item.along(1) - output.y;
    const unsigned x = item.along(0) - output.x;
    if ((__ldg(shape + row * layout.words_in_row() + x / kLanes) >> x % kLanes & 1) == 0)
      marks &= ~(1U << bit);
  }
  return marks;
}

/// `keep(marks, first)` gives those of a word's marks that count, where its items start at `first`.
template <class Keep>
__device__ int place_of_rank(const Layout& layout, const uint4* marks, int3 output, int rank,
                             Keep keep) {
  const uint4* const xs = opaque(marks + output.x);
  const uint4* const ys = opaque(marks + layout.tile.x + output.y);
  const uint4* const zs = opaque(marks + layout.tile.x + layout.tile.y + output.z);
  unsigned words[4];
  int first = -kGroup;
  for (unsigned group = 0; rank >= 0; group += layout.sets()) {
    const uint4 x = __ldca(xs + group);
    const uint4 y = __ldca(ys + group);
    const uint4 z = __ldca(zs + group);
    first += kGroup;
    words[0] = keep(x.x & y.x & z.x, first);
    words[1] = keep(x.y & y.y & z.y, first + kLanes);
    words[2] = keep(x.z & y.z & z.z, first + 2 * kLanes);
    words[3] = keep(x.w & y.w & z.w, first + 3 * kLanes);
    rank -= __popc(words[0]) + __popc(words[1]) + __popc(words[2]) + __popc(words[3]);
  }

  // It has passed its voxel, and goes back.
  int found = 3;
  unsigned word = words[3];
#pragma unroll
  for (int i = 2; i >= 0; --i) {
    if (rank + __popc(word) >= 0) break;
    rank += __popc(word);
    found = i;
    word = words[i];
  }
  for (rank += __popc(word); rank > 0; --rank) word &= word - 1;
  return first + found * kLanes + __ffs(static_cast<int>(word)) - 1;
}

/// `shape` has a bit for each voxel of the window, or is null for a box.
template <class Key>
__device__ Key select(const Layout& layout, const Item<Key>* items, const uint4* marks, int3 output,
                      int rank, const unsigned* shape) {
  const auto all = [](unsigned word, int /*first*/) { return word; };
  const auto some = [&](unsigned word, int first) {
    return under_shape(word, items + first, output, layout, shape);
  };
  return items[shape == nullptr ? place_of_rank(layout, marks, output, rank, all)
                                : place_of_rank(layout, marks, output, rank, some)]
      .key;
}

template <class Key>
__global__ void __launch_bounds__(kThreads, kBlocksPerMultiprocessor)
    rank_in_tiles(const __grid_constant__ Keyed<Key> volumes, const __grid_constant__ Layout layout,
                  const Tiling tiling, const int rank, const unsigned* shape, char* scratch) {
  scratch += (std::int64_t{blockIdx.y} * gridDim.x + blockIdx.x) * layout.bytes(sizeof(Item<Key>));
  auto* const room = reinterpret_cast<Item<Key>*>(scratch);
  auto* const spare = room + std::int64_t{layout.groups()} * kGroup;
  auto* const marks = reinterpret_cast<uint4*>(scratch + 2 * layout.item_bytes(sizeof(Item<Key>)));

  for (std::int64_t index = blockIdx.x; index < tiling.blocks(); index += gridDim.x) {
    const int3 corner = tiling.corner(static_cast<int>(index));
    const auto load = [&](int first, int count, Item<Key>* to) {
      volumes.with_loader([&](auto key_at) {
        for_each_position(layout.sides(), first, count, [&](int i, int3 at) {
          to[i] = {key_at(volumes.near(corner.x + at.x + layout.first.x,
                                       corner.y + at.y + layout.first.y,
                                       corner.z + at.z + layout.first.z)),
                   at.x | at.y << kPlaceBits | at.z << 2 * kPlaceBits};
        });
      });
    };
    const Item<Key>* const items = Sort<Key>::run(layout.items(), load, room, spare);
    mark_sets(layout, items, marks);
    __syncthreads();
    for_each_position(layout.tile, 0, layout.outputs(), [&](int /*i*/, int3 output) {
      const int3 voxel{corner.x + output.x, corner.y + output.y, corner.z + output.z};
      if (volumes.target.contains(voxel))
        volumes.store(select(layout, items, marks, output, rank, shape), voxel);
    });
    __syncthreads();
  }
}

/// The tile and the number of blocks. Neither changes a result.
class Plan {
 public:
  Plan(const Limits& limits, const detail::Rank& op, const View& output)
      : layout(of_one_output(op.bounds())),
        size_(to_int3(output.box.size)),
        item_size_(size_of(output.type) == 8 ? sizeof(Item<std::int64_t>)
                                             : sizeof(Item<std::int32_t>)),
        chunk_(size_of(output.type) == 8 ? Sort<std::int64_t>::kChunk : Sort<std::int32_t>::kChunk),
        is_box_(op.fills_bounds()),
        slots_(divide_up<std::int64_t>(kBlocksPerMultiprocessor * limits.multiprocessors,
                                       output.frames)) {
    for (Layout each = layout; grow(each);) {
      if (time_of(each) < time_of(layout)) layout = each;
    }
  }

  std::int64_t blocks() const { return blocks_of(layout); }
  std::int64_t scratch_bytes() const { return blocks() * layout.bytes(item_size_); }

  Layout layout;

 private:
  static constexpr std::int64_t kUsualScratch = 256 << 20;

  static Layout of_one_output(const Box& window) {
    return {{1, 1, 1}, to_int3(window.begin), to_int3(window.size - Index3{1, 1, 1})};
  }

  std::int64_t blocks_of(const Layout& each) const {
    return std::min({slots_, Tiling(size_, each.tile).blocks(),
                     std::max<std::int64_t>(kUsualScratch / each.bytes(item_size_), 1)});
  }

  /// By a step along the axis on which the apron weighs most. False if it can grow no more.
  bool grow(Layout& each) const {
    constexpr int kMostOutputs = 1 << 14;
    const auto apron_share = [&](int int3::*axis) {
      const bool is_full = each.tile.*axis >= size_.*axis || each.sides().*axis >= kMostSide;
      return is_full ? 0 : (each.apron.*axis + 0.1) / each.tile.*axis;
    };
    const auto axis = std::max({&int3::x, &int3::y, &int3::z},
                               [&](auto a, auto b) { return apron_share(a) < apron_share(b); });
    if (apron_share(axis) == 0 || each.outputs() >= kMostOutputs) return false;
    // Stores are quickest in whole sectors.
    const int step = std::max(axis == &int3::x ? 4 : 2, each.tile.*axis / 8 * 2);
    each.tile.*axis =
        std::min({(each.tile.*axis / step + 1) * step, size_.*axis, kMostSide - each.apron.*axis});
    return true;
  }

  /// The unit is the time that a block takes to load, sort and mark an item of its first chunk.
  double time_of(const Layout& each) const {
    constexpr double kStart = 7000;
    constexpr double kCountingGroup = 130;
    constexpr double kTestingGroup = 350;
    constexpr double kTestingVoxel = 55;
    const double merges = std::ceil(std::log2(divide_up(each.items(), chunk_)));
    const double window = Layout{{1, 1, 1}, {}, each.apron}.items();
    const double selecting = kCountingGroup * each.groups() +
                             (is_box_ ? 0 : kTestingGroup * each.groups() + kTestingVoxel * window);
    const double rounds = std::max(each.outputs() / double{kThreads}, 1.0);
    return static_cast<double>(divide_up(Tiling(size_, each.tile).blocks(), blocks_of(each))) *
           (kStart + each.items() * (1 + merges) + rounds * selecting);
  }

  int3 size_;
  std::int64_t item_size_;
  int chunk_;
  bool is_box_;
  std::int64_t slots_;
};

inline std::vector<unsigned> bits_of_shape(const detail::Rank& op, const Layout& layout) {
  const Box window = op.bounds();
  std::vector<unsigned> words(window.size.z * window.size.y * layout.words_in_row());
  for (const Index3 offset : op.offsets()) {
    const Index3 at = offset - window.begin;
    const std::int64_t row = at.z * window.size.y + at.y;
    words[row * layout.words_in_row() + at.x / kLanes] |= 1U << at.x % kLanes;
  }
  return words;
}

template <class Key>
void launch(const Queue& queue, const detail::Rank& op, const ConstView& input,
            const View& output) {
  const Plan plan(queue.limits, op, output);
  std::shared_ptr<const unsigned> shape;
  if (!op.fills_bounds()) shape = send_weights(queue, bits_of_shape(op, plan.layout));
  const auto scratch = queue.allocate(queue.frames() * plan.scratch_bytes());
  Launcher(queue, rank_in_tiles<Key>, kThreads, Sort<Key>::kSharedBytes)(
      plan.blocks(), {input, output, Order::NanLast}, plan.layout,
      Tiling(to_int3(output.box.size), plan.layout.tile), static_cast<int>(op.rank), shape.get(),
      static_cast<char*>(scratch.get()));
}

}  // namespace volfilt::gpu::rank_tiles
