#include <algorithm>
#include <limits>

#include "cpu/along_axes.h"
#include "cpu/filters.h"
#include "cpu/sample_vectors.h"
#include "cpu/tiling.h"

namespace volfilt::cpu {
namespace {

using detail::point_at;

/// A brick's part of the input stays in the cache, however it is turned. A field is read best in
/// long rows.
constexpr Index3 kBrick{128, 32, 32};
constexpr Index3 kBrickWithFields{1024, 32, 8};

template <class PositionOf>
[[gnu::flatten]] void list(Positions& __restrict positions, const PositionOf& position_of) {
  for (int i = 0; i < positions.count; ++i) {
    const PerAxis position = position_of(i);
    for (int axis = 0; axis < 3; ++axis) positions.along[axis][i] = position[axis];
  }
}

/// `bend` is a copy, which no store can change.
template <class F>
void list_on_voxels(const detail::Bend bend, Index3 first, Positions& positions) {
  const std::int64_t offset = bend.field.offset_of(first);
  list(positions, [&](int i) {
    return bend.moved(point_at(first + Index3{i, 0, 0}),
                      bend.field.at<F>(offset + i * bend.field.stride[0]));
  });
}

void list_positions(const detail::Sample& operation, bool on_voxels, Index3 first,
                    Positions& positions) {
  const std::vector<detail::Bend>& bends = operation.bends;
  if (on_voxels) {
    const auto list_them = bends[0].field.is_double ? list_on_voxels<double> : list_on_voxels<float>;
    return list_them(bends[0], first, positions);
  }
  if (bends.empty()) {
    const PerAxis start = operation.straight(point_at({0, first.y, first.z}));
    const PerAxis step = operation.straight.axes()[0];
    return list(positions, [=, left = static_cast<int>(first.x)](int i) {
      const double x = left + i;
      return PerAxis{start[0] + x * step[0], start[1] + x * step[1], start[2] + x * step[2]};
    });
  }
  list(positions, [&](int i) {
    return through(bends.data(), static_cast<int>(bends.size()), point_at(first + Index3{i, 0, 0}));
  });
}

/// `sampler` is a copy, which no store can change.
template <class Sampler>
[[gnu::flatten]] void sample_each(const Sampler sampler, const Positions& positions,
                                  typename Sampler::Value* result) {
  const auto& [xs, ys, zs] = positions.along;
  for (int i = 0; i < positions.count; ++i) result[i] = sampler({xs[i], ys[i], zs[i]});
}

using SampleBatch = std::function<void(const Positions&, void* result)>;

template <class Sampler>
SampleBatch batch_sampler(const Sampler& sampler, const ConstView& input) {
  if constexpr (std::is_same_v<Sampler, LinearSampler>) {
    if (input.offset_of(input.box.end()) <= std::numeric_limits<std::int32_t>::max()) {
      return [sampler](const Positions& positions, void* result) {
        sample_vectors(sampler, positions, static_cast<float*>(result));
      };
    }
  }
  return [sampler](const Positions& positions, void* result) {
    sample_each(sampler, positions, static_cast<typename Sampler::Value*>(result));
  };
}

}  // namespace

void filter(const detail::Sample& operation, const ConstView& input, const View& output) {
  if (operation.runs_along_axes()) return sample_along_axes(operation, input, output);
  SampleBatch sample_batch;
  visit_sampler(operation.sampling, input,
                [&](const auto& sampler) { sample_batch = batch_sampler(sampler, input); });
  const bool on_voxels = operation.has_one_field_on(output.box);

  // Positions come first, a batch at a time, so that the loads of many samples are in flight.
  Tiling(output.box, operation.bends.empty() ? kBrick : kBrickWithFields).run([&] {
    return [&, positions = Positions{}](const Box& brick) mutable {
      for (Index3 at = brick.begin; at.z < brick.end().z; ++at.z) {
        for (at.y = brick.begin.y; at.y < brick.end().y; ++at.y) {
          for (at.x = brick.begin.x; at.x < brick.end().x; at.x += Positions::kMost) {
            positions.count =
                static_cast<int>(std::min<std::int64_t>(Positions::kMost, brick.end().x - at.x));
            list_positions(operation, on_voxels, at, positions);
            sample_batch(positions, output.address_of(at));
          }
        }
      }
    };
  });
}

}  // namespace volfilt::cpu
