#include <algorithm>
#include <array>
#include <limits>

#include "cpu/filters.h"
#include "cpu/sample_vectors.h"
#include "cpu/tiling.h"
#include "volfilt/detail/warp_voxel.h"

namespace volfilt::cpu {
namespace {

/// Positions come first, a batch at a time, so that the loads of many samples are in flight
/// together. `warp` is a copy, which no store can change.
template <class T, class F, class SampleBatch>
[[gnu::flatten]] void warp_run(const detail::WarpVoxel<T, F> warp, Index3 first, std::int64_t count,
                               T* result, const SampleBatch& sample_batch) {
  Positions positions;
  for (std::int64_t x = 0; x < count; x += Positions::kCount) {
    const std::int64_t batch = std::min(Positions::kCount, count - x);
    for (std::int64_t i = 0; i < batch; ++i) {
      const PerAxis position = warp.position(first + Index3{x + i, 0, 0});
      for (int axis = 0; axis < 3; ++axis) positions.along[axis][i] = position[axis];
    }
    if (batch == Positions::kCount && sample_batch(positions, result + x)) continue;
    const auto& [xs, ys, zs] = positions.along;
    for (std::int64_t i = 0; i < batch; ++i) result[x + i] = warp.sample({xs[i], ys[i], zs[i]});
  }
}

/// A function that samples a whole batch with vectors, or returns false where they do not serve.
template <class T>
auto batch_sampler(const Warp& op, const ConstView& input) {
  const bool serves = op.interpolation == Warp::Interpolation::Linear &&
                      input.offset_of(input.box.end()) <= std::numeric_limits<std::int32_t>::max();
  const Index3 size = input.box.size;
  const detail::Samples<T> samples{
      static_cast<const T*>(input.data),
      {static_cast<int>(size.x), static_cast<int>(size.y), static_cast<int>(size.z)},
      {1, input.row_pitch, input.slice_pitch}};
  const auto outside = static_cast<T>(op.outside);
  return [=]([[maybe_unused]] const Positions& positions, [[maybe_unused]] T* result) {
    if constexpr (std::is_same_v<T, float>) {
      if (serves) sample_vectors(samples, positions, outside, result);
    }
    return serves && std::is_same_v<T, float>;
  };
}

}  // namespace

void filter(const Warp& operation, const ConstView& input, const View& output) {
  visit_real_type(input.type, [&](auto voxel) {
    visit_real_type(operation.field.samples.view.type, [&](auto component) {
      using T = decltype(voxel);
      const detail::WarpVoxel<T, decltype(component)> warp(operation, input, output.box);
      const auto sample_batch = batch_sampler<T>(operation, input);
      for_each_run(output.box, [&](Index3 first, std::int64_t count) {
        warp_run(warp, first, count, output.at<T>(first), sample_batch);
      });
    });
  });
}

}  // namespace volfilt::cpu
