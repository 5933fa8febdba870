#pragma once

#include "ndimage/unroll.h"
#include "volfilt/detail/half.h"

namespace volfilt::ndimage {

/// Up to `Longest` outputs of one row, `Step` apart. The CPU vectorises loops over a long one, and
/// a GPU's thread keeps a short one in registers.
template <int Longest, int Step>
struct Run {
  static constexpr int kLongest = Longest;
  static constexpr int kStep = Step;

  int x;
  int y;
  int z;
  int count;

  template <class Visitor>
  VOLFILT_ANYWHERE void for_each(Visitor visit) const {
#ifdef __CUDA_ARCH__
    VOLFILT_UNROLL
    for (int i = 0; i < Longest; ++i) {
      if (i < count) visit(i);
    }
#else
    for (int i = 0; i < count; ++i) visit(i);
#endif
  }
};

/// For a formula that makes one voxel at a time.
template <class Formula, class SomeRun, class Value>
VOLFILT_ANYWHERE void make(const Formula& formula, const SomeRun run, Value* values) {
  run.for_each([&](int i) { values[i] = formula(run.x + i * SomeRun::kStep, run.y, run.z); });
}

}  // namespace volfilt::ndimage
