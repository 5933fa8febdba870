// A whole step in one file. The project's tests give it the proofs that every step gets.

#pragma once

#include "volfilt/detail/entry.h"
#include "volfilt/gaussian_taps.h"

namespace volfilt::detail {

/// An operation, since this is more than other operations one after the other.
struct BlurLessBlur {
  Separable narrow;
  Separable wide;

  void validate() const {}
  Reach reach() const { return wide.reach(); }
  std::string describe() const { return "difference of Gaussians"; }

  Traits traits() const {
    const Effort effort = narrow.traits().effort + wide.traits().effort + Effort{1.5};
    return {Values::Mixes, Types::real(),   Nan::SpreadsNearby,
            effort,        Cut::anywhere(), Expects::anything()};
  }

  void enqueue(const Task& task) const {
    const Buffer background = task.temporary(task.output.box);
    wide.enqueue(task.between(task.input, background.view));
    narrow.enqueue(task);
    task.combine(Term::Kind::Subtract, task.output, background.view);
  }
};

}  // namespace volfilt::detail

namespace volfilt::steps {

struct DifferenceOfGaussians {
  static constexpr const char* kName = "difference-of-gaussians";

  Lengths sigma = {recipes::mm(1), recipes::mm(1), recipes::mm(1)};
  double ratio = 1.6;

  static detail::Entry entry() {
    using namespace detail;
    using Self = DifferenceOfGaussians;
    return {"Keep the detail between two scales",
            "",
            {parameter("sigma", &Self::sigma, kinds::width(), "The narrower Gaussian").positional(),
             parameter("ratio", &Self::ratio, kinds::number(), "How much wider the other is")},
            {"ct.mha -o spots.mha difference-of-gaussians --sigma 1.5 --ratio 2"}};
  }

  void check() const {
    if (!(ratio > 1)) throw InvalidArgument("`ratio` must be above 1");
  }

  void add_to(detail::Draft& draft) const {
    const Spacing spacing = draft.grid().spacing;
    detail::BlurLessBlur op;
    for (int axis = 0; axis < 3; ++axis) {
      const double width = sigma[axis].in_voxels(spacing[axis]);
      op.narrow.taps[axis] = discrete_gaussian_taps(width);
      op.wide.taps[axis] = discrete_gaussian_taps(ratio * width);
    }
    draft.add(op);
  }
};

}  // namespace volfilt::steps
