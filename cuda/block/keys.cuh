#pragma once

#include "block/stored.cuh"
#include "volfilt/detail/voxel_bits.h"

// Filters that select work on keys: signed integers that rise as the values do. A narrow voxel
// fills the upper bits of one of 32. So two kernels serve all types, and NaN needs no care in them.
namespace volfilt::gpu {

enum class Order { NanLast, NanFirst, ReversedNanFirst };

template <class Key>
class KeyCode {
 public:
  using Word = std::make_unsigned_t<Key>;
  static constexpr Key kLowest = std::numeric_limits<Key>::min();
  static constexpr Key kHighest = std::numeric_limits<Key>::max();

  KeyCode(VoxelType type, Order order)
      : shift_(8 * static_cast<int>(sizeof(Key) - size_of(type))),
        negative_flip_(is_integer(type) ? 0 : kHighest),
        infinity_(is_integer(type) ? kHighest
                                   : static_cast<Key>(detail::bits_of(HUGE_VAL, type) << shift_)),
        nan_(order == Order::NanLast ? kHighest : kLowest) {
    const bool is_unsigned = is_integer(type) && detail::bits_of(-1, type) == 0;
    flip_ = (is_unsigned ? kLowest : 0) ^ (order == Order::ReversedNanFirst ? ~Key{0} : 0);
  }

  template <class Bits>
  __device__ Key key_of(Bits voxel) const {
    const auto bits = static_cast<Key>(Word{voxel} << 8 * (sizeof(Key) - sizeof(Bits)));
    return (bits & kHighest) > infinity_ ? nan_ : flip_negative(bits) ^ flip_;
  }

  __device__ Word voxel_of(Key key) const {
    return static_cast<Word>(flip_negative(key ^ flip_)) >> shift_;
  }

 private:
  __device__ Key flip_negative(Key bits) const {
    return bits ^ (bits >> (8 * sizeof(Key) - 1) & negative_flip_);
  }

  int shift_;
  Key negative_flip_;
  Key infinity_;
  Key nan_;
  Key flip_;
};

/// Calls `visitor` with a zero of the key for `type`.
template <class Visitor>
decltype(auto) visit_key(VoxelType type, Visitor visitor) {
  return size_of(type) == 8 ? visitor(std::int64_t{}) : visitor(std::int32_t{});
}

/// The two volumes of a filter that selects. The faces are clamped.
template <class Key>
struct Keyed {
  StoredSource source;
  StoredTarget target;
  KeyCode<Key> code;

  Keyed(const ConstView& input, const View& output, Order order)
      : source(StoredSource::of(input, Boundary::Clamp)),
        target(StoredTarget::of(output, input)),
        code(input.type, order) {}

  /// The voxel at a position in the target, which may lie beyond its faces.
  __device__ const char* near(int x, int y, int z) const {
    return source.voxel(clamped(target.origin.x + x, source.size.x),
                        clamped(target.origin.y + y, source.size.y),
                        clamped(target.origin.z + z, source.size.z));
  }

  /// Calls `visitor(key_at)`, where that loads a key from a voxel's address.
  template <class Visitor>
  __device__ void with_loader(Visitor visitor) const {
    visit_width<Key>(source.width, [&](auto zero) {
      using Bits = decltype(zero);
      visitor([&](const char* voxel, int later = 0) {
        return code.key_of(__ldg(reinterpret_cast<const Bits*>(voxel) + later));
      });
    });
  }

  /// Stores the first `count` of `keys`, `pitch` bytes apart.
  template <int Count>
  __device__ void store(const Key (&keys)[Count], int count, char* to, std::int64_t pitch) const {
    typename KeyCode<Key>::Word words[Count];
#pragma unroll
    for (int i = 0; i < Count; ++i) words[i] = code.voxel_of(keys[i]);
    store_words(words, target.width, count, to, pitch);
  }

  __device__ void store(Key key, int3 voxel) const {
    const Key one[] = {key};
    store(one, 1, target.voxel(voxel.x, voxel.y, voxel.z), 0);
  }
};

}  // namespace volfilt::gpu
