#include "volfilt/detail/route.h"

#include <algorithm>
#include <cmath>

#include "volfilt/detail/sampler.h"

namespace volfilt::detail {
namespace {

using Displacement = Route::Displacement;

/// Grids whose spacings are in a ratio of larger numbers than this have few ties.
constexpr int kLargestDenominator = 16;

void tidy_row(PerAxis& row, double& shift, Index3 size, double tolerance) {
  const PerAxis far = point_at(size - Index3{1, 1, 1});
  const auto is_smaller = [](double a, double b) { return std::abs(a) < std::abs(b); };
  const auto main = std::max_element(row.begin(), row.end(), is_smaller) - row.begin();
  double drift = 0;
  for (int axis = 0; axis < 3; ++axis) drift += axis == main ? 0 : std::abs(row[axis]) * far[axis];
  if (drift > tolerance) return;
  for (int axis = 0; axis < 3; ++axis) row[axis] = axis == main ? row[axis] : 0;

  for (int parts = 1; parts <= kLargestDenominator; ++parts) {
    const double scale = std::round(row[main] * parts) / parts;
    const double start = std::round(shift * 2 * parts) / (2 * parts);
    const double at_far_end = (scale - row[main]) * far[main] + start - shift;
    if (drift + std::max(std::abs(start - shift), std::abs(at_far_end)) > tolerance) continue;
    row[main] = scale;
    shift = start;
    return;
  }
}

void tidy_map(AffineMap& map, Index3 size, double tolerance) {
  for (int axis = 0; axis < 3; ++axis) tidy_row(map.rows[axis], map.shift[axis], size, tolerance);
}

std::optional<Bounds> displaced(const std::optional<Bounds>& bounds, const Displacement& by) {
  if (!bounds || !by.longest) return std::nullopt;
  const double most = *by.longest;
  const Bounds offsets = Bounds{{-most, -most, -most}, {most, most, most}}.mapped(by.to_offset);
  Bounds result = bounds->mapped(by.to_next);
  for (int axis = 0; axis < 3; ++axis) {
    result.low[axis] += offsets.low[axis];
    result.high[axis] += offsets.high[axis];
  }
  return result;
}

/// The slices from `first` up to `end`. `memory` gets what must outlive them.
FieldSlices imported(const VectorField& field, std::int64_t first, std::int64_t end,
                     Executor& executor, std::vector<ConstBuffer>& memory) {
  const ConstView samples = field.samples.view.moved_to({});
  const Index3 size = field.size();
  const bool planar = field.layout == VectorField::Layout::Planar;
  FieldSlices slices{{},
                     samples.type == VoxelType::Float64,
                     {},
                     static_cast<int>(first),
                     point_at({size.x - 1, size.y - 1, end - 1})};
  for (int i = 0; i < field.components; ++i) {
    if (planar || i == 0) {
      const Box part = samples.box.with_range(2, i * size.z + first, i * size.z + end);
      memory.push_back(executor.import(samples.cropped(part)));
    }
    const ConstView& held = memory.back().view;
    slices.components[i] = held.address_of(held.box.begin + Index3{planar ? 0 : i, 0, 0});
    slices.stride = {planar ? 1 : field.components, held.row_pitch, held.slice_pitch};
  }
  return slices;
}

}  // namespace

Bounds Bounds::mapped(const AffineMap& map) const {
  Bounds result{map.shift, map.shift};
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      result.low[i] += std::min(map.rows[i][j] * low[j], map.rows[i][j] * high[j]);
      result.high[i] += std::max(map.rows[i][j] * low[j], map.rows[i][j] * high[j]);
    }
  }
  return result;
}

Box Bounds::voxels_within(int radius, const Box& volume) const {
  constexpr double kRounding = 1e-6;
  const Bounds limits = of(volume);
  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    const auto index = [&](double position) {
      return static_cast<std::int64_t>(
          std::fmin(std::fmax(std::floor(position), limits.low[axis]), limits.high[axis]));
    };
    box = box.with_range(axis, index(low[axis] - kRounding - (radius - 1)),
                         index(high[axis] + kRounding + radius) + 1);
  }
  return box;
}

bool Bounds::meet(const Box& box) const {
  const Bounds centres = of(box);
  for (int axis = 0; axis < 3; ++axis) {
    if (high[axis] + kTie < centres.low[axis] - 0.5 || low[axis] + kTie >= centres.high[axis] + 0.5)
      return false;
  }
  return true;
}

Route& Route::then(const AffineMap& map) {
  straight_ = map.after(straight_);
  if (displacements_.empty()) return *this;
  Displacement& last = displacements_.back();
  last.to_next = map.after(last.to_next);
  last.to_offset = AffineMap{map.rows}.after(last.to_offset);
  return *this;
}

Route& Route::then(Displacement displacement) {
  const AffineMap before = displacements_.empty() ? straight_ : AffineMap{};
  straight_ = displacement.to_next.after(straight_);
  displacement.to_field = displacement.to_field.after(before);
  displacement.to_next = displacement.to_next.after(before);
  displacements_.push_back(std::move(displacement));
  return *this;
}

void Route::tidy(Index3 size, double tolerance) {
  tidy_map(straight_, size, tolerance);
  if (!displacements_.empty()) tidy_map(displacements_[0].to_field, size, tolerance);
  if (displacements_.size() == 1) displacements_[0].to_next = straight_;
}

bool Route::meets_voxels(int axis) const {
  const auto is_whole = [](double value) { return value == std::floor(value); };
  const PerAxis& row = straight_.rows[axis];
  return displacements_.empty() && is_whole(straight_.shift[axis]) &&
         std::all_of(row.begin(), row.end(), is_whole);
}

std::optional<Bounds> Route::bounds(const Box& region) const {
  std::optional<Bounds> result = Bounds::of(region);
  if (displacements_.empty()) return result->mapped(straight_);
  for (const Displacement& each : displacements_) result = displaced(result, each);
  return result;
}

void Route::sample(const Sampling& sampling, const Task& task, double fmas_per_voxel) const {
  Sample primitive{sampling, straight_};
  std::vector<ConstBuffer> memory;
  std::optional<Bounds> points = Bounds::of(task.output.box);
  for (const Displacement& each : displacements_) {
    const Box whole{{}, each.field.size()};
    const Box part = points ? points->mapped(each.to_field).voxels_within(1, whole) : whole;
    Bend bend{imported(each.field, part.begin.z, part.end().z, task.executor, memory),
              each.to_field,
              each.to_next,
              each.to_offset,
              {},
              {}};
    for (int axis = 0; axis < 3; ++axis) {
      const bool ends = each.ends_at_faces && axis < each.field.components;
      bend.low[axis] = ends ? -0.5 - kTie : -HUGE_VAL;
      bend.high[axis] = ends ? static_cast<double>(whole.size[axis]) - 0.5 - kTie : HUGE_VAL;
    }
    primitive.bends.push_back(bend);
    points = displaced(points, each);
  }
  task.filter_in_pieces(primitive, fmas_per_voxel);
}

}  // namespace volfilt::detail
