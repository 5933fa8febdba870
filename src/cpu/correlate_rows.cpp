#include "cpu/correlate_rows.h"

#include <algorithm>

#include "cpu/filters.h"
#include "cpu/row_buffer.h"
#include "cpu/unroll.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/correlate_rows.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volfilt::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// 3x4 sums, three weights and an input fill AVX2's 16 registers. AVX-512 and NEON have 32.
constexpr int kBlockRows = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 4 : 3;
constexpr int kBlockRowsAlongX = 2;  // These share no loads, and 8 sums hide the latency.
constexpr int kBlockVectors = 4;
static_assert(kBlockRows - 1 <= Stencil<float>::kShortestRunAlongY);

/// The sums of `kRows` output rows by `kVectors` vectors, in registers.
template <class D, int kRows, int kVectors>
class Block {
 public:
  using T = hn::TFromD<D>;
  static constexpr std::int64_t kLanes = hn::MaxLanes(D{});
  static constexpr int kHeight = kRows;
  static constexpr std::int64_t kWidth = kVectors * kLanes;
  static constexpr std::int64_t kVoxels = kRows * kWidth;

  HWY_INLINE void clear() {
    VOLFILT_UNROLL for (auto& row : sums_) {
      VOLFILT_UNROLL for (auto& sum : row) sum = hn::Zero(D{});
    }
  }

  HWY_INLINE void add_run_along_x(const T* const* input, std::int64_t x, const T* weights,
                                  std::int64_t taps) {
    std::int64_t tap = 0;
#if HWY_TARGET == HWY_AVX2
    if constexpr (kLanes == 8) {
      for (; tap + 4 < taps; tap += 4) add_four_taps(input, x + tap, weights + tap);
    }
#endif
    for (; tap < taps; ++tap) {
      VOLFILT_UNROLL for (int row = 0; row < kRows; ++row) {
        feed(row, row, input[row] + x + tap, weights, tap + row);
      }
    }
  }

  /// Each input row is loaded once. The first and last few reach only some of the output rows.
  HWY_INLINE void add_run_along_y(const T* const* input, std::int64_t x, const T* weights,
                                  std::int64_t taps) {
    VOLFILT_UNROLL for (int y = 0; y < kRows - 1; ++y) feed(0, y, input[y] + x, weights, y);
    for (std::int64_t y = kRows - 1; y < taps; ++y) feed(0, kRows - 1, input[y] + x, weights, y);
    VOLFILT_UNROLL for (int y = 0; y < kRows - 1; ++y) {
      feed(y + 1, kRows - 1, input[taps + y] + x, weights, taps + y);
    }
  }

  HWY_INLINE void add(const T* saved) {
    VOLFILT_UNROLL for (auto& row : sums_) {
      VOLFILT_UNROLL for (auto& sum : row) {
        sum = hn::Add(sum, hn::LoadU(D{}, saved));
        saved += kLanes;
      }
    }
  }

  HWY_INLINE void save(T* saved) const {
    VOLFILT_UNROLL for (int row = 0; row < kRows; ++row) store_row(row, saved + row * kWidth);
  }

  HWY_INLINE void store_row(int row, T* output) const {
    VOLFILT_UNROLL for (int v = 0; v < kVectors; ++v) {
      hn::StoreU(sums_[row][v], D{}, output + v * kLanes);
    }
  }

 private:
#if HWY_TARGET == HWY_AVX2
  /// Unaligned loads run at half the rate of multiply-adds, so three of four are shuffles instead.
  /// Reads as far as a fifth tap would.
  HWY_INLINE void add_four_taps(const T* const* input, std::int64_t x, const T* weights) {
    const D d;
    VOLFILT_UNROLL for (int row = 0; row < kRows; ++row) {
      VOLFILT_UNROLL for (int v = 0; v < kVectors; ++v) {
        const auto low = load(input[row] + x + v * kLanes);
        const auto high = load(input[row] + x + v * kLanes + 4);
        auto& sum = sums_[row][v];
        sum = hn::MulAdd(hn::Set(d, weights[0]), low, sum);
        sum = hn::MulAdd(hn::Set(d, weights[1]), hn::CombineShiftRightBytes<4>(d, high, low), sum);
        sum = hn::MulAdd(hn::Set(d, weights[2]), hn::CombineShiftRightBytes<8>(d, high, low), sum);
        sum = hn::MulAdd(hn::Set(d, weights[3]), hn::CombineShiftRightBytes<12>(d, high, low), sum);
      }
    }
  }
#endif

