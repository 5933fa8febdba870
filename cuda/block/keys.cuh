#pragma once

#include "block/stored.cuh"
#include "volfilt/detail/key_code.h"

// The GPU's keys have 32 or 64 bits, so two kernels serve all types.
namespace volfilt::gpu {

using detail::Order;

template <class Key>
class KeyCoder {
 public:
  using Word = std::make_unsigned_t<Key>;
  static constexpr Key kLowest = std::numeric_limits<Key>::min();
  static constexpr Key kHighest = std::numeric_limits<Key>::max();

  /// It orders as `detail::KeyCode` does, in fewer instructions. The flip is a multiply-add, whose
  /// addend also carries the NaNs at one end of the range round to the other.
  KeyCoder(VoxelType type, Order order)
      : shift_(8 * static_cast<int>(sizeof(Key) - size_of(type))) {
    const detail::KeyCode<Key> code = detail::key_code<Key>(type, order);
    const auto nans = static_cast<Word>(kHighest - code.infinity);
    negative_flip_ = code.negative_flip;
    sign_ = (code.flip & 1) != 0 ? ~Word{0} : 1;
    addend_ = static_cast<Word>(code.flip) + (code.nan == kLowest ? nans : -nans);
  }

  template <class Bits>
  __device__ Key key_of(Bits voxel) const {
    return static_cast<Key>(flip_negative(Word{voxel} << 8 * (sizeof(Key) - sizeof(Bits))) * sign_ +
                            addend_);
  }

  __device__ Word voxel_of(Key key) const {
    return flip_negative((key - addend_) * sign_) >> shift_;
  }

 private:
  __device__ Word flip_negative(Word bits) const {
    return bits ^ (static_cast<Key>(bits) >> (8 * sizeof(Key) - 1) & negative_flip_);
  }

  int shift_;
  Word negative_flip_;
  Word sign_;
  Word addend_;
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
  KeyCoder<Key> code;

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
    typename KeyCoder<Key>::Word words[Count];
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
