#include "block/memory.cuh"
#include "block/rows.cuh"
#include "kernels/primitives.h"
#include "runtime/arrays.h"
#include "volfilt/detail/voxel_bits.h"

namespace volfilt::gpu {
namespace {

using detail::Distances;
using Gives = Distances::Gives;

constexpr int kMinSearchingBlocks = 4;

/// The voxels of a line for which a thread searches at once.
constexpr int kGroup = 8;

/// The candidates that it takes at once. Places along a line are those of their first.
constexpr int kRun = 4;
using Run = std::array<float, kRun>;

/// Up to this reach, trying every candidate is quicker than narrowing the search.
constexpr int kShortReach = 16;

/// Squares are ordered as their bits are, and Hopper has a minimum of three integers.
__device__ float least_of(const Run& run) {
  const int three =
      __vimin3_s32(__float_as_int(run[0]), __float_as_int(run[1]), __float_as_int(run[2]));
  return __int_as_float(min(three, __float_as_int(run[3])));
}

template <class T>
Target<T> whole(const View& view) {
  return target_of<T>(view, view);
}

/// The voxels of a row whose marks a warp holds at once, with a word of them in each lane.
constexpr int kSpan = kLanes * kLanes;

/// Along x. What it gives is a constant, which halves its work.
template <class Bits, Gives Which>
__global__ void __launch_bounds__(kRowThreads)
    sweep_rows(Distances op, const Source<Bits> input, const Target<float> squares,
               const Target<Bits> nearest) {
  op.gives = Which;
  const int2 own = own_row(input.size);
  if (own.y >= input.size.z) return;
  const int width = input.size.x;
  const int lane = own_lane();
  const Bits* const row = input.at(0, own.x, own.y);
  float* const results = squares.at(0, own.x, own.y);
  const auto words_from = [&](int first) { return min(divide_up(width - first, kLanes), kLanes); };
  const auto marks_from = [&](int first, int direction) {
    unsigned own_word = 0;
#pragma unroll 8
    for (int i = 0; i < words_from(first); ++i) {
      const int place = first + i * kLanes + lane;
      const int x = min(place, width - 1);
      const Bits previous = Which == Gives::Shrunk ? __ldg(row + clamped(x - direction, width)) : 0;
      const unsigned word =
          __ballot_sync(kWholeWarp, op.is_mark(__ldg(row + x), previous) && place < width);
      own_word = i == lane ? word : own_word;
    }
    return own_word;
  };
  // The first mark in the words of some lanes, or else `otherwise`.
  const auto first_mark = [&](unsigned word, int first, unsigned lanes, int otherwise) {
    const unsigned marked = __ballot_sync(kWholeWarp, word != 0) & lanes;
    const int place =
        __shfl_sync(kWholeWarp, first + lane * kLanes + first_lane_of(word), first_lane_of(marked));
    return marked != 0 ? place : otherwise;
  };
  const auto last_mark = [&](unsigned word, int first, unsigned lanes, int otherwise) {
    const unsigned marked = __ballot_sync(kWholeWarp, word != 0) & lanes;
    const int place =
        __shfl_sync(kWholeWarp, first + lane * kLanes + last_lane_of(word), last_lane_of(marked));
    return marked != 0 ? place : otherwise;
  };

  int before = -1;  // The last mark before the span.
  int after = 0;    // The first past it, or `width`.
  for (int first = 0; first < width; first += kSpan) {
    const unsigned rising = marks_from(first, 1);
    const unsigned falling = Which == Gives::Shrunk ? marks_from(first, -1) : rising;
    if (after < first + kSpan) {
      after = width;
      for (int ahead = first + kSpan; ahead < width && after == width; ahead += kSpan)
        after = first_mark(marks_from(ahead, -1), ahead, kWholeWarp, width);
    }
    const int before_word = last_mark(rising, first, lanes_so_far() >> 1, before);
    const int after_word = first_mark(falling, first, ~lanes_so_far(), after);
    before = last_mark(rising, first, kWholeWarp, before);
    const unsigned reversed = __brev(falling);
#pragma unroll 4
    for (int i = 0; i < words_from(first); ++i) {
      // Each has the mark of the lane's own voxel in its highest bit.
      const unsigned behind = __shfl_sync(kWholeWarp, rising, i) << (kLanes - 1 - lane);
      const unsigned ahead = __shfl_sync(kWholeWarp, reversed, i) << lane;
      const int far_left = __shfl_sync(kWholeWarp, before_word, i);
      const int far_right = __shfl_sync(kWholeWarp, after_word, i);
      const int x = first + i * kLanes + lane;
      const int left = behind != 0 ? x - __clz(static_cast<int>(behind)) : far_left;
      const int right = ahead != 0 ? x + __clz(static_cast<int>(ahead)) : far_right;
      if (x >= width) continue;
      const int to_left = left < 0 ? INT_MAX : x - left;
      const int to_right = right == width ? INT_MAX : right - x;
      const int least = min(to_left, to_right);
      results[x] = least == INT_MAX ? Distances::kNone : op.squared_past_mark(least);
      if constexpr (Which == Gives::Grown) {
        const Bits a = row[max(left, 0)];
        const Bits b = row[min(right, width - 1)];
        *nearest.at(x, own.x, own.y) = to_left < to_right || (to_left == to_right && a < b) ? a : b;
      }
    }
  }
}

/// A thread's line along the y of some views. A warp's lines are neighbours along x.
struct Line {
  int x;  ///< Lanes beyond the volume repeat its last line.
  int z;
  bool is_own;

