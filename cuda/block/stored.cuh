#pragma once

#include "block/memory.cuh"
#include "volfilt/detail/convert_voxel.h"

// Volumes whose type a kernel learns only as it runs. All threads take the same turn at each choice
// of a type, and make it once for several voxels, so one kernel serves them all.
namespace volfilt::gpu {

/// The same view with its pitches in bytes.
template <class Void>
BasicView<Void> with_byte_pitches(BasicView<Void> view) {
  for (std::int64_t* pitch : {&view.row_pitch, &view.slice_pitch, &view.frame_pitch})
    *pitch *= size_of(view.type);
  return view;
}

/// Calls `visitor` with a zero of the unsigned type of `width` bytes. One of 8 is its own `Word`.
template <class Word, class Visitor>
__device__ void visit_width(int width, Visitor visitor) {
  if constexpr (sizeof(Word) == 8) {
    visitor(std::uint64_t{});
  } else if (width == 1) {
    visitor(std::uint8_t{});
  } else if (width == 2) {
    visitor(std::uint16_t{});
  } else {
    visitor(std::uint32_t{});
  }
}

/// Its `at` takes x in bytes.
struct StoredSource : Source<char> {
  int width;

  static StoredSource of(const ConstView& input, Boundary boundary) {
    return {Source<char>::of(with_byte_pitches(input), boundary),
            static_cast<int>(size_of(input.type))};
  }

  __device__ const char* voxel(int x, int y, int z) const {
    return at(0, y, z) + std::int64_t{x} * width;
  }
};

struct StoredTarget : Target<char> {
  int width;

  static StoredTarget of(const View& output, const ConstView& input) {
    return {target_of<char>(with_byte_pitches(output), input),
            static_cast<int>(size_of(output.type))};
  }

  __device__ char* voxel(int x, int y, int z) const {
    return at(0, y, z) + std::int64_t{x} * width;
  }
};

/// Streams out the first `count` of `words`, `pitch` bytes apart, in their low `width` bytes.
template <class Word, int Count>
__device__ void store_words(const Word (&words)[Count], int width, int count, char* to,
                            std::int64_t pitch) {
  visit_width<Word>(width, [&](auto zero) {
    using Bits = decltype(zero);
    Bits voxels[Count];
#pragma unroll
    for (int i = 0; i < Count; ++i) voxels[i] = static_cast<Bits>(words[i]);
    stream_column_out(voxels, count, reinterpret_cast<Bits*>(to),
                      static_cast<std::int64_t>(static_cast<std::uint64_t>(pitch) / sizeof(Bits)));
  });
}

/// Between float32 and the bits of a type whose values it holds.
class NarrowType {
 public:
  explicit NarrowType(VoxelType type) : type_(type) {
    if (!is_integer(type)) return;
    const int values = 1 << 8 * size_of(type);
    lowest_ = type == VoxelType::Int8 || type == VoxelType::Int16 ? -values / 2 : 0;
    highest_ = lowest_ + values - 1;
  }

  template <int Count>
  __device__ void widen(const unsigned (&words)[Count], float (&values)[Count]) const {
    if (is_integer(type_)) {
      // Beside 2^23, the last bits of a float32 count whole numbers. That is quicker than to
      // convert.
      const unsigned zero = 0x4b000000 - lowest_;
      each(words, values,
           [&](unsigned word) { return __uint_as_float(word ^ zero) - __uint_as_float(zero); });
    } else if (type_ == VoxelType::Float16) {
      each(words, values, [](std::uint16_t bits) -> float { return detail::Float16{bits}; });
    } else {
      const int shift = type_ == VoxelType::BFloat16 ? 16 : 0;
      each(words, values, [&](unsigned word) { return __uint_as_float(word << shift); });
    }
  }

  /// As `convert_voxel` does.
  template <int Count>
  __device__ void narrow(const float (&values)[Count], unsigned (&words)[Count]) const {
    if (is_integer(type_)) {
      each(values, words,
           [&](float value) { return min(max(__float2int_rn(value), lowest_), highest_); });
    } else if (type_ == VoxelType::Float16) {
      each(values, words, [](float value) { return detail::Float16::of(value).bits; });
    } else if (type_ == VoxelType::BFloat16) {
      each(values, words, [](float value) { return detail::BFloat16::of(value).bits; });
    } else {
      each(values, words, [](float value) { return __float_as_uint(value); });
    }
  }

  __device__ bool saturates(float value) const {
    if (is_integer(type_)) return !(rintf(value) >= lowest_ && rintf(value) <= highest_);
    if (type_ == VoxelType::Float16) return detail::convert_voxel<detail::Float16>(value).saturated;
    return type_ == VoxelType::BFloat16 && detail::convert_voxel<detail::BFloat16>(value).saturated;
  }

 private:
  template <class From, class To, int Count, class Change>
  __device__ static void each(const From (&from)[Count], To (&to)[Count], Change change) {
#pragma unroll
    for (int i = 0; i < Count; ++i) to[i] = change(from[i]);
  }

  VoxelType type_;
  int lowest_ = 0;
  int highest_ = 0;
};

/// A target of float32 or a narrower type.
struct NarrowTarget : StoredTarget {
  NarrowType type;
  unsigned long long* saturated;  ///< Counts them, unless it is null.

  static NarrowTarget of(const View& output, const ConstView& input,
                         unsigned long long* counter = nullptr) {
    return {StoredTarget::of(output, input), NarrowType(output.type), counter};
  }

  /// Stores the first `count` of `values` down a column.
  template <int Count>
  __device__ void store(const float (&values)[Count], int count, char* to) const {
    unsigned words[Count];
    type.narrow(values, words);
    store_words(words, width, count, to, row_pitch);
    if (saturated == nullptr) return;
    int lost = 0;
#pragma unroll
    for (int i = 0; i < Count; ++i) lost += i < count && type.saturates(values[i]);
    if (lost > 0) atomicAdd(saturated, lost);
  }
};

}  // namespace volfilt::gpu
