#include <algorithm>
#include <numeric>
#include <utility>

#include "volfilt/detail/checks.h"
#include "volfilt/detail/task.h"
#include "volfilt/detail/thrift.h"
#include "volfilt/detail/traits.h"
#include "volfilt/operations/restoring.h"

namespace volfilt {

using namespace detail;

namespace {

/// A hundred times the level below which the iteration takes a blurred value for 0.
constexpr double kLeastBlurredPeak = 1e-3;

double gain_of(const Convolve& blur) {
  return std::accumulate(blur.kernel.weights.begin(), blur.kernel.weights.end(), 0.0);
}

double gain_of(const Separable& blur) {
  double gain = 1;
  for (const Taps& taps : blur.taps) gain *= std::accumulate(taps.begin(), taps.end(), 0.0);
  return gain;
}

// The adjoint of a convolution has its weights mirrored about their centre. Along an even axis that
// centre is not the middle, so the axis gains a zero.

Separable adjoint(Separable op) {
  for (Taps& taps : op.taps) {
    if (taps.size() % 2 == 0) taps.push_back(0);
    std::reverse(taps.begin(), taps.end());
  }
  return op;
}

Convolve adjoint(const Convolve& op) {
  const Index3 size = op.kernel.size;
  const Index3 odd{size.x | 1, size.y | 1, size.z | 1};
  Convolve mirrored{{odd, std::vector<double>(odd.product())}, op.boundary, op.method};
  for (std::int64_t row = 0; row < size.y * size.z; ++row) {
    const std::int64_t place = (row % size.y + row / size.y * odd.y) * odd.x;
    std::copy_n(op.kernel.weights.begin() + row * size.x, size.x,
                mirrored.kernel.weights.rbegin() + place);
  }
  return mirrored;
}

/// The same memory, placed so that its first slice is `z`.
View at_slice(const View& view, std::int64_t z) {
  return view.moved_to({view.box.begin.x, view.box.begin.y, z});
}

/// Richardson and Lucy's iteration on an estimate, in place. A large one goes in pieces along z,
/// so that neither the ratio of the observed volume to the estimate's blur nor the correction that
/// comes from it exists whole.
class Iteration {
 public:
  /// `estimate` starts as the padded input. Both blurs wrap, and reach `halo` slices.
  Iteration(const Task& task, Primitive forward, Primitive backward, std::int64_t halo,
            const View& estimate)
      : task_(task),
        forward_(std::move(forward)),
        backward_(std::move(backward)),
        estimate_(estimate),
        thickness_(thickness_for(halo)),
        halo_(is_whole() ? 0 : halo),
        observed_(observed_parts()),
        ratio_(task.temporary(slices(0, thickness_ + 2 * halo_))),
        correction_(task.temporary(slices(0, thickness_))),
        seam_(halo_ > 0 ? task.temporary(slices(first() - halo_, first() + halo_)) : Buffer{}) {}

  void run() const {
    if (halo_ > 0) make_seam();
    for (std::int64_t z = first(); z < end(); z += thickness_) {
      const Box piece = slices(z, std::min(z + thickness_, end()));
      const View correction = at_slice(correction_.view, z).cropped(piece);
      task_.executor.filter(backward_, ratio_round(piece), correction);
      task_.executor.map(Product{}, {estimate_, correction}, estimate_.cropped(piece));
    }
  }

 private:
  std::int64_t first() const { return estimate_.box.begin.z; }
  std::int64_t end() const { return estimate_.box.end().z; }
  bool is_whole() const { return thickness_ == estimate_.box.size.z; }
  Box slices(std::int64_t from, std::int64_t to) const {
    return estimate_.box.with_range(2, from, to);
  }

  /// The thickest pieces that need no more memory than the input has, unless their halos would cost
  /// too much time.
  std::int64_t thickness_for(std::int64_t halo) const {
    constexpr std::int64_t kMostPieces = 8;
    constexpr std::int64_t kLeastHalos = 7;
    const std::int64_t depth = estimate_.box.size.z;
    if (estimate_.box.voxels() <= small_volume_voxels(task_.executor)) return depth;
    std::int64_t thickness = depth;
    for (std::int64_t count = 2; count <= kMostPieces; ++count) {
      if (share_of(depth, count) < kLeastHalos * halo) break;
      thickness = share_of(depth, count);
      const Box piece = slices(first() + halo, first() + halo + thickness);
      const std::int64_t bytes =
          aligned_bytes(estimate_.type, slices(0, 2 * thickness + 4 * halo)) +
          task_.executor.scratch_bytes(backward_, estimate_.cropped(piece.grown({0, 0, halo})),
                                       estimate_.cropped(piece));
      if (bytes <= task_.input.bytes()) break;
    }
    return thickness;
  }

