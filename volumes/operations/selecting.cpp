#include "volfilt/operations/selecting.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "volfilt/detail/checks.h"
#include "volfilt/detail/rank.h"
#include "volfilt/detail/task.h"
#include "volfilt/detail/traits.h"

namespace volfilt {

using namespace detail;

namespace {

using Shape = Morphology::Shape;

std::string describe_shape(const Morphology& op) {
  const char* name = op.shape == Shape::Box ? "box" : op.shape == Shape::Ball ? "ball" : "cross";
  return text(name, " of radius ", op.semi_axes ? listed(*op.semi_axes) : listed(op.radius));
}

/// One dilation or erosion with the shape of `op`.
Morphology single(Morphology::Kind kind, const Morphology& op) {
  return {kind, op.radius, op.shape, op.semi_axes};
}

/// A box's iterations together.
Morphology as_one_box(const Morphology& op) {
  return {op.kind, op.reach_of_half()};
}

Rank as_rank(const Median& median) {
  return {{{}, median.radius}, static_cast<std::int64_t>(window_voxels(median.radius)) / 2};
}

/// A box and a cross take a pass or two at any radius, and a ball reads each of its rows.
Effort effort_of_extreme(const Morphology& op) {
  constexpr double kFmasOfLines = 40;
  constexpr std::int64_t kReachOfOnePass = 8;
  const auto reach = static_cast<double>(op.radius.x + op.radius.y + op.radius.z);
  if (op.shape == Shape::Ball) return {1, 6 * reach + window_voxels({0, op.radius.y, op.radius.z})};
  return {op.radius.y + op.radius.z > kReachOfOnePass ? 2.0 : 1.0,
          std::min(6 * reach, kFmasOfLines)};
}

/// A small window goes through a sorting network. A large one slides through a sorted tile, and
/// pays for its smallest face.
Effort effort_of_rank(const Morphology& op, double voxels) {
  const Index3 radius = op.radius;
  const auto longest = static_cast<double>(2 * std::max({radius.x, radius.y, radius.z}) + 1);
  const double by_network = 2 * voxels * std::log2(voxels);
  const double by_sliding = 2000 + 80 * window_voxels(radius) / longest;
  return {1, op.shape == Shape::Cross ? by_network : std::min(by_network, by_sliding)};
}

/// No two voxels are as far apart as the volume's size, so a longer reach changes nothing. A ball
/// keeps its semi-axes and loses its caps, and is a box if it then fills its window.
Morphology clipped_to(Index3 size, const Morphology& op) {
  Morphology clipped = op;
  for (int axis = 0; axis < 3; ++axis) {
    clipped.radius[axis] = std::min(op.radius[axis], size[axis] - 1);
  }
  if (op.shape != Shape::Ball || clipped.radius == op.radius) return clipped;
  clipped.semi_axes = op.ball_semi_axes();
  const Index3 corner = clipped.radius;
  return clipped.half_width(corner.y, corner.z) == corner.x ? Morphology{op.kind, corner} : clipped;
}

/// Only a ball can take long. Pieces would make the others repeat their aprons.
void filter_extreme(const Primitive& primitive, const Morphology& element, const Task& task) {
  if (element.shape != Shape::Ball) return task.filter(primitive);
  task.filter_in_pieces(primitive, effort_of_extreme(element).fmas);
}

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
  return as_rank(*this).traits();
}

void Median::enqueue(const Task& task) const {
  as_rank(*this).enqueue(task);
}

Rank Rank::under(std::vector<Index3> footprint, std::int64_t rank) {
  Index3 radius;
  for (const Index3 offset : footprint) {
    for (int axis = 0; axis < 3; ++axis)
      radius[axis] = std::max(radius[axis], std::abs(offset[axis]));
  }
  return {{{}, radius}, rank, std::move(footprint)};
}

std::vector<Index3> Rank::offsets() const {
  if (!footprint.empty()) return footprint;
  std::vector<Index3> all;
  for (std::int64_t z = -element.radius.z; z <= element.radius.z; ++z) {
    for (std::int64_t y = -element.radius.y; y <= element.radius.y; ++y) {
      const std::int64_t half_width = element.half_width(y, z);
      for (std::int64_t x = -half_width; x <= half_width; ++x) all.push_back({x, y, z});
    }
  }
  return all;
}

Box Rank::bounds() const {
  Box box = Box{{}, {1, 1, 1}}.grown(element.radius);
  for (int axis = 0; axis < 3 && !footprint.empty(); ++axis) {
    const auto [first, last] = std::minmax_element(
        footprint.begin(), footprint.end(), [&](Index3 a, Index3 b) { return a[axis] < b[axis]; });
    box = box.with_range(axis, (*first)[axis], (*last)[axis] + 1);
  }
  return box;
}

std::int64_t Rank::voxels() const {
  if (!footprint.empty()) return static_cast<std::int64_t>(footprint.size());
  std::int64_t count = 0;
  for (std::int64_t z = -element.radius.z; z <= element.radius.z; ++z) {
    for (std::int64_t y = -element.radius.y; y <= element.radius.y; ++y) {
      count += std::max<std::int64_t>(2 * element.half_width(y, z) + 1, 0);
    }
  }
  return count;
}

void Rank::validate() const {
  single({}, element).validate();
  const std::int64_t least = footprint.empty() ? 0 : 1;
  const std::int64_t most = voxels() - 1 - least;
  if (rank >= least && rank <= most) return;
  throw InvalidArgument(text("the rank must be from ", least, " to ", most, ", not ", rank));
}

std::string Rank::describe() const {
  return text("rank ", rank, " of 0 to ", voxels() - 1, ", ",
              footprint.empty() ? describe_shape(element) : "under a footprint");
}

Traits Rank::traits() const {
  const std::int64_t count = voxels();
  const Effort effort = rank == 0 || rank == count - 1
                            ? effort_of_extreme(element)
                            : effort_of_rank(element, static_cast<double>(count));
  // Above the middle, fewer than half of a window's voxels can make it NaN.
  const Nan nan = rank > count / 2 ? Nan::SpreadsNearby : Nan::Thins;
  return {Values::Keeps, Types::exact(), nan, effort, Cut::anywhere(), Expects::anything()};
}

void Rank::enqueue(const Task& task) const {
  if (rank == 0) return single(Morphology::Kind::Erode, element).enqueue(task);
  if (rank < voxels() - 1) return task.filter_in_pieces(*this, traits().effort.fmas);
  // A dilation would pass over NaN, which here is the largest value.
  const Morphology dilation = single(Morphology::Kind::Dilate, element);
  if (is_integer(task.input.type)) return dilation.enqueue(task);
  Rank last{clipped_to(task.input.box.size, dilation), 0};
  last.rank = last.voxels() - 1;
  filter_extreme(last, last.element, task);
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
  if (left < 0) return -1;
  return std::min(static_cast<std::int64_t>(lengths[0] * std::sqrt(left)), radius.x);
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
  return text(name, ", ", describe_shape(*this),
              iterations > 1 ? text(", ", iterations, " times") : "");
}

Traits Morphology::traits() const {
  const std::int64_t rounds =
      (shape == Shape::Box ? 1 : iterations) * (kind == Kind::Close ? 2 : 1);
  const Effort once = effort_of_extreme(shape == Shape::Box ? as_one_box(*this) : *this);
  return {Values::Keeps,   Types::exact(),        Nan::Thins, static_cast<double>(rounds) * once,
          Cut::anywhere(), Expects::grey_values()};
}

void Morphology::enqueue(const Task& task) const {
  if (shape == Shape::Box && iterations > 1) return as_one_box(*this).enqueue(task);
  if (kind == Kind::Close) return close(*this, task);
  if (iterations > 1) return repeat(*this, task);
  const Morphology felt = clipped_to(task.input.box.size, *this);
  filter_extreme(felt, felt, task);
}

}  // namespace volfilt
