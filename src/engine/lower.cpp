#include "engine/lower.h"

#include <utility>

#include "engine/algorithm_choice.h"
#include "engine/shrinking_spline.h"
#include "volfilt/detail/pointwise.h"
#include "volfilt/detail/regrid.h"
#include "volfilt/detail/text.h"

namespace volfilt::engine {
namespace {

using detail::AnyOperation;
using detail::Operations;
using detail::Pointwise;
using detail::Regrid;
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

/// The type to which an operation's input must be converted, on the way from `type` to `target`.
VoxelType type_to_load(const detail::Types& types, VoxelType type, VoxelType target) {
  const VoxelType real = arithmetic_type(type, target);
  if (types.takes == Takes::Real) return real;
  if (types.takes == Takes::Narrower) return real == VoxelType::Float32 ? type : real;
  if (types.takes == Takes::AnyButHalf && is_half(type)) return VoxelType::Float32;
  return types.takes == Takes::One ? types.one : type;
}

/// An operation that `Takes::Narrower`, with the type that it is to store.
struct Storing {
  AnyOperation operation;
  VoxelType type;

  void validate() const {}
  Reach reach() const { return operation.reach(); }
  void enqueue(const detail::Task& task) const { operation.enqueue(task); }

  std::string describe() const {
    return operation.describe() +
           (type == VoxelType::Float32 ? "" : detail::text(", as ", to_string(type)));
  }

  detail::Traits traits() const {
    detail::Traits result = operation.traits();
    result.types.gives = type;
    return result;
  }
};

class Lowering {
 public:
  Lowering(const Workload& work, Device::Kind kind)
      : kind_(kind), volume_{{}, work.size}, type_(work.input_type) {}

  VoxelType arithmetic(VoxelType target) const { return arithmetic_type(type_, target); }

  void add(const AnyOperation& operation, VoxelType target) {
    const detail::Traits& traits = operation.traits();
    if (const auto* pointwise = operation.as<Pointwise>()) return join(*pointwise, target);
    if (traits.values == Values::Converts) return convert_to(target);
    const AnyOperation chosen =
        choose_algorithm(operation, volume_.size, arithmetic(target), kind_);
    const detail::Types& types = chosen.traits().types;
    convert_to(type_to_load(types, type_, target));
    volume_ = operation.result_of(volume_);
    if (types.takes == Takes::Narrower && type_ != VoxelType::Float64) {
      type_ = VoxelType::Float32;
      lowered_.emplace_back(Storing{chosen, type_});
    } else if (const std::optional<Regrid> both = joined_to_latest(chosen)) {
      lowered_.back() = *both;
    } else {
      type_ = types.gives.value_or(type_);
      lowered_.push_back(chosen);
    }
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

  std::optional<Regrid> joined_to_latest(const AnyOperation& next) const {
    const auto* first = lowered_.empty() ? nullptr : lowered_.back().as<Regrid>();
    const auto* second = next.as<Regrid>();
    return first != nullptr && second != nullptr ? first->then(*second) : std::nullopt;
  }

  /// The latest operation, if it could still be told to store a narrower type.
  const Storing* storing() const {
    return lowered_.empty() || type_ != VoxelType::Float32 ? nullptr
                                                           : lowered_.back().as<Storing>();
  }

  void convert_to(VoxelType wanted) {
    if (open_) {
      open_->result = wanted;
      lowered_.emplace_back(*std::exchange(open_, std::nullopt));
    } else if (const Storing* latest = storing(); latest != nullptr && size_of(wanted) <= 2) {
      lowered_.back() = Storing{latest->operation, wanted};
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
    const VoxelType target = target_type(operations, i, work.output_type);
    const bool may_join =
        kind == Device::Kind::Cpu && lowering.arithmetic(target) == VoxelType::Float32;
    if (const auto spline = may_join ? ShrinkingSpline::of(operations, i) : std::nullopt) {
      lowering.add(*spline, target);
      i += spline->parts() - 1;
    } else {
      lowering.add(operations[i], target);
    }
  }
  return std::move(lowering).finish(work.output_type);
}

}  // namespace volfilt::engine
