#include <algorithm>
#include <array>

#include "cpu/filters.h"
#include "cpu/windows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/bilateral.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

#ifndef VOLFILT_CPU_BILATERAL_ONCE
#define VOLFILT_CPU_BILATERAL_ONCE
namespace volfilt::cpu {
namespace {

struct BilateralWeights {
  std::array<Taps, 3> distance;
  Taps range;
  double limit;
  double stairs_per_unit;
};

}  // namespace
}  // namespace volfilt::cpu
#endif

HWY_BEFORE_NAMESPACE();
namespace volfilt::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::ScalableTag<double>;

HWY_INLINE hn::Vec<Doubles> load(const double* values) {
  return hn::LoadU(Doubles{}, values);
}

HWY_INLINE hn::Vec<Doubles> load(const float* values) {
  return hn::PromoteTo(Doubles{}, hn::LoadU(hn::Rebind<float, Doubles>{}, values));
}

/// All in double: the weight jumps from one stair to the next, and ITK finds the stair in double.
template <class T>
void mean_row(const BilateralWeights& weights, const Window<T>& window, T* result) {
  const Doubles d;
  constexpr std::int64_t lanes = hn::MaxLanes(d);
  const Index3 size = window_size(window.radius);
  const auto limit = hn::Set(d, weights.limit);
  const auto stairs_per_unit = hn::Set(d, weights.stairs_per_unit);
  const auto last_stair = hn::Set(d, static_cast<double>(weights.range.size() - 1));

  for (std::int64_t x = 0; x < window.width; x += lanes) {
    const auto centre = load(window.row(0, 0) + x);
    auto shift = hn::Zero(d);
    auto total = hn::Zero(d);
    for (std::int64_t k = 0; k < size.z; ++k) {
      for (std::int64_t j = 0; j < size.y; ++j) {
        const T* row = window.row(j - window.radius.y, k - window.radius.z) + x - window.radius.x;
        auto row_shift = hn::Zero(d);
        auto row_total = hn::Zero(d);
        for (std::int64_t i = 0; i < size.x; ++i) {
          const auto any_difference = hn::Sub(load(row + i), centre);
          const auto is_alike = hn::Lt(hn::Abs(any_difference), limit);
          const auto difference = hn::IfThenElseZero(is_alike, any_difference);
          const auto stair =
              hn::DemoteTo(hn::Rebind<std::int32_t, Doubles>{},
                           hn::Min(hn::Mul(hn::Abs(difference), stairs_per_unit), last_stair));
          const auto likeness = hn::GatherIndex(
              d, weights.range.data(), hn::PromoteTo(hn::RebindToSigned<Doubles>{}, stair));
          const auto weight =
              hn::Mul(likeness, hn::IfThenElseZero(is_alike, hn::Set(d, weights.distance[0][i])));
          row_shift = hn::Add(row_shift, hn::Mul(weight, difference));
          row_total = hn::Add(row_total, weight);
        }
        const auto weight = hn::Set(d, weights.distance[1][j] * weights.distance[2][k]);
        shift = hn::Add(shift, hn::Mul(weight, row_shift));
        total = hn::Add(total, hn::Mul(weight, row_total));
      }
    }
    // A centre that is not finite is unlike even itself, and stays as it is.
    double means[lanes];
    hn::StoreU(
        hn::Add(centre, hn::IfThenZeroElse(hn::Eq(total, hn::Zero(d)), hn::Div(shift, total))), d,
        means);
    for (std::int64_t i = 0; i < std::min(lanes, window.width - x); ++i) {
      result[x + i] = static_cast<T>(means[i]);
    }
  }
}

void mean_float32(const BilateralWeights& weights, const Window<float>& window, float* result) {
  mean_row(weights, window, result);
}

void mean_float64(const BilateralWeights& weights, const Window<double>& window, double* result) {
  mean_row(weights, window, result);
}

}  // namespace
}  // namespace volfilt::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volfilt::cpu {
namespace {

HWY_EXPORT(mean_float32);
HWY_EXPORT(mean_float64);

void mean_row(const BilateralWeights& weights, const Window<float>& window, float* result) {
  HWY_DYNAMIC_DISPATCH(mean_float32)(weights, window, result);
}

void mean_row(const BilateralWeights& weights, const Window<double>& window, double* result) {
  HWY_DYNAMIC_DISPATCH(mean_float64)(weights, window, result);
}

}  // namespace

void filter(const Bilateral& operation, const ConstView& input, const View& output) {
  const BilateralWeights weights{
      {operation.distance_weights(0), operation.distance_weights(1), operation.distance_weights(2)},
      operation.range_weights(),
      operation.range_limit(),
      operation.stairs_per_unit()};
  const double work = 30 * static_cast<double>(window_size(operation.radius).product());
  visit_real_type(input.type, [&](auto zero) {
    using T = decltype(zero);
    const WindowWalk<T> walk{operation.radius, Boundary::Clamp, work};
    walk.run(input, output.box, [&](std::int64_t /*widest*/) {
      return
          [&](const Window<T>& window) { mean_row(weights, window, output.at<T>(window.first)); };
    });
  });
}

}  // namespace volfilt::cpu
#endif
