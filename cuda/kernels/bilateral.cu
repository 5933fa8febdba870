#include "kernels/primitives.h"
#include "kernels/weights.h"
#include "kernels/window_filter.cuh"

namespace volfilt::gpu {
namespace {

template <class T>
struct BilateralMean {
  int3 radius;
  const T* distance[3];  ///< Each points at the weight of offset 0.
  const T* range;
  int last_stair;
  double limit;
  double stairs_per_unit;

  __device__ T operator()(const Window<T>& window) const {
    const T centre = window.at(window.row(0, 0), 0);
    double shift = 0;
    double total = 0;
    window.for_each_row(radius, [&](const T* row, int dy, int dz) {
      T row_shift = 0;
      T row_total = 0;
      for (int dx = -radius.x; dx <= radius.x; ++dx) {
        // The stair is found in double, as ITK does: the weight jumps from one to the next.
        const T value = window.at(row, dx);
        const double difference = fabs(static_cast<double>(value) - static_cast<double>(centre));
        if (!(difference < limit)) continue;
        const T weight =
            __ldg(distance[0] + dx) *
            __ldg(range + min(static_cast<int>(difference * stairs_per_unit), last_stair));
        row_shift = fma(weight, value - centre, row_shift);
        row_total += weight;
      }
      const T weight = __ldg(distance[1] + dy) * __ldg(distance[2] + dz);
      shift += weight * row_shift;
      total += weight * row_total;
    });
    // A centre that is not finite is unlike even itself, and stays as it is.
    return total == 0 ? centre : centre + static_cast<T>(shift / total);
  }
};

template <class T>
void launch(const Queue& queue, const Bilateral& op, const ConstView& input, const View& output) {
  const Taps range = op.range_weights();
  std::vector<T> weights(range.begin(), range.end());
  Index3 centres;
  for (int axis = 0; axis < 3; ++axis) {
    const Taps distance = op.distance_weights(axis);
    centres[axis] = static_cast<std::int64_t>(weights.size()) + op.radius[axis];
    weights.insert(weights.end(), distance.begin(), distance.end());
  }
  const auto memory = send_weights(queue, weights);
  const T* table = memory.get();
  const BilateralMean<T> mean{to_int3(op.radius),
                              {table + centres.x, table + centres.y, table + centres.z},
                              table,
                              static_cast<int>(op.range_steps - 1),
                              op.range_limit(),
                              op.stairs_per_unit()};
  filter_windows<T>(queue, mean, input, output);
}

}  // namespace

void filter(const Queue& queue, const Bilateral& op, const ConstView& input, const View& output) {
  visit_real_type(input.type, [&](auto zero) { launch<decltype(zero)>(queue, op, input, output); });
}

}  // namespace volfilt::gpu
