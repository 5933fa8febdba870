#include "block/memory.cuh"
#include "block/rows.cuh"
#include "kernels/primitives.h"
#include "kernels/weights.h"
#include "runtime/arrays.h"
#include "volfilt/detail/bit_volume.h"
#include "volfilt/detail/voxel_bits.h"

namespace volfilt::gpu {
namespace {

using detail::BitMorphology;
using detail::BitVolume;
using Values = BitMorphology::Values;
using Word = BitVolume::Word;

constexpr int kBits = BitVolume::kBits;
constexpr int kVectorBytes = sizeof(uint4);

/// Whether a lane can move 16 voxels at once.
template <class Bits>
bool has_whole_vectors(const ConstView& view) {
  return sizeof(Bits) == 1 && view.box.size.x % kBits == 0 &&
         rows_are_aligned(static_cast<const Bits*>(view.data), view.row_pitch, view.slice_pitch);
}

/// The input's first voxel goes to `origin`. Rows of `bits` that it lacks are left alone.
template <class Bits>
__global__ void __launch_bounds__(kRowThreads)
    pack(const Source<Bits> input, const bool in_vectors, const int3 origin, const bool inverts,
         const BitVolume bits, Values* values) {
  using Seen = std::conditional_t<sizeof(Bits) == 8, unsigned long long, unsigned>;
  Seen in_any = 0;
  Seen missing = 0;
  for_each_own_row(input.size, [&](int y, int z) {
    const Bits* const voxels = input.at(0, y, z);
    Word* const words = bits.row(origin.y + y, origin.z + z);
    for (int i = own_lane(); in_vectors && i < input.size.x / kVectorBytes; i += kLanes) {
      const uint4 vector = __ldg(reinterpret_cast<const uint4*>(voxels) + i);
      unsigned half = 0;
#pragma unroll
      for (const unsigned four : {vector.w, vector.z, vector.y, vector.x}) {
        const unsigned are_set = __vcmpne4(four, 0);
        in_any |= four;
        missing |= ~four & are_set;
        half = half << 4 | (are_set & 0x08040201) * 0x01010101 >> 24;
      }
      reinterpret_cast<std::uint16_t*>(words)[i] =
          static_cast<std::uint16_t>(inverts ? ~half : half);
    }
#pragma unroll 4
    for (int i = 0; i < (in_vectors ? 0 : bits.row_words()); ++i) {
      const int x = i * kBits + own_lane() - origin.x;
      const Bits voxel = x >= 0 && x < input.size.x ? __ldg(voxels + x) : 0;
      in_any |= voxel;
      missing |= voxel != 0 ? static_cast<Bits>(~voxel) : 0;
      const Word word = __ballot_sync(kWholeWarp, voxel != 0);
      if (own_lane() == 0) words[i] = bits.stored(word, i, inverts);
    }
  });
  const auto report = [](Seen seen, unsigned long long* total) {
    if constexpr (sizeof(Bits) == 1) seen = (seen | seen >> 8 | seen >> 16 | seen >> 24) & 0xff;
    seen = warp_union(seen);
    if (own_lane() == 0 && (seen & ~*total) != 0) atomicOr(total, seen);
  };
  report(in_any, &values->in_any);
  report(missing, &values->missing_in_some);
}

/// A few offsets travel as arguments, and more through memory.
struct Offsets {
  std::array<BitMorphology::Offset, 32> few;
  const BitMorphology::Offset* many;
  int count;
};

/// A thread makes one word of a few slices, so that their loads are in flight together.
constexpr int kSlices = 8;

__global__ void __launch_bounds__(kRowThreads)
    dilate(const BitVolume from, const __grid_constant__ Offsets offsets, const bool inverts,
           const BitVolume to, const Tiling tiling) {
  const int3 corner = tiling.corner();
  const int i = corner.x + static_cast<int>(threadIdx.x) % tiling.tile.x;
  const int y = corner.y + static_cast<int>(threadIdx.x) / tiling.tile.x;
  if (i >= to.row_words() || y >= to.size[1]) return;
  const int pitch = to.row_words();
  const std::int64_t slice = std::int64_t{pitch} * to.size[1];
  const std::int64_t own = corner.z * slice + std::int64_t{y} * pitch + i;
  const auto is_within = [](int index, int size) {
    return static_cast<unsigned>(index) < static_cast<unsigned>(size);
  };
  Word words[kSlices] = {};
#pragma unroll 3
  for (int n = 0; n < offsets.count; ++n) {
    const auto [dx, dy, dz] = offsets.many != nullptr ? offsets.many[n] : offsets.few[n];
    const int whole = dx >> 5;
    const int shift = dx & (kBits - 1);
    const bool has_low = is_within(y + dy, to.size[1]) && is_within(i + whole, pitch);
    const bool has_high =
        is_within(y + dy, to.size[1]) && is_within(i + whole + 1, pitch) && shift != 0;
    const Word* low = from.words + (own + dz * slice + std::int64_t{dy} * pitch + whole);
#pragma unroll
    for (int k = 0; k < kSlices; ++k, low += slice) {
      const bool has_slice = is_within(corner.z + k + dz, to.size[2]);
      words[k] |= __funnelshift_r(has_slice && has_low ? __ldg(low) : 0,
                                  has_slice && has_high ? __ldg(low + 1) : 0, shift);
    }
  }
#pragma unroll
  for (int k = 0; k < kSlices; ++k) {
    if (corner.z + k < to.size[2]) to.words[own + k * slice] = to.stored(words[k], i, inverts);
  }
}

template <class Bits>
__global__ void __launch_bounds__(kRowThreads)
    unpack(const BitVolume bits, const Values* __restrict__ values, const bool in_vectors,
           const Target<Bits> output) {
  const auto [y, z] = own_row(output.size);
  if (z >= output.size.z) return;
  const auto value = static_cast<Bits>(values->in_any);
  const Word* const words = bits.row(output.origin.y + y, output.origin.z + z);
  for (int i = own_lane(); in_vectors && i < output.size.x / kVectorBytes; i += kLanes) {
    const Word half = bits.from(words, output.origin.x + i * kVectorBytes);
    const auto four = [&](int n) {
      return ((half >> 4 * n & 0xf) * 0x00204081 & 0x01010101) * static_cast<unsigned>(value);
    };
    __stcs(reinterpret_cast<uint4*>(output.at(0, y, z)) + i,
           uint4{four(0), four(1), four(2), four(3)});
  }
  for (int x = own_lane(); !in_vectors && x < output.size.x; x += kLanes) {
    const int at = output.origin.x + x;
    *output.at(x, y, z) = (__ldg(words + at / kBits) >> at % kBits & 1) != 0 ? value : 0;
  }
}

void run_pass(const Queue& queue, const BitMorphology::Pass& pass, const BitVolume& from,
              const BitVolume& to) {
  Offsets offsets{{}, nullptr, static_cast<int>(pass.offsets.size())};
  std::shared_ptr<const BitMorphology::Offset> many;
  if (pass.offsets.size() > offsets.few.size()) {
    many = send_weights(queue, pass.offsets);
    offsets.many = many.get();
  } else {
    std::copy(pass.offsets.begin(), pass.offsets.end(), offsets.few.begin());
  }
  int across = 1;
  while (across < std::min(to.row_words(), kLanes)) across *= 2;
  const Tiling tiling({to.row_words(), to.size[1], to.size[2]},
                      {across, kRowThreads / across, kSlices});
  Launcher(queue, dilate, kRowThreads)(tiling.blocks(), from, offsets, pass.inverts, to, tiling);
}

template <class Bits>
void run(const Queue& queue, const BitMorphology& op, const ConstView& input, const View& output) {
  BitVolume from = BitVolume::of(op.domain.size);
  BitVolume to = from;
  const auto words = allocate_array<Word>(queue, 2 * from.count());
  const auto values = allocate_zeros<Values>(queue, 1);
  from.words = words.get();
  to.words = words.get() + from.count();
  if (op.domain != input.box) queue.clear(from.words, from.count() * sizeof(Word));

  share_rows(queue, pack<Bits>, input.box, Source<Bits>::of(input, {}),
             op.domain == input.box && has_whole_vectors<Bits>(input),
             to_int3(input.box.begin - op.domain.begin), op.inverts, from, values.get());
  // The host waits here, so that its next work overlaps the passes.
  if (op.found != nullptr) {
    const Values seen = download(queue, values.get(), 1)[0];
    const Values in_earlier_frames = op.found->value_or(Values{});
    *op.found = Values{seen.in_any | in_earlier_frames.in_any,
                       seen.missing_in_some | in_earlier_frames.missing_in_some};
    if (!(*op.found)->are_two()) return;
  }
  for (const BitMorphology::Pass& pass : op.passes) {
    run_pass(queue, pass, from, to);
    std::swap(from, to);
  }
  if (!op.passes.empty()) {
    launch_rows(queue, unpack<Bits>, output.box, from, values.get(),
                has_whole_vectors<Bits>(output),
                target_of<Bits>(output, input.moved_to(op.domain.begin)));
  }
}

}  // namespace

void filter(const Queue& queue, const BitMorphology& op, const ConstView& input,
            const View& output) {
  if (op.found != nullptr && is_captured(queue)) {
    *op.found = Values{1, 1};
    return;
  }
  detail::visit_bits(input.type, [&](auto bits) { run<decltype(bits)>(queue, op, input, output); });
}

std::int64_t scratch_bytes(const Limits& /*limits*/, const BitMorphology& op,
                           const ConstView& /*input*/, const View& /*output*/) {
  return 2 * BitVolume::of(op.domain.size).count() * std::int64_t{sizeof(Word)};
}

}  // namespace volfilt::gpu
