#pragma once

#include <memory>
#include <type_traits>
#include <vector>

#include "volfilt/detail/traits.h"
#include "volfilt/operations.h"

namespace volfilt::detail {

/// A valid operation of any type that has `validate`, `reach`, `describe`, `traits` and `enqueue`.
/// One that also works with y and z exchanged has `turned`, and one that can do without the whole
/// axes of its reach has `local`. Copies share it.
class AnyOperation {
 public:
  /// Throws `InvalidArgument` if it cannot run.
  template <class Op, class = decltype(&Op::validate)>
  AnyOperation(Op op) : held_(std::make_shared<Holder<Op>>(validated(std::move(op)))) {}
  AnyOperation(const Operation& operation);

  const Reach& reach() const { return held_->reach; }
  const Traits& traits() const { return held_->traits; }
  std::string describe() const { return held_->describe(); }
  void enqueue(const Task& task) const { held_->enqueue(task); }
  std::optional<AnyOperation> turned() const { return held_->turned(); }

  /// Operations that stand for it with halos in place of whole axes, or none. They give the same to
  /// within the rounding of `type`, in which it computes. Some may measure, into `kSpareSlot`.
  std::vector<AnyOperation> local(VoxelType type) const { return held_->local(type); }

  /// The volume that it makes from `volume`.
  Box result_of(const Box& volume) const;
  /// The part of `volume` that it reads to make `region`.
  Box source_of(const Box& region, const Box& volume) const;

  /// For the few places that rewrite one kind of operation. Null if it is of another.
  template <class Op>
  const Op* as() const {
    const auto* holder = dynamic_cast<const Holder<Op>*>(held_.get());
    return holder != nullptr ? &holder->op : nullptr;
  }

 private:
  struct Held {
    Held(Reach its_reach, Traits its_traits) : reach(its_reach), traits(std::move(its_traits)) {}
    virtual ~Held() = default;
    virtual std::string describe() const = 0;
    virtual void enqueue(const Task& task) const = 0;
    virtual std::optional<AnyOperation> turned() const = 0;
    virtual std::vector<AnyOperation> local(VoxelType type) const = 0;

    Reach reach;
    Traits traits;
  };

  template <class Op, class = void>
  struct Turns : std::false_type {};
  template <class Op>
  struct Turns<Op, std::void_t<decltype(&Op::turned)>> : std::true_type {};

  template <class Op, class = void>
  struct HasLocal : std::false_type {};
  template <class Op>
  struct HasLocal<Op, std::void_t<decltype(&Op::local)>> : std::true_type {};

  template <class Op>
  struct Holder final : Held {
    explicit Holder(Op its) : Held(its.reach(), its.traits()), op(std::move(its)) {}
    std::string describe() const override { return op.describe(); }
    void enqueue(const Task& task) const override { op.enqueue(task); }
    std::optional<AnyOperation> turned() const override {
      if constexpr (Turns<Op>::value) return op.turned();
      return std::nullopt;
    }
    std::vector<AnyOperation> local([[maybe_unused]] VoxelType type) const override {
      if constexpr (HasLocal<Op>::value) return op.local(type);
      return {};
    }

    Op op;
  };

  template <class Op>
  static Op validated(Op op) {
    op.validate();
    return op;
  }

  std::shared_ptr<const Held> held_;
};

using Operations = std::vector<AnyOperation>;

inline Operations operations_of(const Pipeline& pipeline) {
  return {pipeline.begin(), pipeline.end()};
}

}  // namespace volfilt::detail
