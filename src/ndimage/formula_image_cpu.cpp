#include "cpu/tiling.h"
#include "ndimage/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ndimage/formula_image_cpu.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volfilt::ndimage::HWY_NAMESPACE {
namespace {

constexpr int kLongestRun = 128;

template <class Real>
HWY_NOINLINE void store_run(const Real* values, int count, const View& output, Index3 first) {
  visit_type(output.type, [&](auto zero) {
    using T = decltype(zero);
    T* const __restrict to = output.at<T>(first);
    for (int i = 0; i < count; ++i) to[i] = truncated<T>(values[i]);
  });
}

template <class Formula>
HWY_FLATTEN void fill_brick(const Formula formula, const Box& brick, const View& output) {
  std::array<typename Formula::Value, kLongestRun> values;
  const auto count = static_cast<int>(brick.size.x);
  for (Index3 at = brick.begin; at.z < brick.end().z; ++at.z) {
    for (at.y = brick.begin.y; at.y < brick.end().y; ++at.y) {
      const Run<kLongestRun, 1> run{static_cast<int>(at.x), static_cast<int>(at.y),
                                    static_cast<int>(at.z), count};
      make(formula, run, values.data());
      store_run(values.data(), count, output, at);
    }
  }
}

/// In bricks, whose voxels lie close together in the input too.
void fill_bricks(const FormulaImage::Formula& op, const ConstView& input, const View& output) {
  const cpu::Tiling tiling(output.box, {kLongestRun, 32, 16});
  visit_formula(op, input, output.type, [&](const auto& formula) {
    tiling.run([&] { return [&](const Box& brick) { fill_brick(formula, brick, output); }; });
  });
}

}  // namespace
}  // namespace volfilt::ndimage::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volfilt::ndimage {

HWY_EXPORT(fill_bricks);

void on_cpu(const FormulaImage::Formula& op, const ConstView& input, const View& output) {
  HWY_DYNAMIC_DISPATCH(fill_bricks)(op, input, output);
}

}  // namespace volfilt::ndimage
#endif
