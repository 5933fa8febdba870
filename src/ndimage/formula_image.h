#pragma once

#include <variant>

#include "ndimage/nearest_zeros.h"
#include "ndimage/spline.h"
#include "volfilt/detail/traits.h"

namespace volfilt::ndimage {

/// An image whose voxels are each a formula of their index and of the whole input.
struct FormulaImage {
  using Formula = std::variant<Spline, NumberZeros, ReadZeros>;

  Formula formula;
  Box volume;  ///< Its input.
  Index3 size;
  VoxelType takes;
  VoxelType result;

  void validate() const;
  Reach reach() const { return kWholeVolume; }
  std::string describe() const;
  detail::Traits traits() const;
  void enqueue(const detail::Task& task) const;
};

/// Calls `visitor` with a formula, of whose `Value`s `make` gives a run.
template <class Visitor>
void visit_formula(const FormulaImage::Formula& formula, const ConstView& input, VoxelType result,
                   Visitor&& visitor) {
  if (std::holds_alternative<NumberZeros>(formula)) return visitor(NumberZeros{input});
  if (const auto* given = std::get_if<ReadZeros>(&formula))
    return visitor(ReadZeros{given->axis, given->spacing, given->outermost, input});

  const auto& spline = std::get<Spline>(formula);
  const auto in = [&](auto stored, auto real) {
    using Stored = decltype(stored);
    using Real = decltype(real);
    if (spline.order == 0) return visitor(SplineFormula<Stored, Real, 1>(spline, input, result));
    if (spline.order == 1) return visitor(SplineFormula<Stored, Real, 2>(spline, input, result));
    visitor(SplineFormula<Stored, Real, 4>(spline, input, result));
  };
  if (input.type == VoxelType::Float64) return in(double{}, double{});
  if (result == VoxelType::Float32) return in(float{}, float{});
  in(float{}, double{});
}

}  // namespace volfilt::ndimage
