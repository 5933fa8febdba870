#include <algorithm>
#include <atomic>
#include <vector>

#include "cpu/correlate_rows.h"
#include "cpu/filters.h"
#include "cpu/fused_blur.h"
#include "cpu/ring.h"
#include "cpu/row_buffer.h"
#include "cpu/stream_row.h"
#include "cpu/tile_loader.h"
#include "cpu/tiling.h"
#include "volfilt/detail/correlation.h"

namespace volfilt::cpu {
namespace {

/// How long before its turn a row is fetched from memory.
constexpr std::int64_t kRowsAhead = 8;

/// An output of this size, with its input, leaves the cache before anything can read it there.
constexpr std::int64_t kLeastStreamedBytes = 48 << 20;

/// The two ends of a row are not streamed, so it should be much longer than they are.
constexpr std::size_t kLeastStreamedRowBytes = 16 * kCacheLineBytes;

/// Rows filtered along x at once: few enough to stay in the first-level cache with their sources
/// and results, but more if they are short, to repay the call.
std::int64_t rows_to_load(std::size_t row_bytes) {
  return row_bytes > 512 ? 2 : 4;
}

/// What the threads share. Positions count from the input's corner.
template <class T>
struct Plan {
  Plan(const Separable& separable, const ConstView& from, const View& to)
      : operation(separable), input(from), output(to.moved_to(to.box.begin - from.box.begin)) {}

  /// The slices that the ring holds to make one step.
  std::int64_t window(Index3 tile) const { return std::min(step, tile.z) + taps.z - 1; }

  double cost(Index3 tile) const {
    const Index3 read = footprint(tile, taps, input.box.size);
    const std::int64_t ring = operation.filters(2) ? std::min(window(tile), read.z) * tile.y : 0;
    const double spill = spill_cost((ring + read.y) * tile.x * std::int64_t{sizeof(T)});
    const auto pass = [&](std::int64_t rows, std::int64_t count, double cost_of_tap) {
      // More taps read each voxel of scratch more often.
      const double voxel = spill + static_cast<double>(count) * (cost_of_tap + spill / 24);
      return static_cast<double>(rows * tile.x) * voxel;
    };
    // Taps along x cost more, as their loads are not aligned.
    return memory_cost(read) + pass(read.y * read.z, taps.x, 1.3) +
           pass(tile.y * read.z, taps.y, 1) + pass(tile.y * tile.z, taps.z, 1) + memory_cost(tile);
  }

  /// Whether tiles of this width go to memory past the cache. That costs a copy, which does not pay
  /// once the taps are so many that the step has grown.
  bool streams(std::int64_t width) const {
    return !narrows && operation.filters(2) && step == batch &&
           width * sizeof(T) >= kLeastStreamedRowBytes && output.bytes() >= kLeastStreamedBytes;
  }

