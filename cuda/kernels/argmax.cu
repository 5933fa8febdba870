#include "block/column_sampler.cuh"
#include "block/warp.cuh"
#include "kernels/launch.cuh"
#include "kernels/primitives.h"
#include "runtime/arrays.h"

namespace volfilt::gpu {
namespace {

using detail::ResampleArgmax;
using Label = std::uint16_t;
using Word = unsigned;  ///< Of a set of classes.

constexpr int kWordBits = 32;
constexpr int kThreads = 256;

template <class Real>
constexpr int kMinBlocks = sizeof(Real) == sizeof(float) ? 2 : 1;

/// A warp makes this tile of labels, and a thread one x of it.
constexpr int3 kWarpTile{kLanes, 2, 8};

/// A window of the scores. Its voxels are numbered with x innermost, and each `kLanes` in a row
/// share a set of rivals.
template <class Real, class Stored>
struct Scores {
  detail::Sampler<detail::Linear<Real>, Stored> first_class;
  std::int64_t class_pitch;
  int classes;
  std::int64_t voxels;

  __host__ __device__ int words() const { return divide_up(classes, kWordBits); }

  __device__ std::int64_t number_of(int x, int y, int z) const {
    return (std::int64_t{z} * (first_class.last[1] + 1) + y) * (first_class.last[0] + 1) + x;
  }

  __device__ std::array<int, 3> voxel_at(std::int64_t number) const {
    const std::int64_t row = number / (first_class.last[0] + 1);
    return {static_cast<int>(number % (first_class.last[0] + 1)),
            static_cast<int>(row % (first_class.last[1] + 1)),
            static_cast<int>(row / (first_class.last[1] + 1))};
  }

