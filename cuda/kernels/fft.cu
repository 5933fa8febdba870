#include "kernels/fft.h"

#include "gpu/backend.h"
#include "kernels/launch.cuh"
#include "kernels/primitives.h"
#include "kernels/weights.h"
#include "runtime/fft_plans.h"
#include "volfilt/detail/correlation.h"
#include "volfilt/detail/fft_blocks.h"

namespace volfilt::gpu {
namespace {

// In the kernels that copy, a warp takes a row.
constexpr int kRows = 8;
constexpr int kThreads = kLanes * kRows;
constexpr int kBatch = 6;

/// One transform's memory, and a mark for each of its voxels that could not be transformed.
template <class T>
struct Block {
  T* values;
  std::uint8_t* marks;
  int* any_marks;
  int3 size;

  constexpr std::int64_t row_pitch() const { return size.x + 2; }
  constexpr std::int64_t count() const { return row_pitch() * size.y * size.z; }
  constexpr std::int64_t offset(int y, int z) const {
    return (std::int64_t{z} * size.y + y) * row_pitch();
  }
};

/// Fills a block with `extent` voxels of the source from `start` on, and the rest with zeros.
template <class T>
__global__ void __launch_bounds__(kThreads)
    fill_block(Source<T> source, int3 start, int3 extent, Block<T> block, Tiling tiling) {
  const int3 corner = tiling.corner();
  const int y = corner.y + static_cast<int>(threadIdx.x) / kLanes;
  if (y >= block.size.y) return;
  const int row = y < extent.y ? source.row(start.y + y) : -1;
  const int slice = corner.z < extent.z ? source.slice(start.z + corner.z) : -1;
  const int columns = (row | slice) < 0 ? 0 : extent.x;
  const T* from = source.data + row * source.row_pitch + slice * source.slice_pitch;
  const std::int64_t to = block.offset(y, corner.z);

  for (int first = threadIdx.x % kLanes; first < block.row_pitch(); first += kBatch * kLanes) {
    T values[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      const int x = first + i * kLanes;
      const int column = x < columns ? source.column(start.x + x) : -1;
      values[i] = column < 0 ? 0 : from[column];
    }
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      const int x = first + i * kLanes;
      if (x >= block.row_pitch()) break;
      const bool marked = !detail::can_be_transformed(values[i]);
      block.values[to + x] = marked ? 0 : values[i];
      block.marks[to + x] = marked;
      if (marked) *block.any_marks = 1;
    }
  }
}

/// Marks the `taps - 1` voxels after each marked one, along lines `step` apart in memory. Lines
/// start at each offset whose coordinate along the axis is 0.
template <class T>
__global__ void __launch_bounds__(kThreads)
    spread_marks(Block<T> block, std::int64_t step, int length, int taps) {
  const std::int64_t line = std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (*block.any_marks == 0 || line >= block.count() / length) return;
  std::uint8_t* mark = block.marks + line / step * step * length + line % step;
  for (int i = 0, left = 0; i < length; ++i, mark += step) {
    left = *mark != 0 ? taps : max(left - 1, 0);
    *mark = left > 0;
  }
}

template <class T>
struct alignas(2 * sizeof(T)) Pair {
  T re;
  T im;
};

template <class T>
__global__ void __launch_bounds__(kThreads)
    multiply_spectra(Pair<T>* spectrum, const Pair<T>* __restrict__ by, std::int64_t count) {
  const std::int64_t i = std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (i >= count) return;
  const Pair<T> a = spectrum[i];
  const Pair<T> b = by[i];
  spectrum[i] = {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/// Stores the part of a block from `start` on, which the circular convolution did not wrap into.
template <class T>
__global__ void __launch_bounds__(kThreads)
    save_block(Block<T> block, int3 start, Target<T> target, Tiling tiling) {
  const int3 corner = tiling.corner();
  const int y = corner.y + static_cast<int>(threadIdx.x) / kLanes;
  if (y >= target.size.y) return;
  const std::int64_t from = block.offset(start.y + y, start.z + corner.z) + start.x;
  const bool any_marks = *block.any_marks != 0;
  T* const to = target.at(0, y, corner.z);

  for (int first = threadIdx.x % kLanes; first < target.size.x; first += kBatch * kLanes) {
    T values[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      const int x = first + i * kLanes;
      if (x < target.size.x) values[i] = block.values[from + x];
    }
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      const int x = first + i * kLanes;
      if (x >= target.size.x) break;
      to[x] =
          any_marks && block.marks[from + x] != 0 ? std::numeric_limits<T>::quiet_NaN() : values[i];
    }
  }
}

template <class T>
__global__ void __launch_bounds__(kThreads)
    apply_factors(Pair<T>* spectrum, const detail::SpectralFactors<T> factors, int3 size,
                  Tiling tiling) {
  const int3 corner = tiling.corner();
  const int y = corner.y + static_cast<int>(threadIdx.x) / kLanes;
  if (y >= size.y) return;
  Pair<T>* const row = spectrum + (std::int64_t{corner.z} * size.y + y) * size.x;
  for (int x = threadIdx.x % kLanes; x < size.x; x += kLanes) {
    Pair<T> pair = row[x];
    factors.apply(pair.re, pair.im, {x, y, corner.z});
    row[x] = pair;
  }
}

Tiling rows_of(int3 size) {
  return {size, {size.x, kRows, 1}};
}

template <class T>
void fill(const Queue& queue, const Source<T>& source, Index3 start, Index3 extent,
          const Block<T>& block) {
  const Tiling tiling = rows_of(block.size);
  Launcher(queue, fill_block<T>, kThreads)(tiling.blocks(), source, to_int3(start), to_int3(extent),
                                           block, tiling);
}

template <class T>
void spread(const Queue& queue, const Block<T>& block, Index3 kernel) {
  const Index3 lengths{block.row_pitch(), block.size.y, block.size.z};
  std::int64_t step = 1;
  for (int axis = 0; axis < 3; step *= lengths[axis++]) {
    Launcher(queue, spread_marks<T>, kThreads)(
        divide_up<std::int64_t>(block.count() / lengths[axis], kThreads), block, step,
        static_cast<int>(lengths[axis]), static_cast<int>(kernel[axis]));
  }
}

template <class T>
void convolve(const Queue& queue, const Convolve& op, const ConstView& input, const View& output) {
  const Index3 kernel = op.kernel.size;
  const detail::FftBlocks blocks = fft_blocks(output.box.size, kernel);
  const auto transform_block = [&](FftDirection direction, const Block<T>& block) {
    transform(queue, direction, input.type, blocks.transform, block.values);
  };

  Block<T> block{nullptr, nullptr, nullptr, to_int3(blocks.transform)};
  const auto values = queue.allocate(block.count() * sizeof(T));
  const auto kernel_values = queue.allocate(block.count() * sizeof(T));
  const auto marks = queue.allocate(sizeof(int) + block.count());
  block.values = static_cast<T*>(values.get());
  block.any_marks = static_cast<int*>(marks.get());
  block.marks = reinterpret_cast<std::uint8_t*>(block.any_marks + 1);
  queue.clear(block.any_marks, sizeof(int));

  // The kernel's spectrum carries the scale of the inverse transform.
  std::vector<T> weights(op.kernel.weights.size());
  const auto voxels = static_cast<double>(blocks.transform.product());
  std::transform(op.kernel.weights.begin(), op.kernel.weights.end(), weights.begin(),
                 [&](double weight) { return static_cast<T>(weight / voxels); });
  Block<T> spectrum = block;
  spectrum.values = static_cast<T*>(kernel_values.get());
  fill(queue, Source<T>::of(view_of(send_weights(queue, weights).get(), kernel), Boundary::Zero),
       {}, kernel, spectrum);
  transform_block(FftDirection::Forward, spectrum);

  const Index3 overlap = kernel - Index3{1, 1, 1};
  for (const Box& part : blocks.cut(output.box)) {
    fill(queue, Source<T>::of(input, op.boundary),
         part.begin - input.box.begin - detail::reach_before(kernel), part.size + overlap, block);
    spread(queue, block, kernel);

    transform_block(FftDirection::Forward, block);
    const std::int64_t pairs = block.count() / 2;
    Launcher(queue, multiply_spectra<T>, kThreads)(
        divide_up<std::int64_t>(pairs, kThreads), reinterpret_cast<Pair<T>*>(block.values),
        reinterpret_cast<const Pair<T>*>(spectrum.values), pairs);
    transform_block(FftDirection::Inverse, block);

    const Target<T> target = target_of<T>(output.cropped(part), input);
    const Tiling tiling = rows_of(target.size);
    Launcher(queue, save_block<T>, kThreads)(tiling.blocks(), block, to_int3(overlap), target,
                                             tiling);
  }
}

/// With room in each row for its spectrum.
View layout_to_transform(const ConstView& volume) {
  const std::int64_t pitch = volume.box.size.x / 2 * 2 + 2;
  return {nullptr, volume.type, volume.box, pitch, pitch * volume.box.size.y};
}

std::int64_t bytes_to_transform(const ConstView& volume) {
  return layout_to_transform(volume).slice_pitch * volume.box.size.z * size_of(volume.type);
}

}  // namespace

void filter(const Queue& queue, const detail::Spectral& op, const ConstView& input,
            const View& output) {
  const Index3 size = input.box.size;
  const auto memory = queue.allocate(bytes_to_transform(input));
  View block = layout_to_transform(input);
  block.data = memory.get();
  // cuFFT may load the ends of the rows, though it does not use them.
  queue.clear(block.data, bytes_to_transform(input));
  convert(queue, input, block, nullptr);
  transform(queue, FftDirection::Forward, input.type, size, block.data);
  const int3 pairs = to_int3({block.row_pitch / 2, size.y, size.z});
  visit_real_type(input.type, [&](auto zero) {
    using T = decltype(zero);
    Launcher(queue, apply_factors<T>, kThreads)(rows_of(pairs).blocks(),
                                                static_cast<Pair<T>*>(block.data), {op, size},
                                                pairs, rows_of(pairs));
  });
  transform(queue, FftDirection::Inverse, input.type, size, block.data);
  convert(queue, block, output, nullptr);
}

std::int64_t scratch_bytes(const Limits& /*limits*/, const detail::Spectral& /*op*/,
                           const ConstView& input, const View& /*output*/) {
  // cuFFT's work area is the largest where a length has a large prime factor.
  constexpr int kMostBlocks = 9;
  return kMostBlocks * bytes_to_transform(input);
}

void convolve_by_fft(const Queue& queue, const Convolve& op, const ConstView& input,
                     const View& output) {
  visit_real_type(input.type,
                  [&](auto zero) { convolve<decltype(zero)>(queue, op, input, output); });
}

std::int64_t fft_scratch_bytes(const Convolve& op, const View& output) {
  const Index3 size = fft_blocks(output.box.size, op.kernel.size).transform;
  // The block, the kernel's spectrum, cuFFT's work area, and the marks.
  return (size.x + 2) * size.y * size.z * (3 * size_of(output.type) + 1) +
         op.kernel.size.product() * size_of(output.type);
}

}  // namespace volfilt::gpu
