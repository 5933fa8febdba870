#include "cpu/fft.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <vector>

#include "cpu/fft_plans.h"
#include "cpu/filters.h"
#include "cpu/row_buffer.h"
#include "cpu/tiling.h"
#include "volfilt/detail/correlation.h"
#include "volfilt/detail/fft_blocks.h"

namespace volfilt::cpu {
namespace {

constexpr std::int64_t kTaskVoxels = 1 << 15;

/// Calls `work(i)` for `count` items of `voxels` each, on several threads if that pays. Loops over
/// slices nest one over rows, so a small slice stays in one core's cache and a large one is shared.
template <class Work>
void share(std::int64_t count, std::int64_t voxels, const Work& work) {
  using Range = tbb::blocked_range<std::int64_t>;
  const auto run = [&](const Range& range) {
    for (std::int64_t i = range.begin(); i < range.end(); ++i) work(i);
  };
  const Range all(0, count, divide_up(kTaskVoxels, voxels));
  all.is_divisible() ? tbb::parallel_for(all, run) : run(all);
}

/// A box of a volume that may reach past its faces. Positions count from the box's corner.
template <class T>
class Window {
 public:
  Window(const ConstView& volume, const Box& box, Boundary boundary)
      : volume_(volume.moved_to({})),
        box_{box.begin - volume.box.begin, box.size},
        boundary_(boundary) {}

  Index3 size() const { return box_.size; }

  void read_row(std::int64_t y, std::int64_t z, T* to) const {
    const Index3 from{0, source(1, y), source(2, z)};
    if (from.y < 0 || from.z < 0) {
      std::fill_n(to, box_.size.x, T{0});
      return;
    }
    const T* row = volume_.at<T>(from);
    const auto read_outside = [&](std::int64_t x) {
      const std::int64_t column = source(0, x);
      to[x] = column < 0 ? 0 : row[column];
    };
    const std::int64_t first = std::max<std::int64_t>(-box_.begin.x, 0);
    const std::int64_t last = std::min(box_.size.x, volume_.box.size.x - box_.begin.x);
    for (std::int64_t x = 0; x < first; ++x) read_outside(x);
    std::copy_n(row + (box_.begin.x + first), last - first, to + first);
    for (std::int64_t x = last; x < box_.size.x; ++x) read_outside(x);
  }

 private:
  std::int64_t source(int axis, std::int64_t index) const {
    return source_index(box_.begin[axis] + index, volume_.box.size[axis], boundary_);
  }

  ConstView volume_;
  Box box_;
  Boundary boundary_;
};

/// Returns whether there were any.
template <class T>
bool zero_non_finite(T* values, std::int64_t count) {
  const auto non_finite = [](T value) { return !std::isfinite(value); };
  int found = 0;  // With an int and no early exit, the search is vectorised.
  for (std::int64_t x = 0; x < count; ++x) found = non_finite(values[x]) ? 1 : found;
  if (found != 0) std::replace_if(values, values + count, non_finite, T{0});
  return found != 0;
}

/// Convolves blocks with one kernel. It goes axis by axis, which lets it skip the rows and slices
/// that are padding on the way in or halo on the way out, and cross the block only three times.
template <class T>
class BlockConvolver {
 public:
  BlockConvolver(const Kernel& kernel, Index3 size) : size_(size) {
    // The kernel's spectrum carries the scale of the inverse transform.
    std::vector<T> weights(kernel.weights.size());
    const auto voxels = static_cast<double>(size.product());
    std::transform(kernel.weights.begin(), kernel.weights.end(), weights.begin(),
                   [&](double weight) { return static_cast<T>(weight / voxels); });
    load({view_of(weights.data(), kernel.size), {{}, kernel.size}, Boundary::Zero});
    for_each_column_along_z([&](std::int64_t /*index*/, T* columns) { along_z_.forward(columns); });
    std::swap(block_, spectrum_);
  }

  /// `input` is `output` with its halo. Returns whether it took any voxel as zero, for not being
  /// finite.
  bool convolve(const Window<T>& input, const View& output) {
    const bool zeroed = load(input);
    for_each_column_along_z([&](std::int64_t /*index*/, T* columns) {
      along_z_.forward(columns);
      multiply(columns, spectrum_[0] + (columns - block_[0]));
      along_z_.inverse(columns);
    });
    save(input.size() - output.box.size, output.moved_to({}));
    return zeroed;
  }

 private:
  static constexpr std::int64_t kLine = 2 * FftPlan<T>::kColumns;

  T* row(std::int64_t y, std::int64_t z) const { return block_[z * slice_rows_ + y]; }
  std::int64_t slice_pitch() const { return slice_rows_ * block_.pitch(); }

  template <class Work>
  void for_each_column_along_y(std::int64_t z, const Work& work) const {
    share(lines_, kLine * size_.y, [&](std::int64_t line) { work(row(0, z) + line * kLine); });
  }

  template <class Work>
  void for_each_column_along_z(const Work& work) const {
    share(size_.y * lines_, kLine * size_.z, [&](std::int64_t index) {
      work(index, row(index / lines_, 0) + index % lines_ * kLine);
    });
  }

