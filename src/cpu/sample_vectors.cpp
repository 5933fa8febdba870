#include "cpu/sample_vectors.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/sample_vectors.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volfilt::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Doubles = hn::ScalableTag<double>;
using Floats = hn::Rebind<float, Doubles>;
using Ints = hn::Rebind<std::int32_t, Doubles>;

/// `Linear::along`, one axis at a time.
struct Cell {
  const float* data;
  std::array<hn::Vec<Ints>, 3> step;
  std::array<hn::Vec<Floats>, 3> share;

  template <int Axis>
  HWY_INLINE hn::Vec<Floats> interpolated(hn::Vec<Ints> offset) const {
    if constexpr (Axis < 0) {
      return hn::GatherIndex(Floats{}, data, offset);
    } else {
      const auto a = interpolated<Axis - 1>(offset);
      const auto b = interpolated<Axis - 1>(hn::Add(offset, step[Axis]));
      const auto rest = hn::Sub(hn::Set(Floats{}, 1), share[Axis]);
      return hn::IfThenElse(hn::Eq(a, b), a, hn::Add(hn::Mul(share[Axis], b), hn::Mul(rest, a)));
    }
  }
};

void sample(const LinearSampler& sampler, const Positions& positions, float* result) {
  const Doubles wide;
  const Floats narrow;
  const Ints ints;
  const Index3 pitch{1, sampler.row_pitch, sampler.slice_pitch};
  constexpr int kLanes = hn::MaxLanes(wide);
  int i = 0;
  for (; i + kLanes <= positions.count; i += kLanes) {
    auto inside = hn::FirstN(wide, kLanes);
    for (int axis = 0; axis < 3; ++axis) {
      const auto position = hn::Load(wide, &positions.along[axis][i]);
      inside = hn::And(inside, hn::And(hn::Ge(position, hn::Set(wide, sampler.low[axis])),
                                       hn::Lt(position, hn::Set(wide, sampler.high[axis]))));
    }
    if (hn::AllFalse(wide, inside)) {
      hn::StoreU(hn::Set(narrow, sampler.fill), narrow, result + i);
      continue;
    }

    Cell cell{sampler.data, {}, {}};
    auto corner = hn::Zero(ints);
    for (int axis = 0; axis < 3; ++axis) {
      const auto position = hn::IfThenElseZero(inside, hn::Load(wide, &positions.along[axis][i]));
      const auto above = hn::DemoteTo(ints, hn::Add(position, hn::Set(wide, 1 + detail::kTie)));
      const auto fraction = hn::Sub(position, hn::Sub(hn::PromoteTo(wide, above), hn::Set(wide, 1)));
      cell.share[axis] = hn::DemoteTo(
          narrow, hn::IfThenZeroElse(hn::Lt(fraction, hn::Set(wide, detail::kTie)), fraction));
      const auto offset_of = [&](int tap) HWY_ATTR {
        const auto index = hn::Sub(above, hn::Set(ints, sampler.begin[axis] + 1 - tap));
        return hn::Mul(hn::Min(hn::Max(index, hn::Zero(ints)), hn::Set(ints, sampler.last[axis])),
                       hn::Set(ints, static_cast<std::int32_t>(pitch[axis])));
      };
      corner = hn::Add(corner, offset_of(0));
      cell.step[axis] =
          hn::IfThenElseZero(hn::RebindMask(ints, hn::Gt(cell.share[axis], hn::Zero(narrow))),
                             hn::Sub(offset_of(1), offset_of(0)));
    }
    const auto ones = hn::DemoteTo(narrow, hn::IfThenElseZero(inside, hn::Set(wide, 1)));
    hn::StoreU(hn::IfThenElse(hn::Gt(ones, hn::Zero(narrow)), cell.interpolated<2>(corner),
                              hn::Set(narrow, sampler.fill)),
               narrow, result + i);
  }
  const auto& [xs, ys, zs] = positions.along;
  for (; i < positions.count; ++i) result[i] = sampler({xs[i], ys[i], zs[i]});
}

}  // namespace
}  // namespace volfilt::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volfilt::cpu {

HWY_EXPORT(sample);

void sample_vectors(const LinearSampler& sampler, const Positions& positions, float* result) {
  HWY_DYNAMIC_DISPATCH(sample)(sampler, positions, result);
}

}  // namespace volfilt::cpu
#endif
