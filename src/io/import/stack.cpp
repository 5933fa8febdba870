#include "io/import/stack.h"

#include <algorithm>
#include <cmath>

#include "volfilt/detail/text.h"

namespace volfilt::io::import {
namespace {

using detail::text;

// Files give positions in few digits. These are shares of the distance between neighbours.
constexpr double kUnnoticedShift = 0.02;
constexpr double kToleratedShift = 0.1;  // A missing slice shifts another by a third or more.

void check_alike(const std::vector<Slice>& slices) {
  const Slice& first = slices[0];
  for (const Slice& slice : slices) {
    const auto differ = [&](const char* what) {
      return Error(text(name_of(first.path), " and ", name_of(slice.path), " differ in ", what,
                        "; keep only the slices of one volume in the folder"));
    };
    if (slice.columns != first.columns || slice.rows != first.rows) throw differ("size");
    if (slice.type != first.type) throw differ("voxel type");
    for (int axis = 0; axis < 2; ++axis) {
      const auto count = static_cast<double>(axis == 0 ? first.columns : first.rows);
      const double far_shift = count * length(minus(slice.steps[axis], first.steps[axis]));
      if (far_shift > kToleratedShift * length(first.steps[axis]))
        throw differ("orientation or spacing");
    }
    if (!slice.position && slices.size() > 1) {
      throw Error(name_of(slice.path) +
                  " gives no position or orientation, so the slices have no order");
    }
  }
}

/// The first slice of a level places all the others.
void check_aligned(const Level& level) {
  const Slice& first = level[0];
  for (const Slice& slice : level) {
    const Vector3 shift =
        minus(slice.position.value_or(Vector3{}), first.position.value_or(Vector3{}));
    for (const Vector3& step : first.steps) {
      if (std::abs(dot(shift, step)) <= kToleratedShift * dot(step, step)) continue;
      throw Error(text(slice.path == first.path ? "two frames of " : name_of(first.path) + " and ",
                       name_of(slice.path), " lie in one plane but ", length(shift),
                       " mm apart, so they share no grid"));
    }
  }
}

/// The position of the level that has this number.
struct Point {
  double number;
  Vector3 position;
};

/// Where evenly spaced levels lie.
struct Line {
  Vector3 origin;
  Vector3 step;

