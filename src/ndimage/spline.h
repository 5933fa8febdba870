#pragma once

#include <array>
#include <cmath>

#include "ndimage/casts.h"
#include "ndimage/run.h"
#include "volfilt/detail/interpolants.h"
#include "volfilt/view.h"

// SciPy's interpolation at orders 0, 1 and 3, for host and device. It has no tolerance at a face or
// at a tie, so positions are rounded as SciPy rounds them.
namespace volfilt::ndimage {

enum class Mode { Constant, Nearest, Mirror, Reflect, Wrap, GridWrap, GridConstant };

struct Spline {
  int order;
  Mode mode;
  double fill;

  /// An output at `index` lies at `map(index + start)`, or at `map.shift` plus its coordinates.
  AffineMap map;
  PerAxis start;
  std::array<bool, 3> skips;  ///< The axes whose positions are whole, and are not interpolated.
  bool rounds;                ///< If not, an integer result is truncated.
  std::array<ConstView, 3> coordinates = {};  ///< Of one real type. An axis without has no data.

  /// For the voxels beside a position that has been brought within a voxel of the volume.
  constexpr Boundary boundary() const {
    if (mode == Mode::Nearest) return Boundary::Clamp;
    if (mode == Mode::Reflect) return Boundary::Reflect;
    if (mode == Mode::GridWrap) return Boundary::Wrap;
    return mode == Mode::GridConstant ? Boundary::Zero : Boundary::Mirror;
  }

  /// For a position beyond the first or the last centre. NaN for one that is not finite.
  VOLFILT_ANYWHERE double brought_back(double position, int size) const {
    constexpr double kFar = 4;  // No tap reaches a face from there.
    const double last = size - 1;
    if (!(std::abs(position) < HUGE_VAL)) return NAN;
    if (mode == Mode::Nearest || mode == Mode::GridConstant) {
      const double whole = std::floor(position);
      const double near = std::fmin(std::fmax(whole, -kFar), last + kFar);
      return near == whole ? position : near + (position - whole);
    }
    if (size == 1) return 0;

    const double period = mode == Mode::Mirror    ? 2 * last
                          : mode == Mode::Reflect ? 2 * size
                          : mode == Mode::Wrap    ? last
                                                  : size;
    const double phase = std::fmod(position, period);
    if (mode == Mode::Wrap || mode == Mode::GridWrap) return position < 0 ? phase + period : phase;
    const double shift = mode == Mode::Reflect ? 1 : 0;
    if (position > 0) return phase < size ? phase : period - phase - shift;
    return -phase - shift < last + shift ? -phase - shift : phase + period;
  }
};

/// It reads `Stored` and computes in `Real`.
template <class Stored, class Real, int Taps>
class SplineFormula {
 public:
  using Value = Real;

  SplineFormula(const Spline& spline, const ConstView& input, VoxelType result)
      : spline_(spline),
        voxels_(static_cast<const Stored*>(input.data)),
        pitches_{1, input.row_pitch, input.slice_pitch},
        range_(Range::of(result)),
        rounds_(spline.rounds && is_integer(result)) {
    for (int axis = 0; axis < 3; ++axis) sizes_[axis] = static_cast<int>(input.box.size[axis]);
  }

  /// First finds the voxels of all, and leaves those at a face for a slower way.
  template <class SomeRun>
  friend VOLFILT_ANYWHERE void make(const SplineFormula& formula, const SomeRun run, Real* values) {
    formula.make_run(run, values);
  }

 private:
  struct Line {
    int first;
    std::array<Real, Taps> weights;
  };

  template <class SomeRun>
  VOLFILT_ANYWHERE void make_run(const SomeRun run, Real* values) const {
    constexpr int kLongest = SomeRun::kLongest;
    constexpr int kAtAFace = 1;
    constexpr int kOutside = 2;
    double positions[kLongest];
    int cells[3][kLongest];
    Real pasts[3][kLongest];
    int troubles[kLongest] = {};
    VOLFILT_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      find_positions(axis, run, positions);
      const double last = sizes_[axis] - 1;
      const int least = spline_.skips[axis] ? 0 : (Taps - 1) / 2;
      const int most = sizes_[axis] - 1 - (spline_.skips[axis] ? 0 : Taps / 2);
      run.for_each([&](int i) {
        const bool is_inside = (positions[i] >= 0) & (positions[i] <= last);
        const double position = is_inside ? positions[i] : 0;
        const int cell = static_cast<int>(Taps == 1 ? position + 0.5 : position);
        const bool is_at_face = Taps > 1 && (cell < least) | (cell > most);
        cells[axis][i] = cell;
        pasts[axis][i] = static_cast<Real>(position - cell);
        troubles[i] |= (is_inside ? 0 : kOutside) | (is_at_face ? kAtAFace : 0);
      });
    }
    run.for_each([&](int i) {
      const auto line = [&](int axis) {
        return line_of(cells[axis][i], pasts[axis][i], spline_.skips[axis]);
      };
      values[i] = troubles[i] == 0 ? sum_inside({line(0), line(1), line(2)})
                                   : static_cast<Real>(spline_.fill);
    });
    const int least_to_fill = spline_.mode == Mode::Constant ? kOutside : 2 * kOutside;
    run.for_each([&](int i) {
      if (troubles[i] != 0 && troubles[i] < least_to_fill)
        values[i] = at_a_face(run.x + i * SomeRun::kStep, run.y, run.z);
    });
    if (std::is_same_v<Real, double> && rounds_)
      run.for_each(
          [&](int i) { values[i] = static_cast<Real>(range_.before_truncation(values[i])); });
  }

