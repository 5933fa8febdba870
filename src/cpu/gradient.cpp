// The gradient's magnitude, and the diffusion that it steers.

#include <array>
#include <numeric>
#include <variant>
#include <vector>

#include "cpu/filters.h"
#include "cpu/windows.h"
#include "volfilt/detail/stencils.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gradient.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

#ifndef VOLFILT_CPU_GRADIENT_ONCE
#define VOLFILT_CPU_GRADIENT_ONCE
namespace volfilt::cpu {
namespace {

/// A formula of the 3x3x3 neighbourhood, and the row to make with it.
template <template <class> class Formula, class T>
struct CubeRow {
  const Formula<T>& formula;
  const Window<T>& window;
  T* result;
};

using AnyCubeRow =
    std::variant<CubeRow<detail::GradientLength, float>, CubeRow<detail::GradientLength, double>,
                 CubeRow<detail::DiffusionUpdate, float>, CubeRow<detail::DiffusionUpdate, double>>;

template <class T>
struct Cube {
  const std::array<const T*, 9>& rows;
  std::int64_t x;

  T operator()(int dx, int dy, int dz) const { return rows[3 * dz + dy + 4][x + dx]; }
};

}  // namespace
}  // namespace volfilt::cpu
#endif

HWY_BEFORE_NAMESPACE();
namespace volfilt::cpu::HWY_NAMESPACE {
namespace {

/// A plain loop, which the compiler vectorises for this target.
struct CubeRowMaker {
  template <template <class> class Formula, class T>
  HWY_FLATTEN void operator()(const CubeRow<Formula, T>& job) const {
    const Formula<T> formula = job.formula;
    std::array<const T*, 9> rows;
    for (int i = 0; i < 9; ++i) rows[i] = job.window.row(i % 3 - 1, i / 3 - 1);
    T* const result = job.result;
    const std::int64_t width = job.window.width;
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (std::int64_t x = 0; x < width; ++x) result[x] = formula(Cube<T>{rows, x});
  }
};

void make_cube_row(const AnyCubeRow& job) {
  std::visit(CubeRowMaker{}, job);
}

}  // namespace
}  // namespace volfilt::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volfilt::cpu {
namespace {

HWY_EXPORT(make_cube_row);

constexpr Index3 kCubeRadius{1, 1, 1};
constexpr double kGradientWork = 15;
constexpr double kDiffusionWork = 200;

template <template <class> class Formula, class T>
void make_row(const Formula<T>& formula, const Window<T>& window, T* result) {
  HWY_DYNAMIC_DISPATCH(make_cube_row)(CubeRow<Formula, T>{formula, window, result});
}

template <template <class> class Formula, class T>
void filter_cubes(const Formula<T>& formula, Boundary boundary, double work, const ConstView& input,
                  const View& output) {
  WindowWalk<T>{kCubeRadius, boundary, work}.run(input, output.box, [&](std::int64_t /*widest*/) {
    return [&](const Window<T>& window) { make_row(formula, window, output.at<T>(window.first)); };
  });
}

/// In double, and as several sums, so that no addition waits for the last.
template <class T>
double sum_of_squares(const T* values, std::int64_t count) {
  constexpr int kSums = 8;
  const auto square = [&](std::int64_t x) { return static_cast<double>(values[x]) * values[x]; };
  std::array<double, kSums> sums{};
  std::int64_t x = 0;
  for (; x + kSums <= count; x += kSums) {
    for (int i = 0; i < kSums; ++i) sums[i] += square(x + i);
  }
  for (; x < count; ++x) sums[0] += square(x);
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

/// Each row has a sum of its own, so that the order of the additions is fixed.
template <class T>
double root_mean_square_gradient(const PerAxis& scale, const ConstView& input) {
  const detail::GradientLength<T> length{detail::narrowed<T>(scale)};
  const Index3 size = input.box.size;
  std::vector<double> sums(size.y * size.z);
  WindowWalk<T> walk{kCubeRadius, Boundary::Clamp, kGradientWork};
  walk.whole_rows = true;
  walk.run(input, input.box, [&](std::int64_t widest) {
    return [&, lengths = RowBuffer<T>(widest, 1)](const Window<T>& window) {
      make_row(length, window, lengths[0]);
      const Index3 at = window.first - input.box.begin;
      sums[at.z * size.y + at.y] = sum_of_squares(lengths[0], window.width);
    };
  });
  return std::sqrt(std::accumulate(sums.begin(), sums.end(), 0.0) /
                   static_cast<double>(size.product()));
}

}  // namespace

void filter(const GradientMagnitude& operation, const ConstView& input, const View& output) {
  visit_real_type(input.type, [&](auto zero) {
    using T = decltype(zero);
    const detail::GradientLength<T> length{detail::narrowed<T>(operation.scale)};
    filter_cubes(length, operation.boundary, kGradientWork, input, output);
  });
}

void filter(const detail::DiffusionStep& operation, const ConstView& input, const View& output) {
  const Diffusion& settings = operation.settings;
  visit_real_type(input.type, [&](auto zero) {
    using T = decltype(zero);
    const std::optional<double> typical = settings.typical_gradient;
    const auto update = detail::DiffusionUpdate<T>::make(
        settings.scale, settings.time_step, settings.conductance,
        typical ? *typical : root_mean_square_gradient<T>(settings.scale, input));
    filter_cubes(update, Boundary::Clamp, kDiffusionWork, input, output);
  });
}

}  // namespace volfilt::cpu
#endif