  /// For voxels that are used more than once.
  static HWY_INLINE hn::Vec<D> load(const T* input) {
    auto voxels = hn::LoadU(D{}, input);
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
    asm("" : "+v"(voxels.raw));  // Or GCC loads them again for each use.
#endif
    return voxels;
  }

  /// Adds `input` times `weights[tap - row]` to each row from `first` to `last`.
  HWY_INLINE void feed(int first, int last, const T* input, const T* weights, std::int64_t tap) {
    VOLFILT_UNROLL for (int v = 0; v < kVectors; ++v) {
      const auto voxels =
          first == last ? hn::LoadU(D{}, input + v * kLanes) : load(input + v * kLanes);
      VOLFILT_UNROLL for (int row = 0; row < kRows; ++row) {
        if (row < first || row > last) continue;
        sums_[row][v] = hn::MulAdd(hn::Set(D{}, weights[tap - row]), voxels, sums_[row][v]);
      }
    }
  }

  hn::Vec<D> sums_[kRows][kVectors];
};

template <bool kAlongY, class Sums, class T>
HWY_INLINE void add_run(Sums& sums, const T* const* input, std::int64_t x, const T* weights,
                        std::int64_t taps) {
  if constexpr (kAlongY) {
    sums.add_run_along_y(input, x, weights, taps);
  } else {
    sums.add_run_along_x(input, x, weights, taps);
  }
}

/// Adds the groups pairwise, as a binary counter carries, so errors grow with their logarithm.
template <bool kAlongY, class Sums, class T>
HWY_INLINE void add_all_runs(Sums& sums, const Stencil<T>& stencil, const T* const* input,
                             std::int64_t slice_stride, std::int64_t x) {
  HWY_ALIGN T saved[32][Sums::kVoxels];  // One for each bit of `groups`.
  int depth = 0;
  std::uint32_t groups = 0;
  const T* weights = stencil.weights.data();
  for (const auto& run : stencil.runs) {
    add_run<kAlongY>(sums, input + run.start.y + run.start.z * slice_stride, x + run.start.x,
                     weights, run.taps);
    weights += run.taps;
    if (run.ends_group) {
      for (std::uint32_t carry = groups++; carry % 2 == 1; carry /= 2) sums.add(saved[--depth]);
      sums.save(saved[depth++]);
      sums.clear();
    }
  }
  while (depth > 0) sums.add(saved[--depth]);
}

/// Makes a block's rows from `first_row` on, from `begin` up to `end`. If the blocks do not fit,
/// the last one overlaps the voxels before it, which come out the same again.
template <bool kAlongY, bool kOneRun, class Sums, class T>
HWY_NOINLINE void correlate_span(const Stencil<T>& stencil, const Rows<T>& rows,
                                 std::int64_t first_row, std::int64_t begin, std::int64_t end) {
  // A vector store may alias anything, so all that is not copied here is read again after it.
  const T* const* input = rows.input + first_row;
  const T* weights = stencil.weights.data();
  const std::int64_t taps = stencil.runs.front().taps;
  T* output[Sums::kHeight];
  const T* upcoming[Sums::kHeight];
  VOLFILT_UNROLL for (int row = 0; row < Sums::kHeight; ++row) {
    output[row] = rows.output[first_row + row];
    upcoming[row] = rows.upcoming != nullptr ? rows.upcoming[first_row + row] : output[row];
    prefetch(upcoming[row] + end - 1, 1);
  }

  for (std::int64_t next = begin; next < end; next += Sums::kWidth) {
    const std::int64_t x = std::min(next, end - Sums::kWidth);
    VOLFILT_UNROLL for (const T* row : upcoming) prefetch(row + x, Sums::kWidth);
    Sums sums;
    sums.clear();
    if constexpr (kOneRun) {
      add_run<kAlongY>(sums, input, x, weights, taps);
    } else {
      add_all_runs<kAlongY>(sums, stencil, input, rows.slice_stride, x);
    }
    VOLFILT_UNROLL for (int row = 0; row < Sums::kHeight; ++row) {
      sums.store_row(row, output[row] + x);
    }
  }
}