  template <class SomeRun>
  VOLFILT_ANYWHERE void find_positions(int axis, const SomeRun run, double* to) const {
    const ConstView& given = spline_.coordinates[axis];
    const double shift = spline_.map.shift[axis];
    if (given.data != nullptr) {
      return visit_real_type(given.type, [&](auto zero) {
        const auto* const from = given.at<decltype(zero)>({run.x, run.y, run.z});
        run.for_each([&](int i) { to[i] = shift + from[std::int64_t{i} * SomeRun::kStep]; });
      });
    }
    const PerAxis row = spline_.map.rows[axis];
    const PerAxis start = spline_.start;
    const double of_row = shift + (run.z + start[2]) * row[2] + (run.y + start[1]) * row[1];
    run.for_each([&](int i) { to[i] = of_row + (run.x + i * SomeRun::kStep + start[0]) * row[0]; });
  }

  /// For a position that is `past` a voxel.
  VOLFILT_ANYWHERE static Line line_of(int cell, Real past, bool skips) {
    if constexpr (Taps == 1) {
      return {cell, {1}};
    } else if constexpr (Taps == 2) {
      return {cell, {1 - past, 1 - (1 - past)}};
    } else {
      if (skips) return {cell, {1}};
      return {cell - 1, detail::CubicLine<Real>::weights(past, false).each};
    }
  }

  VOLFILT_ANYWHERE Real sum_inside(const std::array<Line, 3>& lines) const {
    const Stored* const corner =
        voxels_ + (lines[0].first + lines[1].first * pitches_[1] + lines[2].first * pitches_[2]);
    return sum(lines, [&](int i, int j, int k) -> Real {
      return (corner + (j * pitches_[1] + k * pitches_[2]))[i];
    });
  }

  [[gnu::noinline]] VOLFILT_ANYWHERE Real at_a_face(int x, int y, int z) const {
    const auto fill = static_cast<Real>(spline_.fill);
    std::array<Line, 3> lines{};
    VOLFILT_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      double position = 0;
      find_positions(axis, Run<1, 1>{x, y, z, 1}, &position);
      if (!(position >= 0 && position <= sizes_[axis] - 1)) {
        position = spline_.brought_back(position, sizes_[axis]);
        // SciPy weighs the voxels at a face by such a position.
        const bool clamps = spline_.mode == Mode::Nearest || spline_.mode == Mode::GridConstant;
        if (std::isnan(position)) return Taps > 1 && clamps ? static_cast<Real>(position) : fill;
      }
      if (Taps == 1) position += 0.5;
      const double cell = std::floor(position);
      lines[axis] =
          line_of(static_cast<int>(cell), static_cast<Real>(position - cell), spline_.skips[axis]);
    }
    std::array<std::array<int, Taps>, 3> at{};
    VOLFILT_UNROLL
    for (int i = 0; i < 3 * Taps; ++i) {
      const int axis = i / Taps;
      at[axis][i % Taps] =
          source_index(lines[axis].first + i % Taps, sizes_[axis], spline_.boundary());
    }
    return sum(lines, [&](int i, int j, int k) -> Real {
      if ((at[0][i] | at[1][j] | at[2][k]) < 0) return fill;
      return voxels_[at[0][i] + at[1][j] * pitches_[1] + at[2][k] * pitches_[2]];
    });
  }

  /// Linear sums in float64 are in SciPy's order, since many of them lie halfway between integers.
  template <class Load>
  VOLFILT_ANYWHERE Real sum(const std::array<Line, 3>& lines, const Load& load) const {
    if constexpr (Taps == 1) return load(0, 0, 0);
    const auto each = [&](int axis, auto visit) {
      visit(0, lines[axis].weights[0]);
      if (spline_.skips[axis]) return;
      VOLFILT_UNROLL
      for (int i = 1; i < Taps; ++i) visit(i, lines[axis].weights[i]);
    };
    Real total = 0;
    each(2, [&](int k, Real along_z) {
      each(1, [&](int j, Real along_y) {
        if constexpr (Taps == 2 && std::is_same_v<Real, double>) {
          each(0,
               [&](int i, Real along_x) { total += load(i, j, k) * along_z * along_y * along_x; });
        } else {
          Real row = 0;
          each(0,
               [&](int i, Real weight) { row = detail::multiply_add(load(i, j, k), weight, row); });
          total = detail::multiply_add(row, along_z * along_y, total);
        }
      });
    });
    return total;
  }

  Spline spline_;
  const Stored* voxels_;
  std::array<std::int64_t, 3> pitches_;
  std::array<int, 3> sizes_{};
  Range range_;
  bool rounds_;
};

}  // namespace volfilt::ndimage