  /// The padded input: a copy of it all, or else the input itself and a copy of each side's
  /// padding.
  std::vector<ConstBuffer> observed_parts() const {
    std::vector<ConstBuffer> parts;
    const auto keep = [&](const Box& box) {
      if (box.empty()) return;
      const Buffer copy = task_.temporary(box);
      task_.copy(estimate_.cropped(box), copy.view);
      parts.push_back({copy.memory, copy.view});
    };
    Box rest = estimate_.box;
    if (is_whole()) {
      keep(rest);
      return parts;
    }
    const Box& input = task_.input.box;
    for (int axis = 2; axis >= 0; --axis) {
      keep(rest.with_range(axis, rest.begin[axis], input.begin[axis]));
      keep(rest.with_range(axis, input.end()[axis], rest.end()[axis]));
      rest = rest.with_range(axis, input.begin[axis], input.end()[axis]);
    }
    parts.push_back({nullptr, task_.input});
    return parts;
  }

  /// Turns some of the estimate's blur into the ratio.
  void divide(const View& blur) const {
    for (const ConstBuffer& observed : observed_) {
      const Box shared = blur.box.clipped_to(observed.view.box);
      if (shared.empty()) continue;
      task_.executor.map(RatioToBlur{}, {observed.view, blur}, blur.cropped(shared));
    }
  }

  /// The ratio on both sides of the wrap, before any piece has changed. The first piece and the
  /// last both read it.
  void make_seam() const {
    const Buffer round = task_.temporary(seam_.view.box.grown({0, 0, halo_}));
    for_each_period(estimate_.box, round.view.box, [&](const Box& from, const Box& to) {
      task_.copy(estimate_.cropped(from).moved_to(to.begin), round.view.cropped(to));
    });
    task_.executor.filter(forward_, round.view, seam_.view);
    divide(seam_.view);
    divide(at_slice(seam_.view, end() - halo_));
  }

  /// The ratio in a piece and its halo. Its first slices depend on those of the estimate that the
  /// piece before has changed, so they are kept from that one's ratio.
  View ratio_round(const Box& piece) const {
    const Box box = piece.grown({0, 0, halo_});
    const View ratio = at_slice(ratio_.view, box.begin.z).cropped(box);
    const auto take_from = [&](const View& known) {
      const Box shared = known.box.clipped_to(box);
      if (halo_ > 0 && !shared.empty()) task_.copy(known.cropped(shared), ratio.cropped(shared));
    };
    take_from(piece.begin.z == first() ? seam_.view
                                       : at_slice(ratio_.view, box.begin.z - thickness_));
    const Box fresh = slices(piece.begin.z + halo_, std::min(box.end().z, end() - halo_));
    if (!fresh.empty()) {
      task_.executor.filter(forward_, estimate_, ratio.cropped(fresh));
      divide(ratio.cropped(fresh));
    }
    take_from(at_slice(seam_.view, end() - halo_));
    return ratio;
  }

  const Task& task_;
  Primitive forward_;
  Primitive backward_;
  View estimate_;
  std::int64_t thickness_;
  std::int64_t halo_;  ///< 0 if it is whole, because the blurs then wrap by themselves.
  std::vector<ConstBuffer> observed_;
  Buffer ratio_;
  Buffer correction_;
  Buffer seam_;
};

template <class Blur>
void deconvolve(const Deconvolve& op, Blur blur, const Task& task) {
  const Buffer estimate = task.temporary(
      {task.input.box.begin - op.pad_before, task.input.box.size + op.pad_before + op.pad_after});
  task.executor.filter(Rearrange{task.input.box, std::exchange(blur.boundary, Boundary::Wrap)},
                       task.input, estimate.view);
  const Iteration iteration(task, blur, adjoint(blur), blur.reach().halo.z, estimate.view);
  for (std::int64_t i = 0; i < op.iterations; ++i) {
    task.pass(i, op.iterations);
    iteration.run();
  }
  task.copy(estimate.view.cropped(task.output.box), task.output);
}

}  // namespace

void Deconvolve::validate() const {
  std::visit([](const auto& op) { op.validate(); }, blur);
  check_count(iterations, 0, "the number of iterations");
  for (int axis = 0; axis < 3; ++axis) {
    check_count(pad_before[axis], 0, "the padding");
    check_count(pad_after[axis], 0, "the padding");
  }
}

std::string Deconvolve::describe() const {
  return text("deconvolve, ", iterations,
              " iterations of: ", std::visit([](const auto& op) { return op.describe(); }, blur));
}

Traits Deconvolve::traits() const {
  const Effort once = std::visit([](const auto& op) { return op.traits().effort; }, blur);
  const double gain = std::visit([](const auto& op) { return gain_of(op); }, blur);
  return {Values::Mixes,
          Types::real(),
          Nan::SpreadsEverywhere,
          static_cast<double>(iterations) * (2 * once + Effort{3}),
          {"its iteration is circular on the padded volume"},
          Expects::counts(kLeastBlurredPeak / gain)};
}

void Deconvolve::enqueue(const Task& task) const {
  std::visit([&](const auto& op) { deconvolve(*this, op, task); }, blur);
}

}  // namespace volfilt
