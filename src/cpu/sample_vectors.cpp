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

/// Trilinear interpolation, one axis at a time.
struct Cell {
  const float* data;
  std::array<hn::Vec<Ints>, 3> step;
  std::array<hn::Vec<Floats>, 3> fraction;

  template <int Axis>
  HWY_INLINE hn::Vec<Floats> interpolated(hn::Vec<Ints> offset) const {
    if constexpr (Axis < 0) {
      return hn::GatherIndex(Floats{}, data, offset);
    } else {
      const auto a = interpolated<Axis - 1>(offset);
      const auto b = interpolated<Axis - 1>(hn::Add(offset, step[Axis]));
      return hn::IfThenElse(hn::Eq(a, b), a, hn::Add(a, hn::Mul(fraction[Axis], hn::Sub(b, a))));
    }
  }
};

void sample(const detail::Samples<float>& input, const Positions& positions, float outside,
            float* result) {
  const Doubles wide;
  const Floats narrow;
  const Ints ints;
  for (std::size_t i = 0; i < Positions::kCount; i += hn::MaxLanes(wide)) {
    Cell cell{input.data, {}, {}};
    auto corner = hn::Zero(ints);
    auto inside = hn::Set(wide, 1);
    for (int axis = 0; axis < 3; ++axis) {
      const auto position = hn::Load(wide, &positions.along[axis][i]);
      inside = hn::IfThenElseZero(hn::And(hn::Ge(position, hn::Set(wide, -0.5)),
                                          hn::Lt(position, hn::Set(wide, input.last[axis] + 0.5))),
                                  inside);
      const auto clamped = hn::Min(hn::IfThenElseZero(hn::Gt(position, hn::Zero(wide)), position),
                                   hn::Set(wide, input.last[axis]));
      const auto below = hn::DemoteTo(ints, clamped);
      const auto stride = hn::Set(ints, static_cast<std::int32_t>(input.stride[axis]));
      corner = hn::Add(corner, hn::Mul(below, stride));
      cell.fraction[axis] = hn::DemoteTo(narrow, hn::Sub(clamped, hn::PromoteTo(wide, below)));
      cell.step[axis] = hn::IfThenElseZero(
          hn::RebindMask(ints, hn::Gt(cell.fraction[axis], hn::Zero(narrow))), stride);
    }
    hn::StoreU(hn::IfThenElse(hn::Gt(hn::DemoteTo(narrow, inside), hn::Zero(narrow)),
                              cell.interpolated<2>(corner), hn::Set(narrow, outside)),
               narrow, result + i);
  }
}

}  // namespace
}  // namespace volfilt::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volfilt::cpu {

HWY_EXPORT(sample);

void sample_vectors(const detail::Samples<float>& input, const Positions& positions, float outside,
                    float* result) {
  HWY_DYNAMIC_DISPATCH(sample)(input, positions, outside, result);
}

}  // namespace volfilt::cpu
#endif
