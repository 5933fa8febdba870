#pragma once

#include "volfilt/detail/task.h"
#include "volfilt/detail/traits.h"

namespace volfilt::detail {

/// Work on each voxel by itself. Lowering joins those in a row, so that they make one pass over
/// memory, which also does the conversions before and after them.
struct Pointwise {
  /// A `Term` that is not yet bound to an executor's memory.
  struct Link {
    Link(Term::Kind its_kind, double a, double b = 0) : kind(its_kind), constants{a, b} {}
    Link(Term::Kind its_kind, Placed volume) : kind(its_kind), operand(std::move(volume)) {}
    Link(Term::Kind its_kind, Slot measured) : kind(its_kind), reading(measured) {}

    Term::Kind kind;
    std::array<double, 2> constants = {};
    Placed operand = {};
    std::optional<Slot> reading = {};  ///< Its values are then the constants.
    bool constants_fit = true;         ///< Whether the input's type holds any that it passes on.

    bool has_operand() const { return operand.side.view.data != nullptr; }
  };

  std::vector<Link> links;

  // Lowering sets these.
  VoxelType arithmetic = VoxelType::Float64;
  std::optional<VoxelType> result = {};

  /// Whether it computes, and does not only compare and select.
  bool needs_real_arithmetic() const;

  void validate() const;
  Reach reach() const { return {}; }
  std::string describe() const;
  Traits traits() const;
  void enqueue(const Task& task) const;
};

}  // namespace volfilt::detail
