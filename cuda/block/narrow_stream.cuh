#pragma once

#include "block/slice_stream.cuh"
#include "block/stored.cuh"
#include "volfilt/detail/formulas.h"

// A `SliceStream` for a source of float32 or any narrower type, at any alignment and on any chip.
// A thread holds its share of the next slice in registers, and converts it on its way to the tile.
namespace volfilt::gpu {

struct NarrowSource : StoredSource {
  using Value = float;

  NarrowType type;

  static NarrowSource of(const ConstView& input, Boundary boundary, int2 /*tile*/ = {}) {
    return {StoredSource::of(input, boundary), NarrowType(input.type)};
  }

  /// Offsets within a slice have 31 bits.
  static bool serves(const ConstView& input) {
    const Index3 size = input.box.size;
    return arithmetic_type(input.type, input.type) == VoxelType::Float32 &&
           ((size.y - 1) * input.row_pitch + size.x) * size_of(input.type) <= INT_MAX;
  }
};

/// A voxel and 1 where it is present, and else zeros. Or sums of such.
struct alignas(8) Weighted {
  float value;
  float weight;
};

struct MaskedSource : NarrowSource {
  using Value = Weighted;

  StoredSource mask;
  detail::Presence presence;
};

/// The cells of a tile that one thread loads from a volume, for slice after slice. A cell that
/// should be zero loads the slice's first voxel, so that no load has a test.
template <int Threads, int Count>
class OwnCells {
 public:
  static constexpr int kSharedBytes = Threads * round_up(Count, kVector<int>) * sizeof(int);

  /// `voxel_of(cell)` gives the x and y that a cell reads, of which one is negative for a zero.
  template <class VoxelOf>
  __device__ OwnCells(const StoredSource& source, int first_shared_byte, VoxelOf voxel_of)
      : source_(source), first_shared_byte_(first_shared_byte) {
    const auto pitch = static_cast<unsigned>(source.row_pitch / source.width);
#pragma unroll 1
    for (int i = 0; i < Count; ++i) {
      const int2 voxel = voxel_of(i * Threads + static_cast<int>(threadIdx.x));
      const bool is_zero = (voxel.x | voxel.y) < 0;
      offsets(i / kVector<int>)[i % kVector<int>] = is_zero ? 0 : voxel.x + voxel.y * pitch;
      zeros_ |= unsigned{is_zero} << i;
    }
  }

  /// Starts to load `words`.
  template <class Bits>
  __device__ void request(int slice) {
    const Bits* const from = opaque(reinterpret_cast<const Bits*>(source_.at(0, 0, max(slice, 0))));
    unsigned places[round_up(Count, kVector<int>)];
#pragma unroll
    for (int i = 0; i < Count; i += kVector<int>)
      load_vector(offsets(i / kVector<int>), places + i);
#pragma unroll
    for (int i = 0; i < Count; ++i) words[i] = __ldg(from + places[i]);
  }

  /// Applies the zero rule to the `words` of that slice.
  __device__ void clear_outside(int slice) {
    if (source_.boundary != Boundary::Zero) return;
    const unsigned zeros = slice < 0 ? ~0U : zeros_;
#pragma unroll
    for (int i = 0; i < Count; ++i) words[i] = (zeros >> i & 1) != 0 ? 0 : words[i];
  }

  unsigned words[Count];

 private:
  __device__ unsigned* offsets(int vector) const {
    return reinterpret_cast<unsigned*>(shared_memory<char>() + first_shared_byte_) +
           (vector * Threads + threadIdx.x) * kVector<int>;
  }

  const StoredSource& source_;
  int first_shared_byte_;
  unsigned zeros_ = 0;
};

template <class Input, class Shape>
class NarrowStream : public Shape {
  using T = typename Input::Value;
  static constexpr bool kMasked = std::is_same_v<Input, MaskedSource>;
  static constexpr int kCells = divide_up(Shape::kPitch * Shape::kRows, Shape::kThreads);
  static constexpr int kTileBytes = kCells * Shape::kThreads * sizeof(T);
  static_assert(Shape::kStages == 2 && !Shape::kReleasesEarly);

  using Cells = OwnCells<Shape::kThreads, kCells>;
  struct NoCells {
    static constexpr int kSharedBytes = 0;
  };
  using MaskCells = std::conditional_t<kMasked, Cells, NoCells>;

 public:
  static constexpr int kSharedBytes =
      2 * kTileBytes + Cells::kSharedBytes + MaskCells::kSharedBytes;

  __device__ NarrowStream(const Input& source, const NarrowTarget& target, int3 corner, int first,
                          int slices)
      : source_(source),
        voxels_(source, 2 * kTileBytes, voxel_of(target, corner)),
        mask_(mask_cells(target, corner)),
        next_z_(target.origin.z + corner.z + first),
        end_z_(next_z_ + slices) {
    request_slice();
  }

  __device__ const T* next() {
    stage_ ^= 1;
    T* const tile = reinterpret_cast<T*>(shared_memory<char>() + stage_ * kTileBytes);
    if constexpr (kMasked) {
      mask_.clear_outside(slice_);
    } else {
      voxels_.clear_outside(slice_);
    }
    float values[kCells];
    source_.type.widen(voxels_.words, values);
    if constexpr (kMasked) leave_out_nan(values);
#pragma unroll
    for (int i = 0; i < kCells; ++i) tile[i * Shape::kThreads + threadIdx.x] = cell(i, values[i]);
    if (next_z_ < end_z_) request_slice();
    __syncthreads();
    return tile;
  }

 private:
  __device__ auto voxel_of(const NarrowTarget& target, int3 corner) const {
    return [this, start = Shape::start(target, corner),
            needed = Shape::needed(target, corner)](int cell) {
      const int2 place{cell % Shape::kPitch, cell / Shape::kPitch};
      if (place.x >= needed.x || place.y >= needed.y) return int2{-1, -1};
      return int2{source_.column(start.x + place.x), source_.row(start.y + place.y)};
    };
  }

  __device__ MaskCells mask_cells([[maybe_unused]] const NarrowTarget& target,
                                  [[maybe_unused]] int3 corner) const {
    if constexpr (kMasked) {
      return {source_.mask, 2 * kTileBytes + Cells::kSharedBytes, voxel_of(target, corner)};
    } else {
      return {};
    }
  }

  __device__ void leave_out_nan(const float (&values)[kCells]) {
    if (!source_.presence.ignore_nan) return;
#pragma unroll
    for (int i = 0; i < kCells; ++i) mask_.words[i] = isnan(values[i]) ? 0 : mask_.words[i];
  }

  __device__ T cell([[maybe_unused]] int i, float value) const {
    if constexpr (kMasked) {
      const bool is_present = mask_.words[i] != 0;
      return {is_present ? value : 0, is_present ? 1.0F : 0};
    } else {
      return value;
    }
  }

  __device__ void request_slice() {
    slice_ = source_.slice(next_z_++);
    visit_width<unsigned>(source_.width,
                          [&](auto zero) { voxels_.template request<decltype(zero)>(slice_); });
    if constexpr (kMasked) {
      if (source_.presence.has_mask) return mask_.template request<std::uint8_t>(slice_);
#pragma unroll
      for (unsigned& word : mask_.words) word = 1;
    }
  }

  const Input& source_;
  Cells voxels_;
  MaskCells mask_;
  int next_z_;
  int end_z_;
  int slice_ = 0;  // The one in the registers.
  int stage_ = 0;
};

}  // namespace volfilt::gpu
