#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

// The cubic B-spline of a bias field, for host and device. On a grid, both its value and the fit of
// Lee, Wolberg and Shin (1997) go one axis at a time. Every sum has one order, so the back ends
// give the same bits.
namespace volfilt::detail {

using Four = std::array<float, 4>;

constexpr float blend(const Four& weights, const Four& values) {
  return (weights[0] * values[0] + weights[1] * values[1]) +
         (weights[2] * values[2] + weights[3] * values[3]);
}

/// A control point's change is the ratio of these two sums over the voxels that it reaches.
enum class FitSum { Weights, Residuals };

/// Where a voxel lies along one axis.
struct alignas(16) Knot {
  Four value;               ///< The weights of the control points from `span` on.
  std::array<Four, 2> fit;  ///< For each `FitSum`. That of control point `c` is at `c % 4`.
  int span;

  constexpr const Four& in(FitSum sum) const { return fit[static_cast<int>(sum)]; }
};

struct Stretch {
  int first;
  int end;
};

/// The spline runs from point 0 to point `last` of a grid, and the voxels start at `offset`.
struct SplineAxis {
  int voxels;
  int offset;
  int last;  ///< 0 on an axis of one voxel, which uses only its first control point.
  int spans;
  Knot* knots = nullptr;
  int* starts = nullptr;  ///< The first voxel of each span, and then `voxels`.

  constexpr int points() const { return spans + 3; }
  constexpr int table_size() const { return std::max(voxels, spans + 1); }

  constexpr Stretch spans_of(int point) const {
    return {std::max(point - 3, 0), std::min(point + 1, spans)};
  }
  constexpr Stretch voxels_of(int point) const {
    return {starts[spans_of(point).first], starts[spans_of(point).end]};
  }

  constexpr void tabulate(int i) const {
    if (i < voxels) knots[i] = knot_of(i);
    if (i > spans) return;
    const auto start = static_cast<int>((std::int64_t{i} * last + spans - 1) / spans) - offset;
    starts[i] = i == spans ? voxels : std::min(std::max(start, 0), voxels);
  }

  /// The same curve has `points()` here, and had half the spans. Gives a point's first parent.
  constexpr int parents_of(int point, std::array<float, 3>& weights) const {
    if (last == 0) {
      weights = {1, 0, 0};
      return point;
    }
    weights = point % 2 == 0 ? std::array{0.5F, 0.5F, 0.0F} : std::array{0.125F, 0.75F, 0.125F};
    return point / 2;
  }

 private:
  constexpr Knot knot_of(int voxel) const {
    if (last == 0) return {{1}, {{{1}, {1}}}, 0};
    const std::int64_t place = std::int64_t{voxel + offset} * spans;
    const int span = std::min(static_cast<int>(place / last), spans - 1);
    // As in ITK, the last point lies a little inside the last span.
    const float inset = voxel + offset == last ? 1e-3F * static_cast<float>(spans) : 0;
    const float t = std::max(
        (static_cast<float>(place - std::int64_t{span} * last) - inset) / static_cast<float>(last),
        0.0F);
    const float s = 1 - t;
    const Four value = {s * s * s / 6, (t * t * (3 * t - 6) + 4) / 6, (s * s * (3 * s - 6) + 4) / 6,
                        t * t * t / 6};
    Knot knot{value, {}, span};
    for (int i = 0; i < 4; ++i) {
      const float square = value[i] * value[i];
      knot.fit[0][(span + i) % 4] = square;
      knot.fit[1][(span + i) % 4] = square * value[i] / blend(value, value);
    }
    return knot;
  }
};

/// A column is the voxels of one x and z in a band, which is some rows of one span.
struct Spline {
  static constexpr int kLanes = 32;  ///< Partial sums along x, which merge as a warp's do.

  SplineAxis x, y, z;
  int bands_per_span;
  int band_rows;

  constexpr int bands() const { return y.spans * bands_per_span; }
  constexpr int columns() const { return x.voxels * bands() * z.voxels; }
  constexpr int points() const { return x.points() * y.points() * z.points(); }
  constexpr int voxels() const { return x.voxels * y.voxels * z.voxels; }
  constexpr int table_size() const {
    return std::max(x.table_size(), std::max(y.table_size(), z.table_size()));
  }

  /// A slice's sums along y: four rows for each band.
  constexpr int plane() const { return 4 * bands() * x.voxels; }

  constexpr void tabulate(int i) const {
    x.tabulate(i);
    y.tabulate(i);
    z.tabulate(i);
  }

  constexpr int span_of(int band) const { return band / bands_per_span; }
  constexpr Stretch rows_of(int band) const {
    const int first = y.starts[span_of(band)] + band % bands_per_span * band_rows;
    return {first, std::min(first + band_rows, y.starts[span_of(band) + 1])};
  }

  constexpr std::array<int, 3> place_of(int point) const {
    return {point % x.points(), point / x.points() % y.points(), point / x.points() / y.points()};
  }

  /// A control point of the slice at `knot`.
  constexpr float in_slice(const float* lattice, const Knot& knot, int cx, int cy) const {
    const std::int64_t pitch = std::int64_t{x.points()} * y.points();
    const float* first = lattice + knot.span * pitch + (cy * x.points() + cx);
    return blend(knot.value, {first[0], first[pitch], first[2 * pitch], first[3 * pitch]});
  }

  /// The four control values along y of a column.
  constexpr Four curve(const float* lattice, int at_x, int span, int at_z) const {
    const Knot along_x = x.knots[at_x];
    const Knot along_z = z.knots[at_z];
    const auto point = [&](int i, int j) {
      return in_slice(lattice, along_z, along_x.span + i, span + j);
    };
    const auto row = [&](int j) {
      return blend(along_x.value, {point(0, j), point(1, j), point(2, j), point(3, j)});
    };
    return {row(0), row(1), row(2), row(3)};
  }

  /// What the voxels at one x add to a control point, from their sums along y and z.
  constexpr float share(const float* planes, FitSum sum, std::array<int, 3> point, int at) const {
    const Stretch spans = y.spans_of(point[1]);
    const int first = point[2] * plane() + point[1] % 4 * x.voxels + at;
    float total = 0;
    for (int band = spans.first * bands_per_span; band < spans.end * bands_per_span; ++band)
      total += planes[first + 4 * band * x.voxels];
    return total * x.knots[at].in(sum)[point[0] % 4];
  }

  /// A control point of the same field as `coarse`, which has half the spans.
  constexpr float refined(const float* coarse, int point) const {
    const std::array<int, 3> place = place_of(point);
    std::array<std::array<float, 3>, 3> weights = {};
    const int cx = x.parents_of(place[0], weights[0]);
    const int cy = y.parents_of(place[1], weights[1]);
    const int cz = z.parents_of(place[2], weights[2]);
    const int width = (x.spans + 1) / 2 + 3;
    const int height = (y.spans + 1) / 2 + 3;
    float total = 0;
    for (int i = 0; i < 27; ++i) {
      const float weight = weights[0][i % 3] * weights[1][i / 3 % 3] * weights[2][i / 9];
      if (weight != 0)
        total += weight * coarse[((cz + i / 9) * height + cy + i / 3 % 3) * width + cx + i % 3];
    }
    return total;
  }
};

/// As in ITK, a control point that the voxels barely reach stays where it is.
constexpr float change_of_point(float residuals, float weights) {
  constexpr float kLeastWeight = 0.1F * 0x1p-23F;
  return weights > kLeastWeight && weights < 0x1p120F ? residuals / weights : 0;
}

}  // namespace volfilt::detail
