// For one offset, the distances of all patches are a box sum of squared differences. A second box
// sum gives each voxel the weights of all the patches that hold it. The opposite offset shares
// both.

#include "cpu/filters.h"
#include "cpu/flush_denormals.h"
#include "cpu/nlmeans_tile.h"
#include "cpu/tiling.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/nlmeans.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volfilt::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Lanes = hn::CappedTag<T, kVoxelsPerLine<T>>;
template <class T>
constexpr std::int64_t kLanes = hn::MaxLanes(Lanes<T>{});

template <class T>
HWY_INLINE hn::Vec<Lanes<T>> sum_along_x(const T* centre, std::int64_t radius) {
  const Lanes<T> d;
  auto sum = hn::LoadU(d, centre);
  for (std::int64_t i = 1; i <= radius; ++i)
    sum = hn::Add(sum, hn::Add(hn::LoadU(d, centre - i), hn::LoadU(d, centre + i)));
  return sum;
}

/// The latest rows along y or z, for a box sum. It adds them from the oldest on, so that a voxel's
/// place in the tile changes no bit.
template <class T>
class History {
 public:
  /// `turn` counts the rows, from 0 or more.
  HWY_INLINE History(T* rows, std::int64_t pitch, std::int64_t radius, std::int64_t turn)
      : rows_(rows), pitch_(pitch), count_(2 * radius), oldest_(radius > 0 ? turn % count_ : 0) {}

  /// Returns the sum that `newest` completes, and keeps it in place of the oldest.
  HWY_INLINE hn::Vec<Lanes<T>> push(hn::Vec<Lanes<T>> newest, std::int64_t x) const {
    const Lanes<T> d;
    auto sum = newest;
    for (std::int64_t age = 0; age < count_; ++age) {
      const std::int64_t row = oldest_ + age - (oldest_ + age < count_ ? 0 : count_);
      sum = hn::Add(sum, hn::Load(d, rows_ + row * pitch_ + x));
    }
    if (count_ > 0) hn::Store(newest, d, rows_ + oldest_ * pitch_ + x);
    return sum;
  }

 private:
  T* rows_;
  std::int64_t pitch_;
  std::int64_t count_;
  std::int64_t oldest_;
};

/// Adds a row of neighbours to the sums of row `y` of slice `z`, if the tile has that.
template <class T>
HWY_INLINE void add_row(const PatchTile<T>& tile, std::int64_t y, std::int64_t z, std::int64_t away,
                        const T* likenesses, std::int64_t radius) {
  if (y < 0 || y >= tile.size().y || z < 0 || z >= tile.size().z) return;
  const Lanes<T> d;
  const std::int64_t width = tile.pitch();
  const T* const others = tile.averaged(z) + y * width + away;
  T* const sums = tile.sums(z) + y * width;
  T* const weights = tile.weights(z) + y * width;
  for (std::int64_t x = 0; x < width; x += kLanes<T>) {
    const auto weight = sum_along_x(likenesses + x, radius);
    hn::Store(hn::MulAdd(weight, hn::LoadU(d, others + x), hn::Load(d, sums + x)), d, sums + x);
    hn::Store(hn::Add(weight, hn::Load(d, weights + x)), d, weights + x);
  }
}

