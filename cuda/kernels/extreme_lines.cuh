#pragma once

#include "block/keys.cuh"
#include "block/memory.cuh"
#include "kernels/launch.cuh"

// The highest key within a radius along one axis, in a time that hardly depends on the radius. A
// block holds a few lines in shared memory, with the highest of each run of them. The windows of a
// run of outputs differ only in a run at either end, as in van Herk's and Gil and Werman's method.
namespace volfilt::gpu::extreme_lines {

constexpr int kThreads = 512;
constexpr int kRun = 8;

// A multiprocessor of Turing's holds 1,024 threads, and the assembler refuses a bound beyond that.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
constexpr int kMostBlocks = 2;
#else
constexpr int kMostBlocks = 3;
#endif

template <class Key>
constexpr int kMinBlocks = sizeof(Key) == 4 ? kMostBlocks : 2;

/// Three blocks then fit a multiprocessor of Hopper's.
constexpr int kMostSharedBytes = 75 << 10;

/// In its volumes the lines run along y, and neighbouring lines along x. The target's are adjacent
/// in memory, and so are the source's, or else its lines are.
template <class Key>
struct Pass {
  Keyed<Key> volumes;
  std::int64_t line_pitch;  ///< In the source, in bytes.
  int radius;
};

/// The same for any number of rows of `lines` keys. The odd pitch serves both ways of loading.
template <class Key>
constexpr int shared_bytes(int lines, int rows) {
  return (rows + rows / kRun) * (lines | 1) * sizeof(Key);
}

template <class Key>
struct Lines {
  Key* keys;
  int pitch;
  int rows;

  __device__ Key& at(int row) const { return keys[row * pitch]; }
  __device__ Key near(int row) const { return at(clamped(row, rows)); }
  __device__ Key& highest_of_run(int run) const { return at(rows + run); }

  /// From `first` up to `last`. The first is the start of a run.
  __device__ Key highest(int first, int last) const {
    Key best = KeyCoder<Key>::kLowest;
    last = min(last, rows);
    int run = max(first, 0) / kRun;
#pragma unroll 4
    for (; run < last / kRun; ++run) best = max(best, highest_of_run(run));
#pragma unroll
    for (int i = 0; i < kRun - 1; ++i) {
      if (run * kRun + i < last) best = max(best, at(run * kRun + i));
    }
    return best;
  }

  /// `read(row)` is `at` or `near`.
  template <class Read>
  __device__ void dilate_run(int first, int radius, Read read, Key (&best)[kRun]) const {
    if (2 * radius < kRun) {
#pragma unroll
      for (int i = 0; i < kRun; ++i) best[i] = read(first + i);
      for (int step = 1; step <= radius; ++step) {
#pragma unroll
        for (int i = 0; i < kRun; ++i)
          best[i] = max(best[i], max(read(first + i - step), read(first + i + step)));
      }
      return;
    }
    Key so_far = highest(first - radius + kRun, first + radius);
#pragma unroll
    for (int i = kRun - 1; i >= 0; --i) best[i] = so_far = max(so_far, read(first - radius + i));
    so_far = KeyCoder<Key>::kLowest;
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
      so_far = max(so_far, read(first + radius + i));
      best[i] = max(best[i], so_far);
    }
  }
};