  __device__ explicit Line(int3 size) {
    const int across = divide_up(size.x, kLanes);
    const int column = static_cast<int>(own_warp() % across) * kLanes + own_lane();
    x = min(column, size.x - 1);
    z = static_cast<int>(own_warp() / across);
    is_own = column < size.x;
  }

  template <class Volume>
  __device__ auto& in(const Volume& volume, int i) const {
    return *volume.at(x, i, z);
  }
};

/// Each voxel takes the least of every other's square plus the square of the way to it. Where that
/// least lies never falls along a line. So the warp finds it for a few anchors, then for those
/// between them, and so on, and each level reads the line about once. Nothing beyond `reach`
/// counts, and a short one needs no anchors. `Bits` is void unless labels grow.
template <class Bits, bool HasExactWays = false,
          class Label = std::conditional_t<std::is_void_v<Bits>, char, Bits>>
__global__ void __launch_bounds__(kRowThreads, kMinSearchingBlocks)
    search_lines(const Distances op, const int axis, const int reach, const Source<float> squares,
                 const Target<float> results, const Source<Label> labels,
                 const Target<Label> nearest, int2* all_anchors) {
  const Line line(squares.size);
  if (line.z >= squares.size.z) return;
  const int length = squares.size.y;
  const float step = axis == 1 ? op.steps[1] : op.steps[2];
  const float* const column = &line.in(squares, 0);

  const std::int64_t warps = std::int64_t{divide_up(squares.size.x, kLanes)} * squares.size.z;

  // The lowest and the highest place of the least among the warp's lines, for each kGroup-th voxel.
  int2* const anchors = all_anchors + (blockIdx.y * warps + own_warp()) * divide_up(length, kGroup);
  int widest = 1;
  while (reach > kShortReach && widest < divide_up(length, kGroup)) widest *= kGroup;

  // Calls `consider(k, j, sums)` for voxel `first + k * stride` and the run of candidates from `j`.
  const auto search = [&](int first, auto stride, const auto& consider) {
    const bool is_last = length - first <= std::int64_t{kGroup} * stride;
    int low = stride == widest ? 0 : anchors[first / kGroup].x;
    int high = stride == widest || is_last ? length - 1 : anchors[first / kGroup + stride].y;
    if (stride == 1) {
      low = max(low, (first - reach) & -kRun);
      high = min(high, first + kGroup - 1 + reach);
    }
    const float* upcoming = column + low * squares.row_pitch;
    const auto load = [&](int j) {
      const int count = j <= high ? length - j : 0;
      Run run;
#pragma unroll
      for (int n = 0; n < kRun; ++n, upcoming += squares.row_pitch)
        run[n] = n < count ? __ldg(upcoming) : Distances::kNone;
      return run;
    };
    Run next = load(low);
    for (int j = low; j <= high; j += kRun) {
      const Run run = next;
      next = load(j + kRun);
      if (!__any_sync(kWholeWarp, least_of(run) < Distances::kNone)) continue;
      const auto offset = static_cast<float>(first - j);
#pragma unroll
      for (int k = 0; k < kGroup; ++k) {
        Run sums;
#pragma unroll
        for (int n = 0; n < kRun; ++n) {
          // Both are exact. With a stride of 1, most ways come up again and are shared.
          const float voxels = std::is_class_v<decltype(stride)>
                                   ? offset + static_cast<float>(k - n)
                                   : fmaf(static_cast<float>(k), static_cast<float>(stride),
                                          offset - static_cast<float>(n));
          const float way = voxels * step;
          sums[n] = HasExactWays ? fmaf(voxels, voxels, run[n]) : run[n] + way * way;
        }
        consider(k, j, sums);
      }
    }
  };

  float least[kGroup];
  const auto clear = [&] {
#pragma unroll
    for (float& each : least) each = Distances::kNone;
  };
  for (int stride = widest; stride > 1; stride /= kGroup) {
    for (std::int64_t first = 0; first < length; first += std::int64_t{kGroup} * stride) {
      int where[kGroup] = {};
      clear();
      search(static_cast<int>(first), stride, [&](int k, int j, const Run& sums) {
        where[k] = least_of(sums) < least[k] ? j : where[k];
        least[k] = fminf(least[k], least_of(sums));
      });
#pragma unroll
      for (int k = 0; k < kGroup; ++k) {
        const int2 range{warp_min(least[k] < Distances::kNone ? where[k] : length),
                         -warp_min(-where[k])};
        const std::int64_t i = first + std::int64_t{k} * stride;
        if (own_lane() == 0 && i < length && (k > 0 || stride == widest))
          anchors[i / kGroup] = range;
      }
    }
    __syncwarp();
  }

  for (int first = 0; first < length; first += kGroup) {
    Label kept[kGroup] = {};
    clear();
    search(first, std::integral_constant<int, 1>{},
           [&](int k, [[maybe_unused]] int j, const Run& sums) {
             if constexpr (std::is_void_v<Bits>) {
               least[k] = fminf(least[k], least_of(sums));
             } else {
#pragma unroll
               for (int n = 0; n < kRun; ++n) {
                 const Label label = line.in(labels, min(j + n, length - 1));
                 if (sums[n] < least[k] || (sums[n] == least[k] && label < kept[k]))
                   kept[k] = label;
                 least[k] = fminf(least[k], sums[n]);
               }
             }
           });
    if (axis == 2 && !op.gives_labels()) {
#pragma unroll
      for (float& each : least) each = sqrtf(each) * op.unit;
    }
    const int count = line.is_own ? length - first : 0;
    stream_column_out(least, count, &line.in(results, first), results.row_pitch);
#pragma unroll
    for (int k = 0; k < kGroup; ++k) {
      if (k >= count) continue;
      if constexpr (!std::is_void_v<Bits>)
        line.in(nearest, first + k) = axis == 2 ? op.final_label(least[k], kept[k]) : kept[k];
    }
  }
}

/// A square beyond another label is never less than the way to that label.
template <class Bits>
__global__ void __launch_bounds__(kRowThreads)
    end_at_other_labels(const Distances op, const int axis, const Source<Bits> labels,
                        const Target<float> squares, const Target<Bits> output) {
  const Line line(labels.size);
  if (line.z >= labels.size.z || !line.is_own) return;
  const int length = labels.size.y;
  for (const int step : {1, -1}) {
    int since = 0;  // 0 until there has been another.
    const int start = step > 0 ? 0 : length - 1;
    Bits previous = line.in(labels, start);
    for (int i = start; i >= 0 && i < length; i += step) {
      const Bits label = line.in(labels, i);
      since = label != previous ? 1 : since + (since > 0 ? 1 : 0);
      previous = label;
      float& square = line.in(squares, i);
      if (since > 0) square = fminf(square, op.squared(since, axis));
      if (axis == 2 && step < 0) line.in(output, i) = op.final_label(square, label);
    }
  }
}

std::int64_t warps_for(Index3 size) {
  return divide_up<std::int64_t>(size.x, kLanes) * size.z;
}

std::int64_t anchors_for(Index3 size) {
  return warps_for(size) * divide_up<std::int64_t>(size.y, kGroup);
}

template <class Bits>
void find_distances(const Queue& queue, const Distances& op, const ConstView& input,
                    const View& output) {
  // Each pass goes from one of a pair to the other, and the last ends in the first.
  const Box& box = input.box;
  const auto temporary = [&](VoxelType type, bool is_needed) {
    return is_needed ? detail::allocate_volume(queue, type, box) : detail::Buffer{nullptr, output};
  };
  const bool grows = op.gives == Gives::Grown;
  const std::array squares = {temporary(VoxelType::Float32, op.gives_labels()),
                              temporary(VoxelType::Float32, true)};
  const std::array nearest = {temporary(input.type, false), temporary(input.type, grows)};
  const std::array sweeps = {sweep_rows<Bits, Gives::ToNonzero>, sweep_rows<Bits, Gives::ToZero>,
                             sweep_rows<Bits, Gives::Grown>, sweep_rows<Bits, Gives::Shrunk>};
  launch_rows(queue, sweeps.at(static_cast<std::size_t>(op.gives)), box, op,
              Source<Bits>::of(input, {}), whole<float>(squares[0].view), whole<Bits>(output));

  for (const int axis : {1, 2}) {
    const auto along_y = [&](const auto& view) { return axis == 1 ? view : view.turned(); };
    const Index3 size = along_y(box).size;
    const auto from = Source<float>::of(along_y(squares[axis - 1].view), {});
    const auto to = whole<float>(along_y(squares[2 - axis].view));
    const auto anchors = allocate_array<int2>(queue, queue.frames() * anchors_for(size));
    const auto reach = static_cast<int>(
        std::fmin(std::sqrt(op.squared_limit) / op.steps[axis] + 1, static_cast<double>(size.y)));
    if (grows) {
      launch_warps(queue, search_lines<Bits>, warps_for(size), op, axis, reach, from, to,
                   Source<Bits>::of(along_y(nearest[axis - 1].view), {}),
                   whole<Bits>(along_y(nearest[2 - axis].view)), anchors.get());
    } else {
      // The square of a way does not round, so one multiply-add gives the same bits.
      const bool has_exact_ways = op.steps[axis] == 1 && size.y <= 1 << 12;
      launch_warps(queue, has_exact_ways ? search_lines<void, true> : search_lines<void>,
                   warps_for(size), op, axis, reach, from, to, Source<char>{}, Target<char>{},
                   anchors.get());
    }
    if (op.gives != Gives::Shrunk) continue;
    launch_warps(queue, end_at_other_labels<Bits>, warps_for(size), op, axis,
                 Source<Bits>::of(along_y(input), {}), to, whole<Bits>(along_y(output)));
  }
}

}  // namespace

void filter(const Queue& queue, const Distances& op, const ConstView& input, const View& output) {
  detail::visit_bits(input.type,
                     [&](auto bits) { find_distances<decltype(bits)>(queue, op, input, output); });
}

std::int64_t scratch_bytes(const Limits& /*limits*/, const Distances& op, const ConstView& input,
                           const View& /*output*/) {
  const Box& box = input.box;
  return (op.gives_labels() ? 2 : 1) * detail::aligned_bytes(VoxelType::Float32, box) +
         (op.gives == Gives::Grown ? detail::aligned_bytes(input.type, box) : 0) +
         std::max(anchors_for(box.size), anchors_for(box.turned().size)) *
             std::int64_t{sizeof(int2)};
}

}  // namespace volfilt::gpu
