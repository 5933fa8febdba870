#include "cpu/fft.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "cpu/fft_plans.h"
#include "cpu/filters.h"
#include "cpu/row_buffer.h"
#include "cpu/threads.h"
#include "cpu/tiling.h"
#include "volfilt/detail/correlation.h"
#include "volfilt/detail/fft_blocks.h"

namespace volfilt::cpu {
namespace {

constexpr std::int64_t kTaskVoxels = 1 << 15;

/// Calls `work(i, scratch)` for `count` items of `voxels` each, with scratch for one item, on
/// several threads if that pays.
template <class T, class Work>
void share(std::int64_t count, std::int64_t voxels, const Work& work) {
  parallel_for(count, divide_up(kTaskVoxels, voxels), [&](std::int64_t first, std::int64_t end) {
    const RowBuffer<T> scratch(voxels, 1);
    for (std::int64_t i = first; i < end; ++i) work(i, scratch[0]);
  });
}

/// With `share` inside, a small slice stays in one core's cache and a large one uses all cores.
template <class Work>
void for_each_slice(std::int64_t count, const Work& work) {
  parallel_for(count, 1, [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t slice = first; slice < end; ++slice) work(slice);
  });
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
bool zero_unfit(T* values, std::int64_t count) {
  const auto unfit = [](T value) { return !detail::can_be_transformed(value); };
  int found = 0;  // With an int and no early exit, the search is vectorised.
  for (std::int64_t x = 0; x < count; ++x) found = unfit(values[x]) ? 1 : found;
  if (found != 0) std::replace_if(values, values + count, unfit, T{0});
  return found != 0;
}

template <class T>
void multiply_pairs(T* __restrict values, const T* __restrict by, std::int64_t reals) {
  for (std::int64_t i = 0; i < reals; i += 2) {
    const T re = values[i];
    const T im = values[i + 1];
    values[i] = re * by[i] - im * by[i + 1];
    values[i + 1] = re * by[i + 1] + im * by[i];
  }
}

/// Transforms a block and back. It goes axis by axis, which lets it skip the rows and slices that
/// are padding on the way in or halo on the way out, and cross the block only three times.
template <class T>
class BlockTransform {
 public:
  static constexpr std::int64_t kColumns = FftPlan<T>::kColumns;
  static constexpr std::int64_t kLine = 2 * kColumns;

  explicit BlockTransform(Index3 size) : size_(size) {}

  /// Of `kColumns` spectra along z, one after the other.
  std::int64_t groups() const { return size_.y * lines_; }

  /// The frequency along x and y of one spectrum in a group. Along x it may be padding.
  std::array<int, 2> frequency_of(std::int64_t group, std::int64_t column) const {
    const std::int64_t packed = group / lines_ * kColumns + column;
    return {static_cast<int>(group % lines_ * kColumns + packed / size_.y),
            static_cast<int>(packed % size_.y)};
  }

  /// Stores each group's spectra in a row of `spectra`.
  void transform(const Window<T>& input, const RowBuffer<T>& spectra) const {
    load(input);
    for_each_along_z([&](std::int64_t group, T* columns, T* /*scratch*/) {
      along_z_.forward(columns, spectra[group]);
    });
  }

  /// `input` is `output` with its halo, and `change(group, spectra)` filters it. Returns whether it
  /// took any voxel as zero, for not being finite.
  template <class Change>
  bool filter(const Window<T>& input, const View& output, const Change& change) const {
    const bool zeroed = load(input);
    for_each_along_z([&](std::int64_t group, T* columns, T* spectra) {
      along_z_.forward(columns, spectra);
      change(group, spectra);
      along_z_.inverse(spectra, columns);
    });
    save(input.size() - output.box.size, output.moved_to({}));
    return zeroed;
  }

 private:
  T* row(std::int64_t y, std::int64_t z) const { return block_[z * slice_rows_ + y]; }

  template <class Work>
  void for_each_along_z(const Work& work) const {
    share<T>(groups(), kLine * size_.z, [&](std::int64_t i, T* scratch) {
      work(i, row(i / lines_, 0) + i % lines_ * kLine, scratch);
    });
  }

  /// Fills the block with `input` and zeros, and transforms along x and y.
  bool load(const Window<T>& input) const {
    const Index3 filled = input.size();
    std::atomic<bool> zeroed{false};
    for_each_slice(size_.z, [&](std::int64_t z) {
      share<T>(size_.y, size_.x, [&](std::int64_t y, T* values) {
        const bool padding = y >= filled.y || z >= filled.z;
        std::fill(row(y, z) + (padding ? 0 : size_.x), row(y, z) + lines_ * kLine, T{0});
        if (padding) return;
        input.read_row(y, z, values);
        std::fill(values + filled.x, values + size_.x, T{0});
        if (zero_unfit(values, filled.x)) zeroed.store(true, std::memory_order_relaxed);
        along_x_.forward(values, row(y, z));
      });
      if (z >= filled.z) return;
      // The spectra go back in their packed order: to the pass along z, any order is as good.
      share<T>(lines_, kLine * size_.y, [&](std::int64_t line, T* spectra) {
        along_y_.forward(row(0, z) + line * kLine, spectra);
        for (std::int64_t y = 0; y < size_.y; ++y) {
          std::memcpy(row(y, z) + line * kLine, spectra + y * kLine, kCacheLineBytes);
        }
      });
    });
    return zeroed;
  }

