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

/// The slices of the output that prefetching looks ahead.
constexpr double kAhead = 3;

template <class PositionOf>
[[gnu::flatten]] void list(Positions& __restrict positions, int count,
                           const PositionOf& position_of) {
  for (int i = 0; i < count; ++i) {
    PerAxis position = position_of(i);
    for (int axis = 0; axis < 3; ++axis) positions.along[axis][i] = position[axis];
  }
}

/// `bend` is a copy, which no store can change.
template <class F>
void list_on_voxels(const detail::Bend bend, Index3 first, int count, Positions& positions) {
  const std::int64_t offset = bend.field.offset_of(first);
  list(positions, count, [&](int i) {
    return bend.moved(point_at(first + Index3{i, 0, 0}),
                      bend.field.at<F>(offset + i * bend.field.stride[0]));
  });
}

template <class Sampler>
[[gnu::flatten]] void sample_each(const Sampler sampler, const Positions& positions, int count,
                                  typename Sampler::Value* result) {
  const auto& [xs, ys, zs] = positions.along;
  for (int i = 0; i < count; ++i) result[i] = sampler({xs[i], ys[i], zs[i]});
}

/// One thread's work. Positions come first, a batch at a time, so that the loads of many samples
/// are in flight.
class Batches {
 public:
  Batches(const detail::Sample& operation, const ConstView& input, const View& output)
      : operation_(operation), output_(output), on_voxels_(operation.has_one_field_on(output.box)) {
    visit_sampler(operation.sampling, input, [&](const auto& sampler) {
      using Sampler = std::decay_t<decltype(sampler)>;
      sample_each_ = [sampler](const Positions& positions, int count, void* result) {
        sample_each(sampler, positions, count, static_cast<typename Sampler::Value*>(result));
      };
      if constexpr (std::is_same_v<Sampler, LinearSampler>) {
        const bool fits =
            input.offset_of(input.box.end()) <= std::numeric_limits<std::int32_t>::max();
        if (fits && input.box.size.x > 1) in_vectors_ = sampler;
      }
    });
  }

  void operator()(const Box& brick) {
    for (Index3 at = brick.begin; at.z < brick.end().z; ++at.z) {
      for (at.y = brick.begin.y; at.y < brick.end().y; ++at.y) {
        for (at.x = brick.begin.x; at.x < brick.end().x; at.x += kBatch)
          make(at, static_cast<int>(std::min<std::int64_t>(kBatch, brick.end().x - at.x)));
      }
    }
  }

 private:
  void make(Index3 first, int count) {
    const std::vector<detail::Bend>& bends = operation_.bends;
    if (bends.empty()) {
      const auto [x, y, z] = operation_.straight.axes();
      const PositionsInLine line{operation_.straight(point_at({0, first.y, first.z})),
                                 x,
                                 static_cast<int>(first.x),
                                 {kAhead * z[0], kAhead * z[1], kAhead * z[2]}};
      if (in_vectors_) return sample_vectors(*in_vectors_, line, count, output_.at<float>(first));
      list(positions_, count, [=](int i) { return PerAxis{line(i, 0), line(i, 1), line(i, 2)}; });
    } else if (on_voxels_) {
      const auto list_them =
          bends[0].field.is_double ? list_on_voxels<double> : list_on_voxels<float>;
      list_them(bends[0], first, count, positions_);
    } else {
      list(positions_, count, [&](int i) {
        return through(bends.data(), static_cast<int>(bends.size()),
                       point_at(first + Index3{i, 0, 0}));
      });
    }
    if (in_vectors_)
      return sample_vectors(*in_vectors_, positions_, count, output_.at<float>(first));
    sample_each_(positions_, count, output_.address_of(first));
  }

  const detail::Sample& operation_;
  View output_;
  bool on_voxels_;
  std::function<void(const Positions&, int count, void* result)> sample_each_;
  std::optional<LinearSampler> in_vectors_;
  Positions positions_{};
};

}  // namespace

void filter(const detail::Sample& operation, const ConstView& input, const View& output) {
  if (operation.runs_along_axes()) return sample_along_axes(operation, input, output);
  Tiling(output.box, operation.bends.empty() ? kBrick : kBrickWithFields).run([&] {
    return Batches(operation, input, output);
  });
}

}  // namespace volfilt::cpu
