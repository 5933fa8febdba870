#include <algorithm>
#include <vector>

#include "cpu/correlate_rows.h"
#include "cpu/fft.h"
#include "cpu/filters.h"
#include "cpu/ring.h"
#include "cpu/row_buffer.h"
#include "cpu/tile_loader.h"
#include "cpu/tiling.h"

namespace volfilt::cpu {
namespace {

/// What the threads share. Positions count from the input's corner.
template <class T>
struct Plan {
  Plan(const Convolve& convolve, const ConstView& from, const View& to)
      : operation(convolve), input(from), output(to.moved_to(to.box.begin - from.box.begin)) {}

  double cost(Index3 tile) const {
    const Index3 read = footprint(tile, taps, input.box.size);
    const std::int64_t ring = read.x * read.y * std::min(taps.z, read.z);
    const double voxel = static_cast<double>(taps.product()) +
                         static_cast<double>(taps.z) * spill_cost(ring * std::int64_t{sizeof(T)});
    return memory_cost(read) + static_cast<double>(tile.product()) * voxel + memory_cost(tile);
  }

  const Convolve& operation;
  ConstView input;
  View output;
  Index3 taps = operation.kernel.size;
  Stencil<T> stencil{taps, operation.kernel.weights};
};

/// Convolves tiles. It marches along z with a ring of the input's slices and their aprons.
template <class T>
class Worker {
 public:
  Worker(const Plan<T>& plan, Index3 largest)
      : plan_(plan),
        loader_(plan.input, plan.taps, plan.operation.boundary, largest),
        ring_(plan.taps.z, plan.input.box.size.z, plan.operation.boundary),
        zero_row_(ring_.zero_slot() * loader_.zero_row()),
        slices_(largest.x + plan.taps.x - 1, zero_row_ + 1),
        destinations_(largest.y),
        upcoming_(largest.y) {
    slices_.zero(zero_row_);
  }

  void operator()(const Box& tile) {
    loader_.start(tile);
    ring_.clear();
    const auto slice_stride = static_cast<std::int64_t>(loader_.window().size());
    for (std::int64_t z = tile.begin.z; z < tile.end().z; ++z) {
      const std::int64_t first = z - detail::reach_before(plan_.taps.z);
      slide_window_to(first);
      for (std::int64_t y = 0; y < tile.size.y; ++y) {
        destinations_[y] = plan_.output.template at<T>({tile.begin.x, tile.begin.y + y, z});
        upcoming_[y] = loader_.look_ahead(y, first + plan_.taps.z);
      }
      correlate_rows(plan_.stencil, {window_.data(), destinations_.data(), tile.size.y, tile.size.x,
                                     upcoming_.data(), slice_stride});
    }
  }

 private:
  T* row_of(std::int64_t slot, std::int64_t row) const {
    const bool zero = slot == ring_.zero_slot() || row == loader_.zero_row();
    return slices_[zero ? zero_row_ : slot * loader_.zero_row() + row];
  }

  /// Lists the rows of the slices from `first` on, and loads those that are new.
  void slide_window_to(std::int64_t first) {
    const auto load = [&](std::int64_t z, std::int64_t slot) {
      for (std::int64_t row = 0; row < loader_.rows(); ++row) {
        loader_.load(row, z, row_of(slot, row));
      }
    };
    window_.clear();
    for (std::int64_t z = first; z < first + plan_.taps.z; ++z) {
      const std::int64_t slot = ring_.fetch(z, load);
      for (const std::int64_t row : loader_.window()) window_.push_back(row_of(slot, row));
    }
  }

  const Plan<T>& plan_;
  TileLoader<T> loader_;
  Ring ring_;
  std::int64_t zero_row_;  ///< The last of `slices_`.
  RowBuffer<T> slices_;

  std::vector<const T*> window_;
  std::vector<T*> destinations_;
  std::vector<const T*> upcoming_;
};

}  // namespace

void filter(const Convolve& operation, const ConstView& input, const View& output) {
  if (output.box.empty()) return;
  if (operation.method == Convolve::Method::Fft && has_fft()) {
    convolve_by_fft(operation, input, output);
    return;
  }
  visit_real_type(input.type, [&](auto zero) {
    using T = decltype(zero);
    const Plan<T> plan(operation, input, output);
    const Index3 granule{4 * kVoxelsPerLine<T>, rows_at_once(), 1};
    const Tiling tiling(plan.output.box, granule, [&](Index3 tile) { return plan.cost(tile); });
    tiling.run([&] { return Worker<T>(plan, tiling.tile_size()); });
  });
}

}  // namespace volfilt::cpu