  /// Transforms back along y and x, and stores the part from `start` on, which did not wrap round.
  void save(Index3 start, const View& output) const {
    for_each_slice(output.box.size.z, [&](std::int64_t slice) {
      const std::int64_t z = start.z + slice;
      share<T>(lines_, kLine * size_.y, [&](std::int64_t line, T* spectra) {
        for (std::int64_t y = 0; y < size_.y; ++y) {
          std::memcpy(spectra + y * kLine, row(y, z) + line * kLine, kCacheLineBytes);
        }
        along_y_.inverse(spectra, row(0, z) + line * kLine);
      });
      share<T>(output.box.size.y, size_.x, [&](std::int64_t y, T* values) {
        along_x_.inverse(row(start.y + y, z), values);
        std::copy_n(values + start.x, output.box.size.x, output.at<T>({0, y, slice}));
      });
    });
  }

  Index3 size_;
  std::int64_t lines_ = divide_up(size_.x + 2, kLine);  ///< In a transformed row.
  std::int64_t slice_rows_ = size_.y | 1;               ///< Odd, as a row's lines are.
  RowBuffer<T> block_{size_.x + 2, slice_rows_* size_.z};
  FftPlan<T> along_x_ = FftPlan<T>::of_row(size_.x, block_[0]);
  FftPlan<T> along_y_ = FftPlan<T>::of_columns(size_.y, block_.pitch(), block_[0]);
  FftPlan<T> along_z_ = FftPlan<T>::of_columns(size_.z, slice_rows_* block_.pitch(), block_[0]);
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
  for_each_slice(size.z, [&](std::int64_t z) {
    std::vector<T> values(size.x);
    for (std::int64_t y = 0; y < size.y; ++y) {
      input.read_row(y, z, values.data());
      std::transform(values.begin(), values.end(), &marks[z * slice + y * size.x],
                     [](T value) { return !detail::can_be_transformed(value); });
    }
    // A mark that crosses into the row before lands in its halo, which is not read.
    spread_marks(&marks[z * slice], slice, 1, kernel.x);
    spread_marks(&marks[z * slice], slice, size.x, kernel.y);
  });
  spread_marks(marks.data(), size.product(), slice, kernel.z);

  for_each_slice(output.box.size.z, [&](std::int64_t z) {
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
  const BlockTransform<T> block(blocks.transform);

  // The kernel's spectrum carries the scale of the inverse transform.
  std::vector<T> weights(operation.kernel.weights.size());
  const auto voxels = static_cast<double>(blocks.transform.product());
  std::transform(operation.kernel.weights.begin(), operation.kernel.weights.end(), weights.begin(),
                 [&](double weight) { return static_cast<T>(weight / voxels); });
  const std::int64_t reals = BlockTransform<T>::kLine * blocks.transform.z;
  const RowBuffer<T> kernel_spectra(reals, block.groups());
  block.transform({view_of(weights.data(), kernel), {{}, kernel}, Boundary::Zero}, kernel_spectra);
  const auto multiply = [&](std::int64_t group, T* spectra) {
    multiply_pairs(spectra, kernel_spectra[group], reals);
  };

  for (const Box& part : blocks.cut(output.box)) {
    const Box read{part.begin - detail::reach_before(kernel), part.size + kernel - Index3{1, 1, 1}};
    const Window<T> window(input, read, operation.boundary);
    const View target = output.cropped(part);
    if (block.filter(window, target, multiply)) restore_nans(window, kernel, target);
  }
}

template <class T>
void multiply_spectrum(const detail::Spectral& op, const ConstView& input, const View& output) {
  const Index3 size = input.box.size;
  const BlockTransform<T> block(size);
  const detail::SpectralFactors<T> factors(op, size);
  const auto multiply = [&](std::int64_t group, T* pair) {
    for (int column = 0; column < BlockTransform<T>::kColumns; ++column) {
      const auto [x, y] = block.frequency_of(group, column);
      for (int z = 0; z < size.z; ++z, pair += 2) {
        if (x <= size.x / 2) factors.apply(pair[0], pair[1], {x, y, z});
      }
    }
  };
  if (!block.filter({input, input.box, Boundary::Wrap}, output, multiply)) return;
  for_each_run(output.box, [&](Index3 first, std::int64_t count) {
    std::fill_n(output.at<T>(first), count, std::numeric_limits<T>::quiet_NaN());
  });
}

}  // namespace

void filter(const detail::Spectral& operation, const ConstView& input, const View& output) {
  visit_real_type(input.type,
                  [&](auto zero) { multiply_spectrum<decltype(zero)>(operation, input, output); });
}

void convolve_by_fft(const Convolve& operation, const ConstView& input, const View& output) {
  visit_real_type(input.type,
                  [&](auto zero) { convolve<decltype(zero)>(operation, input, output); });
}

}  // namespace volfilt::cpu
