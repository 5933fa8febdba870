#include "engine/lower.h"

#include <utility>

#include "engine/algorithm_choice.h"
#include "volfilt/detail/pointwise.h"

namespace volfilt::engine {
namespace {

using detail::AnyOperation;
using detail::Operations;
using detail::Pointwise;
using detail::Values;
using Takes = detail::Types::Takes;

/// The type that the operation at `position` works towards: that of the next mask or conversion.
VoxelType target_type(const Operations& operations, std::size_t position, VoxelType output) {
  for (; position < operations.size(); ++position) {
    const detail::Traits& traits = operations[position].traits();
    if (traits.values == Values::MakesMask) return VoxelType::UInt8;
    if (traits.types.takes == Takes::One) return traits.types.one;
    if (traits.types.gives) return *traits.types.gives;
  }
  return output;
}

class Lowering {
 public:
  Lowering(const Workload& work, Device::Kind kind)
      : kind_(kind), volume_{{}, work.size}, type_(work.input_type) {}

  void add(const AnyOperation& operation, VoxelType target) {
    const detail::Traits& traits = operation.traits();
    if (const auto* pointwise = operation.as<Pointwise>()) return join(*pointwise, target);
    if (traits.values == Values::Converts) return convert_to(target);
    const Takes takes = traits.types.takes;
    convert_to(takes == Takes::Real    ? arithmetic_type(type_, target)
               : takes == Takes::Exact ? selection_type(type_)
               : takes == Takes::One   ? traits.types.one
                                       : type_);
    lowered_.push_back(choose_algorithm(operation, volume_.size, type_, kind_));
    volume_ = operation.result_of(volume_);
    type_ = traits.types.gives.value_or(type_);
  }

  Operations finish(VoxelType output) && {
    convert_to(output);
    if (lowered_.empty()) lowered_.emplace_back(Convert{type_});
    return std::move(lowered_);
  }

 private:
  /// A wider arithmetic would change what the earlier links give.
  bool can_join(const Pointwise& next, VoxelType target) const {
    const bool widens = next.needs_real_arithmetic() &&
                        arithmetic_type(open_->arithmetic, target) != open_->arithmetic;
    return !widens && open_->links.size() + next.links.size() <= detail::kMaxTerms;
  }

  void join(const Pointwise& next, VoxelType target) {
    if (open_ && !can_join(next, target)) convert_to(type_);
    if (!open_) open_ = Pointwise{{}, selection_type(type_)};
    open_->links.insert(open_->links.end(), next.links.begin(), next.links.end());
    if (next.needs_real_arithmetic())
      type_ = open_->arithmetic = arithmetic_type(open_->arithmetic, target);
    if (next.traits().values == Values::MakesMask) type_ = VoxelType::UInt8;
  }

  void convert_to(VoxelType wanted) {
    if (open_) {
      open_->result = wanted;
      lowered_.emplace_back(*std::exchange(open_, std::nullopt));
    } else if (wanted != type_) {
      lowered_.emplace_back(Convert{wanted});
    }
    type_ = wanted;
  }

  Device::Kind kind_;
  Box volume_;
  VoxelType type_;
  Operations lowered_;
  std::optional<Pointwise> open_;  ///< The latest, until the type that it should store is known.
};

}  // namespace

Operations lower(const Operations& operations, const Workload& work, Device::Kind kind) {
  Lowering lowering(work, kind);
  for (std::size_t i = 0; i < operations.size(); ++i) {
    lowering.add(operations[i], target_type(operations, i, work.output_type));
  }
  return std::move(lowering).finish(work.output_type);
}

}  // namespace volfilt::engine