  const Separable& operation;
  ConstView input;
  View output;
  bool narrows = output.type != voxel_type_of<T>();
  Conversion narrow{voxel_type_of<T>(), output.type};
  mutable std::atomic<std::int64_t> saturated = 0;
  Index3 taps = detail::tap_counts(operation.taps);
  Stencil<T> x{{taps.x, 1, 1}, operation.taps[0]};
  Stencil<T> y{{1, taps.y, 1}, operation.taps[1]};
  Stencil<T> z{{1, taps.z, 1}, operation.taps[2]};  ///< Its rows come from different slices.
  std::int64_t batch = rows_at_once();
  /// Slices made at once. It grows with the taps, so that a ring too large for the cache is still
  /// read only a few times.
  std::int64_t step = round_up(divide_up(taps.z, 4), batch);
};

/// Filters tiles in one pass over memory. It marches along z, filters each slice in x and y into a
/// ring, and filters across the ring into the output.
template <class T>
class Worker {
 public:
  Worker(const Plan<T>& plan, Index3 largest)
      : plan_(plan),
        loader_(plan.input, plan.taps, plan.operation.boundary, largest),
        ring_(plan.window(largest), plan.input.box.size.z, plan.operation.boundary),
        slots_(ring_.slots() | 1),
        rows_to_load_(rows_to_load(largest.x * sizeof(T))),
        loaded_(largest.x + plan.taps.x - 1, rows_to_load_),
        after_x_(largest.x, loader_.zero_row() + 1),
        after_y_(largest.x, plan.operation.filters(2) ? slots_ * largest.y : 0),
        finished_(largest.x, plan.operation.filters(2) ? plan.step
                             : plan.narrows            ? largest.y
                                                       : 0) {
    for (std::int64_t row = 0; row < rows_to_load_; ++row) loaded_rows_.push_back(loaded_[row]);
    for (std::int64_t row = 0; row < loader_.zero_row(); ++row) x_rows_.push_back(after_x_[row]);
    after_x_.zero(loader_.zero_row());
    if (plan.operation.filters(2) && plan.operation.boundary == Boundary::Zero) {
      for (std::int64_t y = 0; y < largest.y; ++y) after_y_.zero(y * slots_ + ring_.zero_slot());
    }
    const std::int64_t most_rows = std::max({largest.y, plan.step, rows_to_load_});
    destinations_.resize(most_rows);
    upcoming_.resize(most_rows);
  }

  void operator()(const Box& tile) {
    tile_ = tile;
    loader_.start(tile);
    ring_.clear();
    y_window_.clear();
    for (const std::int64_t row : loader_.window()) y_window_.push_back(after_x_[row]);

    if (plan_.operation.filters(2)) {
      for (std::int64_t z = tile.begin.z; z < tile.end().z; z += plan_.step) {
        filter_z(z, std::min(plan_.step, tile.end().z - z));
      }
      if (plan_.streams(tile.size.x)) finish_streaming();
    } else {
      for (std::int64_t z = tile.begin.z; z < tile.end().z; ++z) {
        if (!plan_.narrows) {
          filter_xy(z, output_row(0, z), plan_.output.row_pitch);
          continue;
        }
        filter_xy(z, finished_[0], finished_.pitch());
        for (std::int64_t y = 0; y < tile.size.y; ++y) narrow(finished_[y], y, z);
      }
    }
    plan_.saturated += std::exchange(saturated_, 0);
  }

 private:
  T* output_row(std::int64_t y, std::int64_t z) const {
    return static_cast<T*>(plan_.output.address_of({tile_.begin.x, tile_.begin.y + y, z}));
  }

  void narrow(const T* row, std::int64_t y, std::int64_t z) {
    saturated_ += plan_.narrow(row, output_row(y, z), tile_.size.x);
  }

  void filter_x(std::int64_t z, T* const* destinations) {
    const std::int64_t rows = loader_.rows();
    if (!plan_.operation.filters(0)) {
      for (std::int64_t row = 0; row < rows; ++row) loader_.load(row, z, destinations[row]);
      return;
    }
    for (std::int64_t first = 0; first < rows; first += rows_to_load_) {
      const std::int64_t count = std::min(rows_to_load_, rows - first);
      for (std::int64_t row = 0; row < count; ++row) {
        loader_.load(first + row, z, loaded_[row]);
        upcoming_[row] = loader_.look_ahead(first + row + kRowsAhead, z);
      }
      correlate_rows(plan_.x, {loaded_rows_.data(), destinations + first, count, tile_.size.x,
                               upcoming_.data()});
    }
  }

  void filter_xy(std::int64_t z, T* destination, std::int64_t pitch) {
    for (std::int64_t y = 0; y < tile_.size.y; ++y) destinations_[y] = destination + y * pitch;
    if (!plan_.operation.filters(1)) {
      filter_x(z, destinations_.data());
      return;
    }
    filter_x(z, x_rows_.data());
    correlate_rows(plan_.y, {y_window_.data(), destinations_.data(), tile_.size.y, tile_.size.x});
  }

