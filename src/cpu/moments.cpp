#include "cpu/moments.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/moments.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volfilt::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Tag>
detail::Moments moments_in(Tag tag, const double* values, std::int64_t count) {
  const double* const first =
      std::find_if(values, values + count, [](double value) { return std::isfinite(value); });
  const auto pivot = hn::Set(tag, first != values + count ? *first : 0);
  const auto infinity = hn::Set(tag, ValueRange::kInfinity);
  auto least = pivot;
  auto greatest = pivot;
  auto sum = hn::Zero(tag);
  auto squares = hn::Zero(tag);
  auto infinite = hn::FirstN(tag, 0);
  detail::Moments moments;
  for (std::int64_t x = 0; x < count; x += hn::MaxLanes(tag)) {
    const auto loaded = hn::LoadU(tag, values + x);
    const auto finite = hn::Lt(hn::Abs(loaded), infinity);
    infinite = hn::Or(infinite, hn::Eq(hn::Abs(loaded), infinity));
    moments.count += static_cast<std::int64_t>(hn::CountTrue(tag, finite));
    const auto value = hn::IfThenElse(finite, loaded, pivot);  // The pivot changes no result.
    const auto distance = hn::Sub(value, pivot);
    least = hn::Min(least, value);
    greatest = hn::Max(greatest, value);
    sum = hn::Add(sum, distance);
    squares = hn::MulAdd(distance, distance, squares);
  }
  moments.has_infinity = !hn::AllFalse(tag, infinite);
  if (moments.count == 0) return moments;
  moments.least = hn::GetLane(hn::MinOfLanes(tag, least));
  moments.greatest = hn::GetLane(hn::MaxOfLanes(tag, greatest));
  moments.set_sums(*first, hn::GetLane(hn::SumOfLanes(tag, sum)),
                   hn::GetLane(hn::SumOfLanes(tag, squares)));
  return moments;
}

detail::Moments moments_of_values(const double* values, std::int64_t count) {
  const hn::ScalableTag<double> wide;
  const std::int64_t body = count - count % static_cast<std::int64_t>(hn::MaxLanes(wide));
  detail::Moments moments = moments_in(wide, values, body);
  moments.include(moments_in(hn::CappedTag<double, 1>{}, values + body, count - body));
  return moments;
}

}  // namespace
}  // namespace volfilt::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volfilt::cpu {

HWY_EXPORT(moments_of_values);

detail::Moments moments_of_run(const double* values, std::int64_t count) {
  return HWY_DYNAMIC_DISPATCH(moments_of_values)(values, count);
}

}  // namespace volfilt::cpu
#endif
