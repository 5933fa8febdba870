// Operations that are built on the recursive Gaussian.

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/apply.h"

namespace volfilt::engine {
namespace {

using detail::Buffer;
using Orders = std::array<int, 3>;

/// One pass, which narrows its own axis to that of `region`.
Buffer filtered(const RecursiveGaussian& pass, const ConstView& from, const Box& region,
                const Task& task) {
  const int axis = pass.axis;
  Buffer result = task.temporary(from.box.with_range(axis, region.begin[axis], region.end()[axis]));
  task.executor.filter(pass, from, result.view);
  return result;
}

/// Makes derivatives of the Gaussian, per mm and times `gain`, and calls `use(derivatives,
/// output)`. Only the passes along z need the whole volume. The rest go a few slices at a time, so
/// the derivatives never exist whole.
template <class Use>
void with_derivatives(const std::vector<Orders>& wanted, double sigma, const Spacing& spacing,
                      double gain, const Task& task, Use use) {
  const auto pass = [&](int axis, const Orders& orders) {
    return RecursiveGaussian{axis, sigma / spacing[axis], orders[axis],
                             (axis == 0 ? gain : 1) / std::pow(spacing[axis], orders[axis])};
  };
  const Box& region = task.output.box;
  std::map<int, Buffer> along_z;
  for (const Orders& orders : wanted) {
    Buffer& volume = along_z[orders[2]];
    if (volume.view.box.empty()) volume = filtered(pass(2, orders), task.input, region, task);
  }

  const std::int64_t slice = task.input.box.size.x * task.input.box.size.y;
  const std::int64_t thickness =
      std::max<std::int64_t>(task.executor.saturating_voxels() / slice, 1);
  for (std::int64_t z = region.begin.z; z < region.end().z; z += thickness) {
    task.pass(z - region.begin.z, region.size.z);
    const std::int64_t end = std::min(z + thickness, region.end().z);
    std::vector<Buffer> buffers;
    detail::Operands derivatives;
    for (const Orders& orders : wanted) {
      const View& whole = along_z.at(orders[2]).view;
      const Buffer along_y =
          filtered(pass(1, orders), whole.cropped(whole.box.with_range(2, z, end)), region, task);
      derivatives.push_back(
          buffers.emplace_back(filtered(pass(0, orders), along_y.view, region, task)).view);
    }
    use(derivatives, task.output.cropped(region.with_range(2, z, end)));
  }
}

}  // namespace

void enqueue(const GaussianDerivative& op, const Task& task) {
  const bool laplacian = op.measure == GaussianDerivative::Measure::Laplacian;
  const int order = laplacian ? 2 : 1;
  const detail::Formula formula = laplacian ? detail::Formula(detail::Sum{}) : detail::Length{};
  with_derivatives({{order, 0, 0}, {0, order, 0}, {0, 0, order}}, op.sigma, op.spacing, op.gain,
                   task, [&](const detail::Operands& parts, const View& output) {
                     task.executor.map(formula, parts, output);
                   });
}

void enqueue(const Vesselness& op, const Task& task) {
  const std::vector<Orders> hessian = {{2, 0, 0}, {1, 1, 0}, {1, 0, 1},
                                       {0, 2, 0}, {0, 1, 1}, {0, 0, 2}};
  const auto scales = static_cast<std::int64_t>(op.sigmas.size());
  for (std::int64_t scale = 0; scale < scales; ++scale) {
    const double sigma = op.sigmas[scale];
    with_derivatives(
        hessian, sigma, op.spacing, sigma * sigma, task.part(scale, scales),
        [&](detail::Operands operands, const View& best) {
          operands.push_back(scale == 0 ? operands.front() : ConstView(best));
          task.executor.map(detail::BestObjectness{op.objectness, scale == 0}, operands, best);
        });
  }
}

void enqueue(const Unsharp& op, const Task& task) {
  Buffer latest;
  ConstView blurred = task.input;
  for (int axis = 0; axis < 3; ++axis) {
    if (op.sigma[axis] == 0) continue;
    latest = filtered({axis, op.sigma[axis]}, blurred, task.output.box, task);
    blurred = latest.view;
  }
  task.executor.map(detail::Sharpen{op.amount, op.threshold}, {task.input, blurred}, task.output);
}

}  // namespace volfilt::engine
