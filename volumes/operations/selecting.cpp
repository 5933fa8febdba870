#include "volfilt/operations/selecting.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "volfilt/detail/checks.h"
#include "volfilt/detail/task.h"
#include "volfilt/detail/traits.h"

namespace volfilt {

using namespace detail;

namespace {

/// A value that no dilation picks.
double never_largest(VoxelType type) {
  using Limits = std::numeric_limits<double>;
  return is_integer(type) ? Limits::lowest() : Limits::quiet_NaN();
}

/// The dilation goes on beyond the faces, so that the erosion can take it back from there too.
void close(Morphology op, const Task& task) {
  for (int axis = 0; axis < 3 && op.shape == Morphology::Shape::Box; ++axis) {
    op.radius[axis] = std::min(op.radius[axis], task.volume.size[axis]);  // More changes nothing.
  }
  const Index3 reach = op.reach_of_half();
  const Box grown = task.output.box.grown(reach);
  const Buffer dilated = task.temporary(grown);
  Buffer padded;
  ConstView source = task.input;
  if (!source.box.contains(grown)) {
    padded = task.temporary(grown.grown(reach).clipped_to(source.box.grown(reach)));
    task.executor.filter(Rearrange{source.box, Boundary::Zero, never_largest(source.type)}, source,
                         padded.view);
    source = padded.view;
  }
  op.kind = Morphology::Kind::Dilate;
  op.enqueue(task.part(0, 2).between(source, dilated.view));
  op.kind = Morphology::Kind::Erode;
  op.enqueue(task.part(1, 2).between(dilated.view, task.output));
}

/// Each round makes only what the later ones read.
void repeat(const Morphology& op, const Task& task) {
  Morphology once = op;
  once.iterations = 1;
  ConstBuffer latest{nullptr, task.input};
  for (Morphology later = op; --later.iterations >= 0;) {
    const Box box = task.output.box.grown(later.reach_of_half()).clipped_to(task.input.box);
    const Buffer next = later.iterations == 0 ? Buffer{nullptr, task.output} : task.temporary(box);
    const Task round = task.part(op.iterations - 1 - later.iterations, op.iterations);
    round.pass(0, 1);
    once.enqueue(round.between(latest.view, next.view));
    latest = {next.memory, next.view};
  }
}

}  // namespace

void Median::validate() const {
  check_window(radius);
}

std::string Median::describe() const {
  return text("median, radius ", listed(radius));
}

Traits Median::traits() const {
  // Small windows go through a sorting network, and the others are read once for each bisection.
  const double window = window_voxels(radius);
  return {Values::Keeps,   Types::exact(),     Nan::Thins, {1, (window <= 27 ? 25 : 100) * window},
          Cut::anywhere(), Expects::anything()};
}

void Median::enqueue(const Task& task) const {
  task.filter_in_pieces(Rank{{{}, radius}, static_cast<std::int64_t>(window_voxels(radius)) / 2},
                        traits().effort.fmas);
}

PerAxis Morphology::ball_semi_axes() const {
  const auto of_itk = [](std::int64_t voxels) { return static_cast<double>(voxels) + 0.5; };
  return semi_axes.value_or(PerAxis{of_itk(radius.x), of_itk(radius.y), of_itk(radius.z)});
}

std::int64_t Morphology::half_width(std::int64_t y, std::int64_t z) const {
  if (shape == Shape::Box) return radius.x;
  if (shape == Shape::Cross) return y == 0 && z == 0 ? radius.x : y == 0 || z == 0 ? 0 : -1;
  const PerAxis lengths = ball_semi_axes();
  const auto share = [&](std::int64_t offset, int axis) {
    return offset == 0 ? 0 : std::pow(static_cast<double>(offset) / lengths[axis], 2);
  };
  const double left = 1 - share(y, 1) - share(z, 2);
  return left < 0 ? -1 : static_cast<std::int64_t>(lengths[0] * std::sqrt(left));
}

void Morphology::validate() const {
  check_window(radius);
  check_count(iterations, 1, "the number of iterations");
  const Index3 all = reach_of_half();
  if (const std::int64_t farthest = std::max({all.x, all.y, all.z}); farthest > kMaxWindowRadius)
    throw InvalidArgument(
        text("the iterations reach ", farthest, " voxels, and the limit is ", kMaxWindowRadius));
  for (int axis = 0; semi_axes && axis < 3; ++axis) {
    if (std::floor((*semi_axes)[axis]) == static_cast<double>(radius[axis])) continue;
    throw InvalidArgument(text("a radius of ", listed(radius), " is not the whole part of ",
                               listed(*semi_axes), ", the ball's semi-axes"));
  }
}

std::string Morphology::describe() const {
  const char* name = kind == Kind::Dilate ? "dilate" : kind == Kind::Erode ? "erode" : "close";
  return text(name,
              shape == Shape::Box    ? ", box"
              : shape == Shape::Ball ? ", ball"
                                     : ", cross",
              " of radius ", semi_axes ? listed(*semi_axes) : listed(radius),
              iterations > 1 ? text(", ", iterations, " times") : "");
}

Traits Morphology::traits() const {
  const Effort once{1, shape == Shape::Box ? 6 * static_cast<double>(radius.x + radius.y + radius.z)
                                           : window_voxels(radius)};
  return {Values::Keeps,   Types::exact(),
          Nan::Thins,      static_cast<double>(iterations * (kind == Kind::Close ? 2 : 1)) * once,
          Cut::anywhere(), Expects::grey_values()};
}

void Morphology::enqueue(const Task& task) const {
  if (kind == Kind::Close) return close(*this, task);
  if (iterations > 1) return repeat(*this, task);
  if (shape == Shape::Box) return task.filter(*this);
  task.filter_in_pieces(*this, window_voxels(radius));
}

}  // namespace volfilt