  /// Fills the block with `input` and zeros, and transforms along x and y.
  bool load(const Window<T>& input) const {
    const Index3 filled = input.size();
    std::atomic<bool> zeroed{false};
    share(size_.z, size_.x * size_.y, [&](std::int64_t z) {
      share(size_.y, size_.x, [&](std::int64_t y) {
        T* const values = row(y, z);
        const std::int64_t count = y < filled.y && z < filled.z ? filled.x : 0;
        std::fill(values + count, values + lines_ * kLine, T{0});
        if (count == 0) return;
        input.read_row(y, z, values);
        if (zero_non_finite(values, count)) zeroed.store(true, std::memory_order_relaxed);
        along_x_.forward(values);
      });
      if (z < filled.z) for_each_column_along_y(z, [&](T* columns) { along_y_.forward(columns); });
    });
    return zeroed;
  }

  void multiply(T* __restrict columns, const T* __restrict by) const {
    for (std::int64_t z = 0; z < size_.z; ++z) {
      for (std::int64_t re = z * slice_pitch(), i = 0; i < kLine; i += 2) {
        const T* const a = columns + re + i;
        const T* const b = by + re + i;
        const T product_re = a[0] * b[0] - a[1] * b[1];
        const T product_im = a[0] * b[1] + a[1] * b[0];
        columns[re + i] = product_re;
        columns[re + i + 1] = product_im;
      }
    }
  }

  /// Transforms back along y and x, and stores the part from `start` on, which did not wrap round.
  void save(Index3 start, const View& output) const {
    share(output.box.size.z, size_.x * size_.y, [&](std::int64_t z) {
      for_each_column_along_y(start.z + z, [&](T* columns) { along_y_.inverse(columns); });
      share(output.box.size.y, size_.x, [&](std::int64_t y) {
        T* const values = row(start.y + y, start.z + z);
        along_x_.inverse(values);
        std::copy_n(values + start.x, output.box.size.x, output.at<T>({0, y, z}));
      });
    });
  }

  Index3 size_;
  std::int64_t lines_ = divide_up(size_.x + 2, kLine);  ///< In a transformed row.
  std::int64_t slice_rows_ = size_.y | 1;               ///< Odd, as a row's lines are.
  RowBuffer<T> block_{size_.x + 2, slice_rows_* size_.z};
  RowBuffer<T> spectrum_{size_.x + 2, slice_rows_* size_.z};
  FftPlan<T> along_x_ = FftPlan<T>::of_row(size_.x, block_[0]);
  FftPlan<T> along_y_ = FftPlan<T>::of_columns(size_.y, block_.pitch(), block_[0]);
  FftPlan<T> along_z_ = FftPlan<T>::of_columns(size_.z, slice_pitch(), block_[0]);
};

/// Makes each of `count` marks the OR of itself and the next `taps - 1` that lie `step` apart.
void spread_marks(std::uint8_t* marks, std::int64_t count, std::int64_t step, std::int64_t taps) {
  for (std::int64_t covered = 1; covered < taps; covered *= 2) {
    const std::int64_t shift = std::min(covered, taps - covered) * step;
    for (std::int64_t i = 0; i < count - shift; ++i) marks[i] |= marks[i + shift];
  }
}

/// Makes NaN each output whose kernel covers a voxel that is not finite.
template <class T>
void restore_nans(const Window<T>& input, Index3 kernel, const View& output) {
  const Index3 size = input.size();
  const std::int64_t slice = size.x * size.y;
  std::vector<std::uint8_t> marks(size.product());
  share(size.z, slice, [&](std::int64_t z) {
    std::vector<T> values(size.x);
    for (std::int64_t y = 0; y < size.y; ++y) {
      input.read_row(y, z, values.data());
      std::transform(values.begin(), values.end(), &marks[z * slice + y * size.x],
                     [](T value) { return !std::isfinite(value); });
    }
    // A mark that crosses into the row before lands in its halo, which is not read.
    spread_marks(&marks[z * slice], slice, 1, kernel.x);
    spread_marks(&marks[z * slice], slice, size.x, kernel.y);
  });
  spread_marks(marks.data(), size.product(), slice, kernel.z);

  share(output.box.size.z, slice, [&](std::int64_t z) {
    for (std::int64_t y = 0; y < output.box.size.y; ++y) {
      T* const values = output.at<T>(output.box.begin + Index3{0, y, z});
      std::transform(values, values + output.box.size.x, &marks[z * slice + y * size.x], values,
                     [](T value, std::uint8_t mark) {
                       return mark != 0 ? std::numeric_limits<T>::quiet_NaN() : value;
                     });
    }
  });
}

template <class T>
void convolve(const Convolve& operation, const ConstView& input, const View& output) {
  const Index3 kernel = operation.kernel.size;
  const auto blocks = detail::plan_fft_blocks(output.box.size, kernel, kFftBlockVoxels);
  BlockConvolver<T> convolver(operation.kernel, blocks.transform);
  for (const Box& part : blocks.cut(output.box)) {
    const Box read{part.begin - detail::reach_before(kernel), part.size + kernel - Index3{1, 1, 1}};
    const Window<T> window(input, read, operation.boundary);
    const View target = output.cropped(part);
    if (convolver.convolve(window, target)) restore_nans(window, kernel, target);
  }
}

}  // namespace

void convolve_by_fft(const Convolve& operation, const ConstView& input, const View& output) {
  visit_real_type(input.type,
                  [&](auto zero) { convolve<decltype(zero)>(operation, input, output); });
}

}  // namespace volfilt::cpu
