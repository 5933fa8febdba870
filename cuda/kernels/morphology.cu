// Chooses the kernels for a dilation or an erosion. Clamping only repeats voxels that the shape
// covers anyway, so what lies beyond the faces never wins.

#include "kernels/extreme_chords.cuh"
#include "kernels/extreme_lines.cuh"
#include "kernels/morphology.h"
#include "kernels/primitives.h"
#include "kernels/separable_fused.cuh"

namespace volfilt::gpu {
namespace {

/// Takes the place of the weighted sum in a separable kernel. NaN is the value that never wins.
template <bool Largest>
struct Extreme {
  template <class T>
  __device__ static T identity() {
    return std::numeric_limits<T>::quiet_NaN();
  }

  __device__ static float add(float /*weight*/, float value, float best) {
    return Largest ? max(value, best) : min(value, best);
  }
};

constexpr int kMostFusedRadius = 5;

std::int64_t largest_of(Index3 radius) {
  return std::max({radius.x, radius.y, radius.z});
}

/// Two fused passes are still quicker than one along each axis.
bool is_fused(const Morphology& op, const ConstView& input) {
  return op.shape == Morphology::Shape::Box && NarrowSource::serves(input) &&
         largest_of(op.radius) <= 2 * kMostFusedRadius;
}

Index3 beyond_one_fused_pass(Index3 radius) {
  for (int axis = 0; axis < 3; ++axis)
    radius[axis] = std::max<std::int64_t>(radius[axis] - kMostFusedRadius, 0);
  return radius;
}

template <class Algebra>
void fused_box(const Queue& queue, Index3 radius, const ConstView& input, const View& output) {
  using Small = fused::Tuning<MappedSource<float>, fused::UpTo<2>, Tile<128, 32>, RowsPerThread<8>,
                              Stages<3>, MinBlocks<1>, Algebra>;
  using Large = fused::Tuning<MappedSource<float>, fused::UpTo<kMostFusedRadius>, Tile<128, 32>,
                              RowsPerThread<8>, Stages<3>, MinBlocks<1>, Algebra>;
  using Portable = fused::Tuning<NarrowSource, fused::UpTo<kMostFusedRadius>, Tile<64, 16>,
                                 RowsPerThread<4>, Stages<2>, MinBlocks<2>, Algebra>;
  if (const Index3 rest = beyond_one_fused_pass(radius); rest != Index3{}) {
    const detail::Buffer between =
        detail::allocate_volume(queue, input.type, output.box.grown(rest).clipped_to(input.box));
    fused_box<Algebra>(queue, radius - rest, input, between.view);
    return fused_box<Algebra>(queue, rest, between.view, output);
  }
  Separable box;
  for (int axis = 0; axis < 3; ++axis) box.taps[axis].assign(2 * radius[axis] + 1, 1.0);

  const bool mapped = input.type == VoxelType::Float32 && can_map(queue.limits, input, output) &&
                      Large::kSharedBytes <= queue.limits.shared_bytes;
  (!mapped                                ? fused::launch<Portable>
   : largest_of(radius) <= Small::kRadius ? fused::launch<Small>
                                          : fused::launch<Large>)(queue, box, input, output);
}

/// The part of the input that is left after the passes up to `axis`.
Box after_axis(int axis, const ConstView& input, const View& output) {
  Box box = input.box;
  for (int done = 0; done <= axis; ++done) {
    box = box.with_range(done, output.box.begin[done], output.box.end()[done]);
  }
  return box;
}

/// With x and y exchanged.
Box transposed(const Box& box) {
  return {{box.begin.y, box.begin.x, box.begin.z}, {box.size.y, box.size.x, box.size.z}};
}

/// A pass stores neighbouring lines side by side. So the one along x transposes the volume, and the
/// one along y transposes it back.
template <class Key>
void box_in_passes(const Queue& queue, Index3 radius, Order order, const ConstView& input,
                   const View& output) {
  const auto pass = [&](int axis, ConstView from, bool transposes, const View& to) {
    const std::int64_t line_pitch = transposes ? std::exchange(from.row_pitch, 1) : 1;
    if (transposes) from.box = transposed(from.box);
    extreme_lines::launch<Key>(queue, static_cast<int>(radius[axis]), order, from, line_pitch, to);
  };
  detail::ConstBuffer latest{nullptr, input};
  if (radius.x > 0) {
    const detail::Buffer next =
        detail::allocate_volume(queue, input.type, transposed(after_axis(0, input, output)));
    pass(0, input, true, next.view);
    latest = {next.memory, next.view};
  }
  if (radius.z == 0) return pass(1, latest.view, radius.x > 0, output);
  if (radius.x > 0 || radius.y > 0) {
    const detail::Buffer next =
        detail::allocate_volume(queue, input.type, after_axis(1, input, output));
    pass(1, latest.view, radius.x > 0, next.view);
    latest = {next.memory, next.view};
  }
  pass(2, latest.view.turned(), false, output.turned());
}

void highest_key(const Queue& queue, const Morphology& op, Order order, const ConstView& input,
                 const View& output) {
  visit_key(input.type, [&](auto zero) {
    using Key = decltype(zero);
    if (op.shape == Morphology::Shape::Box)
      return box_in_passes<Key>(queue, op.radius, order, input, output);
    extreme_chords::launch<Key>(queue, op, order, input, output);
  });
}

}  // namespace

void filter(const Queue& queue, const Morphology& op, const ConstView& input, const View& output) {
  const bool dilates = op.kind == Morphology::Kind::Dilate;
  if (!is_fused(op, input))
    return highest_key(queue, op, dilates ? Order::NanFirst : Order::ReversedNanFirst, input,
                       output);
  (dilates ? fused_box<Extreme<true>> : fused_box<Extreme<false>>)(queue, op.radius, input, output);
}

void filter_last(const Queue& queue, const Morphology& element, const ConstView& input,
                 const View& output) {
  highest_key(queue, element, Order::NanLast, input, output);
}

std::int64_t scratch_bytes_of_keys(const Morphology& element, const ConstView& input,
                                   const View& output) {
  if (element.shape != Morphology::Shape::Box) return 0;
  return detail::aligned_bytes(input.type, transposed(after_axis(0, input, output))) +
         detail::aligned_bytes(input.type, after_axis(1, input, output));
}

std::int64_t scratch_bytes(const Limits& /*limits*/, const Morphology& op, const ConstView& input,
                           const View& output) {
  if (!is_fused(op, input)) return scratch_bytes_of_keys(op, input, output);
  return largest_of(op.radius) > kMostFusedRadius ? detail::aligned_bytes(input.type, input.box)
                                                  : 0;
}

}  // namespace volfilt::gpu