/// Adds to each voxel's sums its neighbours at `offset` and at its opposite. Each row goes through
/// all stages while it is in the first-level cache, and each lags a patch's radius behind the last.
/// The compiler unrolls the box sums of a patch that is known to be a `Cube` of three a side.
template <class T, bool Cube>
HWY_NOINLINE void add_neighbours(const PatchTile<T>& tile, Index3 offset) {
  const Lanes<T> d;
  const Index3 radius = Cube ? Index3{1, 1, 1} : tile.op().patch_radius;
  const Index3 lag = radius + radius;
  const std::int64_t width = tile.pitch();
  const std::int64_t plane = tile.plane_pitch();
  const std::int64_t away = offset.x + offset.y * width + offset.z * plane;
  const Index3 to_slope = detail::PatchMeans::halfway(offset) - Index3{0, radius.y, radius.z};
  T* const distances = tile.spare_plane(2 * lag.z);
  T* const likenesses = tile.spare_plane(2 * lag.z + 1);
  T* const rows = tile.spare_plane(2 * lag.z + 2) - lag.y * width;
  const auto intercept = hn::Set(d, detail::Likeness<T>::kIntercept);
  const auto one = hn::Set(d, 1);

  // Weights are needed in the tile, and at the voxels whose neighbours are in it.
  const Index3 first{0, std::min<std::int64_t>(-offset.y, 0), -offset.z};
  const Index3 end = tile.size() + Index3{0, std::max<std::int64_t>(-offset.y, 0), 0};
  for (std::int64_t z = first.z - lag.z; z < end.z + lag.z; ++z) {
    for (std::int64_t y = first.y - lag.y; y < end.y + lag.y; ++y) {
      const Index3 turn = Index3{0, y, z} - first + lag;
      const T* const own = tile.compared(z) + y * width;
      const History<T> squares_in_z(tile.spare_plane(0) + y * width, plane, radius.z, turn.z);
      const History<T> squares_in_y(rows, width, radius.y, turn.y);
      for (std::int64_t x = 0; x < width; x += kLanes<T>) {
        const auto difference = hn::Sub(hn::LoadU(d, own + away + x), hn::Load(d, own + x));
        const auto square = hn::Mul(difference, difference);
        hn::Store(squares_in_y.push(squares_in_z.push(square, x), x), d, distances + x);
      }
      if (z < first.z || y < first.y) continue;

      const T* const slopes = tile.slopes(z + to_slope.z) + (y + to_slope.y) * width + to_slope.x;
      const History<T> weights_in_z(tile.spare_plane(lag.z) + y * width, plane, radius.z, turn.z);
      const History<T> weights_in_y(rows + lag.y * width, width, radius.y, turn.y);
      for (std::int64_t x = 0; x < width; x += kLanes<T>) {
        const auto line = hn::NegMulAdd(sum_along_x(distances + x, radius.x),
                                        hn::LoadU(d, slopes + x), intercept);
        const auto root = hn::Min(hn::Max(line, hn::Zero(d)), one);
        hn::Store(weights_in_y.push(weights_in_z.push(hn::Mul(root, root), x), x), d,
                  likenesses + x);
      }
      if (z < first.z + lag.z || y < first.y + lag.y) continue;

      add_row(tile, y - lag.y, z - lag.z, away, likenesses, radius.x);
      add_row(tile, y - lag.y + offset.y, z - lag.z + offset.z, -away, likenesses - offset.x,
              radius.x);
    }
  }
}

void add_float32(const PatchTile<float>& tile, Index3 offset) {
  if (tile.op().patch_radius == Index3{1, 1, 1}) return add_neighbours<float, true>(tile, offset);
  add_neighbours<float, false>(tile, offset);
}

void add_float64(const PatchTile<double>& tile, Index3 offset) {
  add_neighbours<double, false>(tile, offset);
}

}  // namespace
}  // namespace volfilt::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volfilt::cpu {
namespace {

HWY_EXPORT(add_float32);
HWY_EXPORT(add_float64);

void add_neighbours(const PatchTile<float>& tile, Index3 offset) {
  HWY_DYNAMIC_DISPATCH(add_float32)(tile, offset);
}

void add_neighbours(const PatchTile<double>& tile, Index3 offset) {
  HWY_DYNAMIC_DISPATCH(add_float64)(tile, offset);
}

/// A small tile repeats its aprons, and a large one takes memory and leaves the cache.
double tile_cost(const detail::PatchMeans& op, Index3 tile) {
  constexpr double kCostOfAPair = 40;
  constexpr double kVoxelsAtHalfSpeed = 3e6;
  constexpr std::int64_t kCostOfARow = 32;  // In voxels.
  const Index3 apron = op.overlap() + op.overlap() + detail::PatchMeans::halfway(op.search_radius);
  const Index3 visited{round_up(tile.x + 2 * op.halo().x, kVoxelsPerLine<float>) + kCostOfARow,
                       tile.y + apron.y, tile.z + apron.z};
  return kCostOfAPair * detail::window_voxels(op.search_radius) / 2 *
         static_cast<double>(visited.product()) *
         (1 + static_cast<double>(tile.product()) / kVoxelsAtHalfSpeed);
}

}  // namespace

void filter(const detail::PatchMeans& operation, const ConstView& input, const View& output) {
  if (output.box.empty()) return;
  const Tiling tiling(output.box, {8, 1, 1},
                      [&](Index3 tile) { return tile_cost(operation, tile); });
  visit_real_type(input.type, [&](auto zero) {
    tiling.run([&] {
      return [&, tile = PatchTile<decltype(zero)>(operation, tiling.tile_size())](
                 const Box& box) mutable {
        tile.load(input, box);
        if (tile.is_wanted()) {
          const FlushDenormals flush;
          detail::for_each_later_neighbour(operation.search_radius,
                                           [&](Index3 offset) { add_neighbours(tile, offset); });
        }
        tile.store(input, output);
      };
    });
  });
}

}  // namespace volfilt::cpu
#endif
