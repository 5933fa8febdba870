#include <utility>

#include "cpu/filters.h"
#include "cpu/tiling.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/map.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volfilt::cpu::HWY_NAMESPACE {
namespace {

/// A plain loop, which the compiler vectorises for this target.
template <class T, class Formula, std::size_t... Operand>
HWY_FLATTEN void map_row(const Formula& given, const detail::Operands& operands, const View& output,
                         Index3 first, std::int64_t count,
                         std::index_sequence<Operand...> /*all*/) {
  const typename detail::FormulaIn<T, Formula>::Type formula(given);
  const std::array<const T*, sizeof...(Operand)> from = {
      operands[Operand].template at<T>(first)...};
  T* const to = output.at<T>(first);
  // The output may be an operand, but then voxel for voxel.
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (std::int64_t x = 0; x < count; ++x) {
    to[x] = formula(std::array<T, sizeof...(Operand)>{from[Operand][x]...});
  }
}

/// For `std::visit`. A lambda would not get this target's attributes from every compiler.
struct RowMapper {
  const detail::Operands& operands;
  const View& output;
  Index3 first;
  std::int64_t count;

  template <class Formula>
  void operator()(const Formula& formula) const {
    constexpr auto all = std::make_index_sequence<Formula::kOperands>();
    if (output.type == VoxelType::Float32) {
      map_row<float>(formula, operands, output, first, count, all);
    } else {
      map_row<double>(formula, operands, output, first, count, all);
    }
  }
};

void map_any_row(const detail::Formula& formula, const detail::Operands& operands,
                 const View& output, Index3 first, std::int64_t count) {
  std::visit(RowMapper{operands, output, first, count}, formula);
}

}  // namespace
}  // namespace volfilt::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volfilt::cpu {

HWY_EXPORT(map_any_row);

void map(const detail::Formula& formula, const detail::Operands& operands, const View& output) {
  for_each_run(output.box, [&](Index3 first, std::int64_t count) {
    HWY_DYNAMIC_DISPATCH(map_any_row)(formula, operands, output, first, count);
  });
}

}  // namespace volfilt::cpu
#endif
