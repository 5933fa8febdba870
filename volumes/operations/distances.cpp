#include "volfilt/detail/distances.h"

#include <algorithm>
#include <cmath>

#include "volfilt/detail/checks.h"
#include "volfilt/detail/grids.h"
#include "volfilt/detail/task.h"

namespace volfilt::detail {
namespace {

constexpr Effort kEffort{4, 200};

/// Squares of steps that differ by more would leave float32.
constexpr double kWidestRatio = 1e9;

}  // namespace

std::array<float, 3> Distances::steps_for(const PerAxis& semi_axes) {
  std::array<float, 3> result{};
  // Any step over the radius leaves its axis alone.
  for (int axis = 0; axis < 3; ++axis)
    result[axis] = static_cast<float>(longest_of(semi_axes) / std::max(semi_axes[axis], 0.5));
  return result;
}

double Distances::longest_of(const PerAxis& semi_axes) {
  return std::max(*std::max_element(semi_axes.begin(), semi_axes.end()), 1.0);
}

void DistanceMap::validate() const {
  const auto [finest, widest] = std::minmax_element(spacing.begin(), spacing.end());
  check_positive(static_cast<float>(*finest), "the spacing");
  if (*widest > kWidestRatio * *finest)
    throw UnfitData(
        text("the spacings ", listed(spacing), " differ by over ", kWidestRatio, " times"));
}

std::string DistanceMap::describe() const {
  return side == Side::Signed ? "signed distance"
                              : text("distance to ", side == Side::Inside ? "zero" : "the mask");
}

Traits DistanceMap::traits() const {
  return {Values::Maps,
          Types::only(type, VoxelType::Float32),
          Nan::Stays,
          (side == Side::Signed ? 2 : 1) * kEffort,
          {"the nearest voxel can lie anywhere"},
          Expects::anything()};
}

void DistanceMap::enqueue(const Task& task) const {
  const double unit = *std::min_element(spacing.begin(), spacing.end());
  Distances primitive{side == Side::Inside ? Distances::Gives::ToZero : Distances::Gives::ToNonzero,
                      {},
                      static_cast<float>(unit)};
  for (int axis = 0; axis < 3; ++axis)
    primitive.steps[axis] = static_cast<float>(spacing[axis] / unit);
  task.filter_all(primitive);
  if (side != Side::Signed) return;

  primitive.gives = Distances::Gives::ToZero;
  const Buffer inside = allocate_volume(task.executor, VoxelType::Float32, task.input.box);
  task.executor.filter(primitive, task.input, inside.view);
  task.between(task.output, task.output).combine(Term::Kind::Subtract, task.output, inside.view);
}

void Margin::validate() const {
  for (const double semi_axis : semi_axes) {
    if (semi_axis >= 0 && semi_axis <= kMaxRadius) continue;
    throw InvalidArgument(text("that is ", semi_axis, " voxels, and the limit is ", kMaxRadius));
  }
}

Reach Margin::reach() const {
  Index3 halo;
  for (int axis = 0; axis < 3; ++axis)
    halo[axis] = static_cast<std::int64_t>(semi_axes[axis] * kHeaderSlack);
  return {halo};
}

std::string Margin::describe() const {
  return text(shrinks ? "shrink" : "grow", " each label by ", listed(semi_axes), " voxels");
}

Traits Margin::traits() const {
  return {Values::Keeps, Types::only(type), Nan::Stays,
          1.5 * kEffort, Cut::anywhere(),   Expects::anything()};
}

void Margin::enqueue(const Task& task) const {
  const double radius = Distances::longest_of(semi_axes) * kHeaderSlack;
  task.filter_all(Distances{shrinks ? Distances::Gives::Shrunk : Distances::Gives::Grown,
                            Distances::steps_for(semi_axes), 1,
                            static_cast<float>(radius * radius)});
}

}  // namespace volfilt::detail