  Vector3 miss(const Point& point) const {
    return minus(minus(point.position, origin), scaled(step, point.number));
  }
};

Line line_through_ends(const std::vector<Point>& points) {
  return {points[0].position,
          scaled(minus(points.back().position, points[0].position), 1 / points.back().number)};
}

/// Lines through the middle of the points, the likeliest first: with the slices' thickness as step,
/// with the step that fits best along their normal, and with the one that fits best of all.
std::array<Line, 3> fitted_lines(const std::vector<Point>& points, const Slice& first) {
  const auto count = static_cast<double>(points.size());
  Point mean{};
  for (const Point& point : points)
    mean = {mean.number + point.number / count,
            plus(mean.position, scaled(point.position, 1 / count))};
  Vector3 moment{};
  double squares = 0;
  for (const Point& point : points) {
    moment = plus(moment, scaled(minus(point.position, mean.position), point.number - mean.number));
    squares += std::pow(point.number - mean.number, 2);
  }
  const auto with = [&](const Vector3& step) {
    return Line{minus(mean.position, scaled(step, mean.number)), step};
  };
  const Vector3 best = scaled(moment, 1 / squares);
  const Vector3 normal = normal_of(first);
  return {with(scaled(normal, first.thickness)), with(scaled(normal, dot(best, normal))),
          with(best)};
}

/// Whether the points are those of the line, written to a tenth of a millimetre.
bool are_rounded_from(const Line& line, const std::vector<Point>& points) {
  constexpr double kMostMiss = 0.08;  // Half the last digit, and the error of the fit.
  return std::all_of(points.begin(), points.end(), [&](const Point& point) {
    for (int axis = 0; axis < 3; ++axis) {
      const double miss = std::abs(line.miss(point)[axis]);
      const bool is_rounded = std::abs(std::remainder(point.position[axis], 0.1)) < 1e-4;
      if (miss > (is_rounded ? kMostMiss : kUnnoticedShift * length(line.step))) return false;
    }
    return true;
  });
}

Line line_of(const std::vector<Point>& points, const Slice& first,
             std::vector<std::string>& warnings) {
  const Vector3 normal = normal_of(first);
  const Line line = line_through_ends(points);
  double shift = 0;
  double least_gap = HUGE_VAL;
  double greatest_gap = 0;
  for (std::size_t i = 1; i < points.size(); ++i) {
    const double gap = dot(minus(points[i].position, points[i - 1].position), normal) /
                       (points[i].number - points[i - 1].number);
    least_gap = std::min(least_gap, gap);
    greatest_gap = std::max(greatest_gap, gap);
    shift = std::max(shift, length(line.miss(points[i])));
  }
  if (shift <= kToleratedShift * length(line.step)) {
    if (shift > kUnnoticedShift * length(line.step))
      warnings.push_back(text("slices lie up to ", shift, " mm off an even spacing"));
    return line;
  }
  constexpr double kGapOfAMissingSlice = 1.55;  // Over the least, however they are rounded.
  for (const Line& fitted : fitted_lines(points, first)) {
    if (greatest_gap > kGapOfAMissingSlice * least_gap || !are_rounded_from(fitted, points))
      continue;
    warnings.push_back(text("its positions are rounded to 0.1 mm, and fit a spacing of ",
                            length(fitted.step), " mm"));
    return fitted;
  }
  throw Error(text("the slice spacing is uneven, from ", least_gap, " to ", greatest_gap,
                   " mm, or the slices are out of line; some may be missing"));
}

}  // namespace

Vector3 normal_of(const Slice& slice) {
  const Vector3 across = cross(slice.steps[0], slice.steps[1]);
  if (!(length(across) > 0)) throw Error("corrupt: its ImageOrientationPatient is flat");
  return scaled(across, 1 / length(across));
}

std::vector<Level> levels_of(std::vector<Slice> slices) {
  check_alike(slices);
  const Vector3 normal = normal_of(slices[0]);
  const auto height = [&](const Slice& slice) {
    return dot(slice.position.value_or(Vector3{}), normal);
  };
  std::stable_sort(slices.begin(), slices.end(),
                   [&](const Slice& a, const Slice& b) { return height(a) < height(b); });
  double greatest_gap = 0;
  for (std::size_t i = 1; i < slices.size(); ++i)
    greatest_gap = std::max(greatest_gap, height(slices[i]) - height(slices[i - 1]));
  // The gaps among the time points of a single slice are only rounding, and give no scale.
  const double pixel = length(slices[0].steps[0]);
  const bool is_single = height(slices.back()) - height(slices[0]) <= kUnnoticedShift * pixel;
  const double same = kUnnoticedShift * (is_single ? pixel : std::min(greatest_gap, pixel));

  std::vector<Level> levels;
  for (Slice& slice : slices) {
    if (levels.empty() || height(slice) - height(levels.back().back()) > same)
      levels.emplace_back();
    levels.back().push_back(std::move(slice));
  }
  for (const Level& level : levels) check_aligned(level);
  return levels;
}

void place_levels(const std::vector<Level>& levels, StoredVolume& volume) {
  const Slice& first = levels[0][0];
  const Vector3 normal = normal_of(first);
  std::vector<Point> points;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    if (!levels[i].empty())
      points.push_back({static_cast<double>(i), levels[i][0].position.value_or(Vector3{})});
  }
  const auto [origin, step] =
      points.size() == 1 ? Line{points[0].position,
                                scaled(normal, first.between > 0 ? first.between : first.thickness)}
                         : line_of(points, first, volume.warnings);
  const double tilt = std::atan2(length(cross(step, normal)), dot(step, normal)) * 180 / M_PI;
  if (tilt > 1) {
    volume.warnings.push_back(
        text("the gantry is tilted by ", std::lround(tilt),
             " degrees; the grid stays sheared, and filters follow its axes"));
  }

  VolumeInfo& info = volume.info;
  info.size = {first.columns, first.rows, static_cast<std::int64_t>(levels.size())};
  info.oriented = first.position && first.oriented;
  if (info.oriented) {
    info.affine = AffineMap::of_axes(
        {swap_ras_lps(first.steps[0]), swap_ras_lps(first.steps[1]), swap_ras_lps(step)},
        swap_ras_lps(origin));
  } else {
    info.affine.rows = {
        {{length(first.steps[0]), 0, 0}, {0, length(first.steps[1]), 0}, {0, 0, length(step)}}};
  }
  if (!is_valid(info.affine)) throw Error("corrupt: the slices' positions span no volume");
}

}  // namespace volfilt::io::import
