// The gradient's magnitude, and the diffusion that it steers.

#include "cpu/gradient.h"

#include <array>
#include <atomic>
#include <cfenv>
#include <memory>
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

template <class T>
struct QuickGradientLength {
  detail::SquaredGradient<T> squared;

  template <class Cube>
  T operator()(const Cube& u) const {
    return std::sqrt(squared(u));
  }
};

/// A formula of the 3x3x3 neighbourhood, and the row to make with it.
template <class Formula, class T, class Result = T>
struct CubeRow {
  const Formula& formula;
  const Window<T>& window;
  Result* result;
};

template <class... T>
using CubeRowOf =
    std::variant<CubeRow<detail::SquaredGradient<double>, T, double>...,
                 CubeRow<QuickGradientLength<T>, T>..., CubeRow<detail::GradientLength<T>, T>...,
                 CubeRow<detail::DiffusionUpdate<T>, T>...>;
using AnyCubeRow = CubeRowOf<float, double>;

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
  template <class Formula, class T, class Result>
  HWY_FLATTEN void operator()(const CubeRow<Formula, T, Result>& job) const {
    const Formula formula = job.formula;
    std::array<const T*, 9> rows;
    for (int i = 0; i < 9; ++i) rows[i] = job.window.row(i % 3 - 1, i / 3 - 1);
    Result* const result = job.result;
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

template <class Formula, class T, class Result>
void make_row(const Formula& formula, const Window<T>& window, Result* result) {
  HWY_DYNAMIC_DISPATCH(make_cube_row)(CubeRow<Formula, T, Result>{formula, window, result});
}

/// Notes whether this thread's arithmetic overflows or underflows while it lives.
class RangeWatch {
 public:
  explicit RangeWatch(std::atomic<bool>& left) : left_(left) { std::feclearexcept(kOutOfRange); }
  RangeWatch(const RangeWatch&) = delete;
  RangeWatch& operator=(const RangeWatch&) = delete;
  ~RangeWatch() {
    if (std::fetestexcept(kOutOfRange) != 0) left_ = true;
  }

 private:
  static constexpr int kOutOfRange = FE_OVERFLOW | FE_UNDERFLOW;
  std::atomic<bool>& left_;
};

/// Returns whether all its arithmetic stayed within the range of `T`.
template <class T, class Formula>
bool filter_cubes(const Formula& formula, Boundary boundary, double work, const ConstView& input,
                  const View& output) {
  std::atomic<bool> left = false;
  WindowWalk<T>{kCubeRadius, boundary, work}.run(input, output.box, [&](std::int64_t /*widest*/) {
    return [&, watch = std::make_unique<RangeWatch>(left)](const Window<T>& window) {
      make_row(formula, window, output.at<T>(window.first));
    };
  });
  return !left;
}

/// As several sums, so that no addition waits for the last.
double sum_of(const double* values, std::int64_t count) {
  constexpr int kSums = 8;
  std::array<double, kSums> sums{};
  std::int64_t x = 0;
  for (; x + kSums <= count; x += kSums) {
    for (int i = 0; i < kSums; ++i) sums[i] += values[x + i];
  }
  return std::accumulate(values + x, values + count,
                         std::accumulate(sums.begin(), sums.end(), 0.0));
}

/// Gives each slice of `part` its sum. Each row has its own first, so the order is fixed.
void sum_squared_gradient(const PerAxis& scale, const ConstView& input, const Box& part,
                          double* slice_sums) {
  const detail::SquaredGradient<double> squared{scale};
  const std::int64_t height = part.size.y;
  std::vector<double> row_sums(height * part.size.z);
  visit_real_type(input.type, [&](auto zero) {
    using T = decltype(zero);
    WindowWalk<T> walk{kCubeRadius, Boundary::Clamp, kGradientWork};
    walk.whole_rows = true;
    walk.run(input, part, [&](std::int64_t widest) {
      return [&, squares = RowBuffer<double>(widest, 1)](const Window<T>& window) {
        make_row(squared, window, squares[0]);
        const Index3 at = window.first - part.begin;
        row_sums[at.z * height + at.y] = sum_of(squares[0], window.width);
      };
    });
  });
  for (std::int64_t z = 0; z < part.size.z; ++z)
    slice_sums[z] = sum_of(&row_sums[z * height], height);
}

double mean_of(const double* slice_sums, const Box& volume) {
  return sum_of(slice_sums, volume.size.z) / static_cast<double>(volume.voxels());
}

double typical_gradient(const detail::DiffusionStep& step, const ConstView& input) {
  if (step.settings.typical_gradient) return *step.settings.typical_gradient;
  if (step.mean_square_gradient != nullptr) return std::sqrt(step.mean_square_gradient->values[0]);
  std::vector<double> slice_sums(input.box.size.z);
  sum_squared_gradient(step.settings.scale, input, input.box, slice_sums.data());
  return std::sqrt(mean_of(slice_sums.data(), input.box));
}

}  // namespace

void scan_gradient(const detail::Scan& scan, const ConstView& slab) {
  sum_squared_gradient(scan.scale, slab, scan.part,
                       static_cast<double*>(scan.cells) + (scan.part.begin - scan.volume.begin).z);
}

void conclude_gradient(const detail::Scan& scan) {
  *scan.reading = {{mean_of(static_cast<const double*>(scan.cells), scan.volume), 0}};
}

void filter(const GradientMagnitude& operation, const ConstView& input, const View& output) {
  visit_real_type(input.type, [&](auto zero) {
    using T = decltype(zero);
    const std::array<T, 3> scale = detail::narrowed<T>(operation.scale);
    const auto filter_by = [&](const auto& formula) {
      return filter_cubes<T>(formula, operation.boundary, kGradientWork, input, output);
    };
    if (!filter_by(QuickGradientLength<T>{{scale}})) filter_by(detail::GradientLength<T>{scale});
  });
}

void filter(const detail::DiffusionStep& operation, const ConstView& input, const View& output) {
  const Diffusion& settings = operation.settings;
  visit_real_type(input.type, [&](auto zero) {
    using T = decltype(zero);
    const auto update =
        detail::DiffusionUpdate<T>::make(settings.scale, settings.time_step, settings.conductance,
                                         typical_gradient(operation, input));
    filter_cubes<T>(update, Boundary::Clamp, kDiffusionWork, input, output);
  });
}

}  // namespace volfilt::cpu
#endif
