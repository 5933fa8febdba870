#include "cpu/tiling.h"
#include "ndimage/kernels.h"

namespace volfilt::ndimage {
namespace {

constexpr std::int64_t kLongestRun = 256;

template <class Real>
void store_run(const Real* values, std::int64_t count, const View& output, Index3 first) {
  visit_type(output.type, [&](auto zero) {
    using T = decltype(zero);
    std::transform(values, values + count, output.at<T>(first),
                   [](Real value) { return truncated<T>(value); });
  });
}

/// In bricks, whose voxels lie close together in the input too.
template <class Formula>
[[gnu::flatten]] void fill_brick(const Formula formula, const Box& brick, const View& output) {
  std::array<typename Formula::Value, kLongestRun> values;
  for (Index3 at = brick.begin; at.z < brick.end().z; ++at.z) {
    for (at.y = brick.begin.y; at.y < brick.end().y; ++at.y) {
      for (int x = 0; x < brick.size.x; ++x)
        values[x] =
            formula(static_cast<int>(at.x) + x, static_cast<int>(at.y), static_cast<int>(at.z));
      store_run(values.data(), brick.size.x, output, at);
    }
  }
}

}  // namespace

void on_cpu(const FormulaImage::Formula& op, const ConstView& input, const View& output) {
  const cpu::Tiling tiling(output.box, {kLongestRun, 32, 16});
  visit_formula(op, input, output.type, [&](const auto& formula) {
    tiling.run([&] { return [&](const Box& brick) { fill_brick(formula, brick, output); }; });
  });
}

}  // namespace volfilt::ndimage