/// Covers the width with whole blocks where they pay, then single vectors, or else single voxels.
template <bool kAlongY, int kRows, class T>
void correlate_band(const Stencil<T>& stencil, const Rows<T>& rows, std::int64_t first_row) {
  using Vector = hn::ScalableTag<T>;
  constexpr std::int64_t lanes = hn::MaxLanes(Vector{});
  constexpr std::int64_t block = kBlockVectors * lanes;
  const std::int64_t width = rows.width;
  const std::int64_t rest = width % block;
  const std::int64_t split = width > block && rest > block / 2 ? width : width - rest;

  if (width < lanes) {
    using Voxels = Block<hn::CappedTag<T, 1>, kRows, 1>;
    correlate_span<kAlongY, false, Voxels>(stencil, rows, first_row, 0, width);
    return;
  }
  using Whole = Block<Vector, kRows, kBlockVectors>;
  if (split > 0 && stencil.runs.size() == 1) {
    correlate_span<kAlongY, true, Whole>(stencil, rows, first_row, 0, split);
  } else if (split > 0) {
    correlate_span<kAlongY, false, Whole>(stencil, rows, first_row, 0, split);
  }
  if (split < width) {
    correlate_span<kAlongY, false, Block<Vector, kRows, 1>>(stencil, rows, first_row, split, width);
  }
}

template <bool kAlongY, class T>
void correlate(const Stencil<T>& stencil, const Rows<T>& rows) {
  constexpr int band = kAlongY ? kBlockRows : kBlockRowsAlongX;
  std::int64_t row = 0;
  for (; row + band <= rows.count; row += band) correlate_band<kAlongY, band>(stencil, rows, row);
  for (; row < rows.count; ++row) correlate_band<kAlongY, 1>(stencil, rows, row);
}

void correlate_float32(const Stencil<float>& stencil, const Rows<float>& rows) {
  stencil.along_y ? correlate<true>(stencil, rows) : correlate<false>(stencil, rows);
}

void correlate_float64(const Stencil<double>& stencil, const Rows<double>& rows) {
  stencil.along_y ? correlate<true>(stencil, rows) : correlate<false>(stencil, rows);
}

std::int64_t block_rows() {
  return kBlockRows;
}

const char* target_name() {
  return HWY_TARGET == HWY_AVX3 ? "AVX-512" : hwy::TargetName(HWY_TARGET);
}

}  // namespace
}  // namespace volfilt::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volfilt::cpu {

HWY_EXPORT(correlate_float32);
HWY_EXPORT(correlate_float64);
HWY_EXPORT(block_rows);
HWY_EXPORT(target_name);

void correlate_rows(const Stencil<float>& stencil, const Rows<float>& rows) {
  HWY_DYNAMIC_DISPATCH(correlate_float32)(stencil, rows);
}

void correlate_rows(const Stencil<double>& stencil, const Rows<double>& rows) {
  HWY_DYNAMIC_DISPATCH(correlate_float64)(stencil, rows);
}

std::int64_t rows_at_once() {
  return HWY_DYNAMIC_DISPATCH(block_rows)();
}

std::string instruction_set() {
  return HWY_DYNAMIC_DISPATCH(target_name)();
}

}  // namespace volfilt::cpu
#endif