template <class Key>
__global__ void __launch_bounds__(kThreads, kMinBlocks<Key>)
    dilate_lines(const __grid_constant__ Pass<Key> pass, const Tiling tiling) {
  const StoredSource& source = pass.volumes.source;
  const StoredTarget& target = pass.volumes.target;
  const int3 corner = tiling.corner();
  const int lines = min(tiling.tile.x, target.size.x - corner.x);
  const int outputs = min(tiling.tile.y, target.size.y - corner.y);
  const int centre = target.origin.y + corner.y;
  const int top = max(centre - pass.radius, 0);
  const int rows = min(centre + outputs + pass.radius, source.size.y) - top;
  const auto line_at = [&](int line) {
    return Lines<Key>{shared_memory<Key>() + line, tiling.tile.x | 1, rows};
  };
  const int thread = static_cast<int>(threadIdx.x);
  const int2 own{thread % tiling.tile.x, thread / tiling.tile.x};
  const int2 threads{tiling.tile.x, kThreads / tiling.tile.x};

  // A warp's loads are neighbours in memory, whichever way that is.
  const bool along = pass.line_pitch != source.width;
  const int2 first = along ? int2{thread / kLanes, thread % kLanes} : own;
  const int2 step = along ? int2{kThreads / kLanes, kLanes} : threads;
  pass.volumes.with_loader([&](auto key_at) {
    for (int line = first.x; line < lines; line += step.x) {
      const char* from = source.at(0, top + first.y, target.origin.z + corner.z) +
                         (target.origin.x + corner.x + line) * pass.line_pitch;
      for (int row = first.y; row < rows; row += kRun * step.y) {
        const auto load = [&](auto is_needed) {
          Key keys[kRun];
#pragma unroll
          for (int i = 0; i < kRun; ++i, from += step.y * source.row_pitch) {
            if (is_needed(i)) keys[i] = key_at(from);
          }
#pragma unroll
          for (int i = 0; i < kRun; ++i) {
            if (is_needed(i)) line_at(line).at(row + i * step.y) = keys[i];
          }
        };
        if (row + (kRun - 1) * step.y < rows) {
          load([](int /*i*/) { return true; });
        } else {
          load([&](int i) { return row + i * step.y < rows; });
        }
      }
    }
  });
  __syncthreads();

  const Lines<Key> line = line_at(own.x);
  for (int run = own.y; own.x < lines && run < rows / kRun; run += threads.y) {
    Key best = line.at(run * kRun);
#pragma unroll
    for (int i = 1; i < kRun; ++i) best = max(best, line.at(run * kRun + i));
    line.highest_of_run(run) = best;
  }
  __syncthreads();

  // Runs of outputs lie so that their windows start with a run of the line.
  const int early = (centre - top - pass.radius) & (kRun - 1);
  for (int y = own.y * kRun - early; own.x < lines && y < outputs; y += threads.y * kRun) {
    const int row = centre - top + y;
    char* const to = target.voxel(corner.x + own.x, corner.y + y, corner.z);
    Key best[kRun];
    if (row >= pass.radius && row + pass.radius + kRun <= rows) {
      line.dilate_run(
          row, pass.radius, [&](int at) { return line.at(at); }, best);
    } else {
      line.dilate_run(
          row, pass.radius, [&](int at) { return line.near(at); }, best);
    }
    if (y >= 0) {
      pass.volumes.store(best, outputs - y, to, target.row_pitch);
      continue;
    }
#pragma unroll
    for (int i = 1; i < kRun; ++i) {
      if (y + i >= 0 && y + i < outputs)
        pass.volumes.store(best[i], {corner.x + own.x, corner.y + y + i, corner.z});
    }
  }
}

/// `line_pitch` is in voxels, and so are the pitches of the views.
template <class Key>
void launch(const Queue& queue, int radius, Order order, const ConstView& input,
            std::int64_t line_pitch, const View& output) {
  constexpr int kUsualRows = 512;
  const int3 size = to_int3(output.box.size);
  const int length = static_cast<int>(input.box.size.y);
  const int outputs = length <= kUsualRows ? size.y : std::max(kUsualRows - 2 * radius, 2 * radius);
  const int rows = std::min(outputs + 2 * radius, length);
  int lines = kLanes;
  while (lines / 2 >= size.x ||
         shared_bytes<Key>(lines, rows) > std::min(kMostSharedBytes, queue.limits.shared_bytes))
    lines /= 2;
  const Tiling tiling(size, {lines, outputs, 1});
  Launcher(queue, dilate_lines<Key>, kThreads, shared_bytes<Key>(lines, rows))(
      tiling.blocks(), {{input, output, order}, line_pitch * size_of(input.type), radius}, tiling);
}

}  // namespace volfilt::gpu::extreme_lines