  /// Makes `count` slices of the output from `first` on.
  void filter_z(std::int64_t first, std::int64_t count) {
    const std::int64_t pitch = slots_ * after_y_.pitch();
    const auto fill = [&](std::int64_t z, std::int64_t slot) {
      filter_xy(z, after_y_[slot], pitch);
    };
    const std::int64_t begin = first - detail::reach_before(plan_.taps.z);
    z_window_.clear();
    for (std::int64_t z = begin; z < begin + count + plan_.taps.z - 1; ++z) {
      z_window_.push_back(after_y_[ring_.fetch(z, fill)]);
    }

    for (std::int64_t y = 0; y < tile_.size.y; ++y) {
      if (y > 0) {
        for (const T*& row : z_window_) row += pitch;
      }
      if (plan_.streams(tile_.size.x)) {
        stream_rows(y, first, count);
      } else {
        store_rows(y, first, count);
      }
    }
  }

  /// Filters `z_window_` into row `y` of `count` slices from `first` on.
  void store_rows(std::int64_t y, std::int64_t first, std::int64_t count) {
    for (std::int64_t z = 0; z < count; ++z) {
      destinations_[z] = plan_.narrows ? finished_[z] : output_row(y, first + z);
      upcoming_[z] = output_row(std::min(y + 1, tile_.size.y - 1), first + z);
    }
    correlate_rows(plan_.z,
                   {z_window_.data(), destinations_.data(), count, tile_.size.x, upcoming_.data()});
    for (std::int64_t z = 0; plan_.narrows && z < count; ++z) narrow(finished_[z], y, first + z);
  }

  /// The same, past the cache. It goes through scratch, as streaming is fast only row by row.
  void stream_rows(std::int64_t y, std::int64_t first, std::int64_t count) {
    for (std::int64_t z = 0; z < count; ++z) {
      destinations_[z] = finished_[z];
      prefetch_ends(output_row(y, first + z), tile_.size.x * sizeof(T));
    }
    correlate_rows(plan_.z, {z_window_.data(), destinations_.data(), count, tile_.size.x});
    for (std::int64_t z = 0; z < count; ++z) {
      stream_row(output_row(y, first + z), finished_[z], tile_.size.x * sizeof(T));
    }
  }

  const Plan<T>& plan_;
  Box tile_;
  TileLoader<T> loader_;
  Ring ring_;
  std::int64_t slots_;  ///< Odd, for the reason that a `RowBuffer`'s pitch is.
  std::int64_t rows_to_load_;
  std::int64_t saturated_ = 0;

  RowBuffer<T> loaded_;
  RowBuffer<T> after_x_;
  RowBuffer<T> after_y_;   ///< Row `y * slots_ + slot`, so that filtering z reads it in order.
  RowBuffer<T> finished_;  ///< Rows that are yet to be streamed or narrowed.

  std::vector<const T*> loaded_rows_;
  std::vector<T*> x_rows_;
  std::vector<const T*> y_window_;
  std::vector<const T*> z_window_;
  std::vector<T*> destinations_;
  std::vector<const T*> upcoming_;
};

template <class T>
std::int64_t run(const Separable& operation, const ConstView& input, const View& output) {
  if (output.box.empty()) return 0;
  const Plan<T> plan(operation, input, output);
  const Index3 granule{4 * kVoxelsPerLine<T>, plan.batch, operation.filters(2) ? plan.batch : 1};
  const Tiling tiling(plan.output.box, granule, [&](Index3 tile) { return plan.cost(tile); });
  tiling.run([&] { return Worker<T>(plan, tiling.tile_size()); });
  return plan.saturated;
}

}  // namespace

void filter(const Separable& operation, const ConstView& input, const View& output) {
  visit_real_type(input.type, [&](auto zero) { run<decltype(zero)>(operation, input, output); });
}

std::int64_t blur(const Separable& operation, const ConstView& input, const View& output) {
  return run<float>(operation, input, output);
}

}  // namespace volfilt::cpu
