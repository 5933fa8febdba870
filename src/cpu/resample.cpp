// Filters in which each output takes a value from elsewhere in the input.

#include <algorithm>
#include <array>

#include "cpu/filters.h"
#include "cpu/tiling.h"
#include "volfilt/detail/warp_voxel.h"

namespace volfilt::cpu {
namespace {

/// Positions come first, a batch at a time, so that the loads of many samples are in flight
/// together. `warp` is a copy, which no store can change.
template <class T, class F>
[[gnu::flatten]] void warp_run(const detail::WarpVoxel<T, F> warp, Index3 first, std::int64_t count,
                               T* result) {
  constexpr std::int64_t kBatch = 64;
  std::array<PerAxis, kBatch> positions;
  for (std::int64_t x = 0; x < count; x += kBatch) {
    const std::int64_t batch = std::min(kBatch, count - x);
    for (std::int64_t i = 0; i < batch; ++i) {
      positions[i] = warp.position(first + Index3{x + i, 0, 0});
    }
    for (std::int64_t i = 0; i < batch; ++i) result[x + i] = warp.sample(positions[i]);
  }
}

/// `first` counts from the input's corner.
template <class T>
void pad_run(Boundary boundary, const ConstView& input, Index3 first, std::int64_t count,
             T* result) {
  const Index3 size = input.box.size;
  const std::int64_t y = source_index(first.y, size.y, boundary);
  const std::int64_t z = source_index(first.z, size.z, boundary);
  if (y < 0 || z < 0) {
    std::fill_n(result, count, T{0});
    return;
  }
  const T* const row = input.at<T>(input.box.begin + Index3{0, y, z});
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t x = source_index(first.x + i, size.x, boundary);
    result[i] = x < 0 ? 0 : row[x];
  }
}

}  // namespace

void filter(const Warp& operation, const ConstView& input, const View& output) {
  visit_real_type(input.type, [&](auto voxel) {
    visit_real_type(operation.field.samples.view.type, [&](auto component) {
      using T = decltype(voxel);
      const detail::WarpVoxel<T, decltype(component)> warp(operation, input, output.box);
      for_each_run(output.box, [&](Index3 first, std::int64_t count) {
        warp_run(warp, first, count, output.at<T>(first));
      });
    });
  });
}

void filter(const detail::Pad& operation, const ConstView& input, const View& output) {
  visit_real_type(input.type, [&](auto zero) {
    using T = decltype(zero);
    for_each_run(output.box, [&](Index3 first, std::int64_t count) {
      pad_run(operation.boundary, input, first - input.box.begin, count, output.at<T>(first));
    });
  });
}

}  // namespace volfilt::cpu
