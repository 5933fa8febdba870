#include <vector>

#include "cpu/correlate_rows.h"
#include "cpu/fft.h"
#include "cpu/filters.h"
#include "cpu/slice_ring.h"
#include "cpu/tiling.h"

namespace volfilt::cpu {
namespace {

/// What the threads share. Positions count from the input's corner.
template <class T>
struct Plan {
  Plan(const Convolve& convolve, const ConstView& from, const View& to)
      : operation(convolve), input(from), output(to.moved_to(to.box.begin - from.box.begin)) {}

  double cost(Index3 tile) const {
    return marching_cost<T>(tile, taps, input.box.size, static_cast<double>(taps.product()));
  }

  const Convolve& operation;
  ConstView input;
  View output;
  Index3 taps = operation.kernel.size;
  Stencil<T> stencil{taps, operation.kernel.weights};
};

/// Convolves tiles. It marches along z with a ring of the input's slices and their aprons.
template <class T>
class Worker {
 public:
  Worker(const Plan<T>& plan, Index3 largest)
      : plan_(plan),
        slices_(plan.input, plan.taps, plan.operation.boundary, largest),
        destinations_(largest.y),
        upcoming_(largest.y) {}

  void operator()(const Box& tile) {
    slices_.start(tile);
    for (std::int64_t z = tile.begin.z; z < tile.end().z; ++z) {
      const std::int64_t first = z - detail::reach_before(plan_.taps.z);
      slices_.slide_to(first, [](T* /*row*/) {});
      for (std::int64_t y = 0; y < tile.size.y; ++y) {
        destinations_[y] = plan_.output.template at<T>({tile.begin.x, tile.begin.y + y, z});
        upcoming_[y] = slices_.loader().look_ahead(y, first + plan_.taps.z);
      }
      correlate_rows(plan_.stencil, {slices_.rows(), destinations_.data(), tile.size.y, tile.size.x,
                                     upcoming_.data(), slices_.slice_stride()});
    }
  }

 private:
  const Plan<T>& plan_;
  SliceRing<T> slices_;
  std::vector<T*> destinations_;
  std::vector<const T*> upcoming_;
};

}  // namespace

void filter(const Convolve& operation, const ConstView& input, const View& output) {
  if (output.box.empty()) return;
  if (operation.method == Convolve::Method::Fft && has_fft()) {
    convolve_by_fft(operation, input, output);
    return;
  }
  visit_real_type(input.type, [&](auto zero) {
    using T = decltype(zero);
    const Plan<T> plan(operation, input, output);
    const Index3 granule{4 * kVoxelsPerLine<T>, rows_at_once(), 1};
    const Tiling tiling(plan.output.box, granule, [&](Index3 tile) { return plan.cost(tile); });
    tiling.run([&] { return Worker<T>(plan, tiling.tile_size()); });
  });
}

}  // namespace volfilt::cpu
