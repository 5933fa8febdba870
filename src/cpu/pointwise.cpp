#include <algorithm>
#include <atomic>

#include "cpu/convert.h"
#include "cpu/filters.h"
#include "cpu/tiling.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pointwise.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volfilt::cpu::HWY_NAMESPACE {
namespace {

/// Plain loops, which the compiler vectorises for this target.
template <class T>
struct Batch {
  T* __restrict__ values;
  const T* __restrict__ operands;  ///< May be null.
  std::int64_t count;

  template <class Formula>
  HWY_FLATTEN void operator()(const Formula formula, const T constant) const {
    if (operands != nullptr) {
      for (std::int64_t x = 0; x < count; ++x) values[x] = formula(values[x], operands[x]);
    } else {
      for (std::int64_t x = 0; x < count; ++x) values[x] = formula(values[x], constant);
    }
  }
};

/// For `visit_selection_type`. A lambda would not get this target's attributes from every compiler.
struct TermApplier {
  const detail::Term& term;
  void* values;
  const void* operands;
  std::int64_t count;

  template <class T>
  void operator()(T /*zero*/) const {
    term.visit<T>(Batch<T>{static_cast<T*>(values), static_cast<const T*>(operands), count});
  }
};

void apply_term(const detail::Term& term, VoxelType type, void* values, const void* operands,
                std::int64_t count) {
  visit_selection_type(type, TermApplier{term, values, operands, count});
}

}  // namespace
}  // namespace volfilt::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volfilt::cpu {

HWY_EXPORT(apply_term);

std::int64_t pointwise(const detail::Terms& terms, VoxelType arithmetic, const ConstView& input,
                       const View& output) {
  // A batch and its operands stay in the first-level cache.
  constexpr std::int64_t kBatch = 1024;
  const Box& box = output.box;
  std::int64_t unbroken = std::min(unbroken_voxels(input.cropped(box)), unbroken_voxels(output));
  std::vector<Conversion> load_operand;
  for (const detail::Term& term : terms) {
    load_operand.emplace_back(term.operand.type, arithmetic);
    if (term.operand.data != nullptr)
      unbroken = std::min(unbroken, unbroken_voxels(term.operand.cropped(box)));
  }
  const Conversion load(input.type, arithmetic);
  const Conversion store(arithmetic, output.type);

  std::atomic<std::int64_t> total{0};
  share_stretches(box, unbroken, [&](const Stretches& share) {
    alignas(64) std::array<std::byte, kBatch * sizeof(double)> values;
    alignas(64) std::array<std::byte, kBatch * sizeof(double)> operands;
    std::int64_t saturated = 0;
    share.for_each(kBatch, [&](Index3 at, std::int64_t count) {
      load(input.address_of(at), values.data(), count);
      for (std::size_t i = 0; i < terms.size(); ++i) {
        const bool has_operand = terms[i].operand.data != nullptr;
        if (has_operand) load_operand[i](terms[i].operand.address_of(at), operands.data(), count);
        HWY_DYNAMIC_DISPATCH(apply_term)
        (terms[i], arithmetic, values.data(), has_operand ? operands.data() : nullptr, count);
      }
      saturated += store(values.data(), output.address_of(at), count);
    });
    total += saturated;
  });
  return total;
}

}  // namespace volfilt::cpu
#endif