  /// A function that gives any class's score at this voxel.
  __device__ auto at(const std::array<int, 3>& voxel) const {
    const Stored* const first = first_class.data + voxel[0] + voxel[1] * first_class.row_pitch +
                                voxel[2] * first_class.slice_pitch;
    return [first, pitch = class_pitch](int label) -> Real {
      return read_only(first + label * pitch);
    };
  }
};

__device__ std::int64_t own_number() {
  return std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
}

template <class Real, class Stored>
__global__ void __launch_bounds__(kThreads)
    find_winners(const __grid_constant__ Scores<Real, Stored> scores, Label* winners) {
  if (own_number() >= scores.voxels) return;
  const auto score_of = scores.at(scores.voxel_at(own_number()));
  Real best = score_of(0);
  int winner = 0;
#pragma unroll 16
  for (int label = 1; label < scores.classes; ++label) {
    const Real score = score_of(label);
    const bool wins = detail::beats(score, best);
    best = wins ? score : best;
    winner = wins ? label : winner;
  }
  winners[own_number()] = static_cast<Label>(winner);
}

template <class Real, class Stored>
__global__ void __launch_bounds__(kThreads)
    find_rivals(const __grid_constant__ Scores<Real, Stored> scores,
                const Label* __restrict__ winners, Word* rivals) {
  const std::int64_t segment = own_number() / kLanes;
  if (segment * kLanes >= scores.voxels) return;
  const auto voxel = scores.voxel_at(min(own_number(), scores.voxels - 1));
  const auto score_of = scores.at(voxel);
  const detail::Neighbours near(voxel, scores.first_class.last, [&](int x, int y, int z) {
    return winners[scores.number_of(x, y, z)];
  });
  const bool is_contested = !near.agree();
  const Real least = is_contested ? near.least_of_a_rival<Real>(score_of) : 0;
  for (int word = 0; word < scores.words(); ++word) {
    Word set = near.own() / kWordBits == word ? 1U << near.own() % kWordBits : 0;
    if (is_contested) {
      const int count = min(kWordBits, scores.classes - word * kWordBits);
#pragma unroll 16
      for (int bit = 0; bit < count; ++bit)
        set |= score_of(word * kWordBits + bit) < least ? 0 : 1U << bit;
    }
    set = warp_union(set);
    if (threadIdx.x % kLanes == 0) rivals[segment * scores.words() + word] = set;
  }
}

/// One word of the rivals in a box of the scores. The whole warp calls it.
template <class Real, class Stored>
__device__ Word rivals_in(const Scores<Real, Stored>& scores, const Word* rivals, int word,
                          int3 first, int3 last) {
  if (rivals == nullptr) return ~0U >> max((word + 1) * kWordBits - scores.classes, 0);
  const int height = last.y - first.y + 1;
  Word set = 0;
  for (int row = threadIdx.x % kLanes; row < height * (last.z - first.z + 1); row += kLanes) {
    const std::int64_t start = scores.number_of(0, first.y + row % height, first.z + row / height);
    for (std::int64_t i = (start + first.x) / kLanes; i <= (start + last.x) / kLanes; ++i)
      set |= rivals[i * scores.words() + word];
  }
  return warp_union(set);
}

template <class Real, class Stored>
__global__ void __launch_bounds__(kThreads, kMinBlocks<Real>)
    compare_rivals(const __grid_constant__ Scores<Real, Stored> scores,
                   const __grid_constant__ AffineMap map, const Word* __restrict__ rivals,
                   const Target<std::uint8_t> target, const bool is_wide, const Tiling tiling) {
  constexpr int kRows = kWarpTile.y;
  constexpr int kSlices = kWarpTile.z;
  const auto& sampler = scores.first_class;
  int3 first = tiling.corner();
  const int3 last{min(first.x + kLanes, target.size.x) - 1, target.size.y - 1, target.size.z - 1};
  const int thread = static_cast<int>(threadIdx.x);
  __shared__ detail::AxisTaps<detail::Linear<Real>> slices[kSlices];
  if (thread < kSlices)
    slices[thread] = sampler.taps(map, target.origin.z + min(first.z + thread, last.z), 2);
  __syncthreads();

  first.y += thread / kLanes * kRows;
  if (first.y > last.y) return;
  const auto tap = [&](int index, int axis, int step) {
    return sampler.clamped(sampler.taps(map, index, axis).first + step, axis);
  };
  const int3 low{tap(target.origin.x + first.x, 0, 0), tap(target.origin.y + first.y, 1, 0),
                 sampler.clamped(slices[0].first, 2)};
  const int3 high{tap(target.origin.x + last.x, 0, 1),
                  tap(target.origin.y + min(first.y + kRows - 1, last.y), 1, 1),
                  sampler.clamped(slices[kSlices - 1].first + 1, 2)};
  first.x += thread % kLanes;
  ColumnSampler<detail::Linear<Real>, kRows, Stored> column(
      sampler, map, target.origin.x + min(first.x, last.x), target.origin.y + first.y,
      target.origin.y + last.y);

  Real best[kSlices][kRows];
  int labels[kSlices][kRows];
  const auto challenge = [&](int label, bool is_first) {
    column.restart(sampler.data + label * scores.class_pitch);
#pragma unroll
    for (int z = 0; z < kSlices; ++z) {
      column.advance_to(slices[z]);
#pragma unroll
      for (int y = 0; y < kRows; ++y) {
        const Real score = column.value(y, slices[z]);
        const bool wins = is_first || detail::beats(score, best[z][y]);
        best[z][y] = wins ? score : best[z][y];
        labels[z][y] = wins ? label : labels[z][y];
      }
    }
  };

  // A tile with one rival needs no scores, so the first waits until there is a second.
  int count = 0;
  int first_rival = 0;
  for (int word = 0; word < scores.words(); ++word) {
    for (Word set = rivals_in(scores, rivals, word, low, high); set != 0; set &= set - 1, ++count) {
      const int label = word * kWordBits + __ffs(static_cast<int>(set)) - 1;
      if (count == 0) first_rival = label;
#pragma unroll 1
      for (int turn = count == 0 ? 2 : count == 1 ? 0 : 1; turn < 2; ++turn)
        challenge(turn == 0 ? first_rival : label, turn == 0);
    }
  }

#pragma unroll
  for (int z = 0; z < kSlices; ++z) {
#pragma unroll
    for (int y = 0; y < kRows; ++y) {
      if (!target.contains({first.x, first.y + y, first.z + z})) continue;
      const int label = count == 1 ? first_rival : labels[z][y];
      const std::int64_t offset = target.at(first.x, first.y + y, first.z + z) - target.data;
      if (is_wide) {
        reinterpret_cast<Label*>(target.data)[offset] = static_cast<Label>(label);
      } else {
        target.data[offset] = static_cast<std::uint8_t>(label);
      }
    }
  }
}

std::int64_t bytes_of_rivals(const ResampleArgmax& op, std::int64_t voxels) {
  return divide_up<std::int64_t>(voxels, kLanes) * divide_up<std::int64_t>(op.classes, kWordBits) *
         std::int64_t{sizeof(Word)};
}

template <class Real, class Stored>
void label(const Queue& queue, const ResampleArgmax& op, const ConstView& input,
           const View& output) {
  const detail::Sample sample = op.sample();
  const ConstView window = op.first_class(input);
  const Scores<Real, Stored> scores{{{}, sample.sampling, window},
                                    input.slice_pitch,
                                    static_cast<int>(op.classes),
                                    window.box.voxels()};
  std::shared_ptr<Word> rivals;
  if (op.prunes()) {
    const auto winners = allocate_array<Label>(queue, scores.voxels);
    rivals = std::static_pointer_cast<Word>(queue.allocate(bytes_of_rivals(op, scores.voxels)));
    const auto blocks = divide_up<std::int64_t>(scores.voxels, kThreads);
    Launcher(queue, find_winners<Real, Stored>, kThreads)(blocks, scores, winners.get());
    Launcher(queue, find_rivals<Real, Stored>, kThreads)(blocks, scores, winners.get(),
                                                         rivals.get());
  }
  const Tiling tiling(to_int3(output.box.size),
                      {kLanes, kThreads / kLanes * kWarpTile.y, kWarpTile.z});
  Launcher(queue, compare_rivals<Real, Stored>, kThreads)(
      tiling.blocks(), scores, sample.straight, rivals.get(),
      target_of<std::uint8_t>(output, input.moved_to({})), output.type != VoxelType::UInt8, tiling);
}

}  // namespace

void filter(const Queue& queue, const ResampleArgmax& op, const ConstView& input,
            const View& output) {
  if (input.type == VoxelType::Float16)
    return label<float, detail::Float16>(queue, op, input, output);
  if (input.type == VoxelType::BFloat16)
    return label<float, detail::BFloat16>(queue, op, input, output);
  visit_real_type(input.type, [&](auto zero) {
    label<decltype(zero), decltype(zero)>(queue, op, input, output);
  });
}

std::int64_t scratch_bytes(const Limits& /*limits*/, const ResampleArgmax& op,
                           const ConstView& input, const View& /*output*/) {
  const std::int64_t voxels = op.first_class(input).box.voxels();
  return op.prunes() ? voxels * std::int64_t{sizeof(Label)} + bytes_of_rivals(op, voxels) : 0;
}

}  // namespace volfilt::gpu
