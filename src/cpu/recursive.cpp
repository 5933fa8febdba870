#include <algorithm>

#include "cpu/filters.h"
#include "cpu/flush_denormals.h"
#include "cpu/recurse_columns.h"
#include "cpu/row_buffer.h"
#include "cpu/tiling.h"
#include "cpu/transpose.h"

namespace volfilt::cpu {
namespace {

constexpr std::int64_t kRowsAhead = 8;

/// What the threads share. A panel is lines side by side along `across`, as the columns of a
/// matrix.
template <class T>
struct Plan {
  Plan(const RecursiveGaussian& gaussian, const ConstView& from, const View& to)
      : recursion(detail::gaussian_recursion<T>(gaussian)),
        input(from),
        output(to),
        axis(gaussian.axis) {}

  /// A tile holds whole lines, and whole strips of them.
  Index3 granule() const {
    Index3 size{1, 1, 1};
    size[axis] = output.box.size[axis];
    size[across] = kStripWidth<T>;
    return size;
  }

  double cost(Index3 tile) const {
    const std::int64_t panel = tile[across] * length;
    return 2 * memory_cost(tile) +
           static_cast<double>(tile.product()) *
               (kFmas + kUses * spill_cost(panel * std::int64_t{sizeof(T)}));
  }

  static constexpr double kFmas = 25;
  static constexpr double kUses = 8;  // Of each voxel of the panel, prefetches included.

  detail::Recursion<T> recursion;
  ConstView input;
  View output;
  int axis;
  int across = axis == 0 ? 1 : 0;
  int outer = axis == 2 ? 1 : 2;
  std::int64_t length = input.box.size[axis];
  std::int64_t first = output.box.begin[axis] - input.box.begin[axis];
  std::int64_t last = first + output.box.size[axis];
};

/// Filters tiles a panel at a time. Both directions run in the cache, on a copy of the panel.
template <class T>
class Worker {
 public:
  Worker(const Plan<T>& plan, Index3 largest)
      : plan_(plan),
        widest_(plan.axis == 0 ? kStripWidth<T> : largest.x),
        panel_(widest_, plan.length),
        scratch_(kStripWidth<T>, plan.last) {
    // The columns that fill up a strip are filtered too.
    for (std::int64_t n = 0; n < plan.length; ++n) panel_.zero(n);
  }

  void operator()(const Box& tile) {
    // A state decays through the denormals wherever the background is zero.
    const FlushDenormals flush;
    const int outer = plan_.outer;
    const int across = plan_.across;
    for (Index3 at = tile.begin; at[outer] < tile.end()[outer];) {
      const std::int64_t width = std::min(widest_, tile.end()[across] - at[across]);
      Index3 next = at;
      next[across] += width;
      if (next[across] == tile.end()[across]) {
        next[across] = tile.begin[across];
        ++next[outer];
      }
      filter_panel(at, width, next[outer] < tile.end()[outer] ? next : at);
      at = next;
    }
  }

 private:
  void filter_panel(Index3 corner, std::int64_t width, Index3 next_corner) {
    const Matrix<T> output = rows_at(plan_.output, corner);
    load(input_at(corner), width);
    for (std::int64_t x = 0; x < width; x += kStripWidth<T>) {
      recurse_columns(plan_.recursion, {{panel_[0] + x, panel_.pitch()},
                                        plan_.length,
                                        plan_.first,
                                        plan_.last,
                                        scratch_[0],
                                        cache_lines(input_at(next_corner), x),
                                        cache_lines(output, x)});
    }
    store(output, width);
  }

  Matrix<const T> input_at(Index3 corner) const {
    corner[plan_.axis] = plan_.input.box.begin[plan_.axis];
    return rows_at(plan_.input, corner);
  }

  /// Where the strip at `x` lies. Along x it is taken to have no gaps, as this is only a hint.
  template <class Voxel>
  Matrix<Voxel> cache_lines(Matrix<Voxel> panel, std::int64_t x) const {
    return {panel.voxels + x, plan_.axis == 0 ? kStripWidth<T> : panel.pitch};
  }

  template <class Void>
  auto rows_at(const BasicView<Void>& view, Index3 corner) const {
    auto* const voxels = view.template at<T>(corner);
    return Matrix<std::remove_pointer_t<decltype(voxels)>>{
        voxels, plan_.axis == 2 ? view.slice_pitch : view.row_pitch};
  }

  void load(Matrix<const T> from, std::int64_t width) const {
    const Matrix<T> to{panel_[0], panel_.pitch()};
    if (plan_.axis == 0) return transpose(from, to, width, plan_.length);
    copy_rows(from, to, plan_.length, width);
  }

  void store(Matrix<T> to, std::int64_t width) const {
    const Matrix<const T> from{panel_[plan_.first], panel_.pitch()};
    const std::int64_t length = plan_.last - plan_.first;
    if (plan_.axis == 0) return transpose(from, to, length, width);
    copy_rows(from, to, length, width);
  }

  static void copy_rows(Matrix<const T> from, Matrix<T> to, std::int64_t rows, std::int64_t width) {
    for (std::int64_t n = 0; n < rows; ++n) {
      const std::int64_t ahead = std::min(n + kRowsAhead, rows - 1);
      prefetch(from[ahead], width);
      prefetch(to[ahead], width);
      std::copy_n(from[n], width, to[n]);
    }
  }

  const Plan<T>& plan_;
  std::int64_t widest_;
  RowBuffer<T> panel_;
  RowBuffer<T> scratch_;
};

}  // namespace

void filter(const RecursiveGaussian& operation, const ConstView& input, const View& output) {
  if (output.box.empty()) return;
  visit_real_type(input.type, [&](auto zero) {
    using T = decltype(zero);
    const Plan<T> plan(operation, input, output);
    const Tiling tiling(output.box, plan.granule(), [&](Index3 tile) { return plan.cost(tile); });
    tiling.run([&] { return Worker<T>(plan, tiling.tile_size()); });
  });
}

}  // namespace volfilt::cpu
