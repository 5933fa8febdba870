#include "block/rows.cuh"
#include "kernels/primitives.h"
#include "kernels/weights.h"
#include "volfilt/detail/voxel_bits.h"

// What looks at labels one by one.
namespace volfilt::gpu {
namespace {

using detail::Relabel;

template <class Bits>
__global__ void __launch_bounds__(kRowThreads)
    relabel(const Source<Bits> input, const Relabel::Change* __restrict__ changes, int count,
            bool keeps_others, const Target<Bits> output) {
  const auto [y, z] = own_row(input.size);
  if (z >= input.size.z) return;
  for (int x = own_lane(); x < input.size.x; x += kLanes)
    *output.at(x, y, z) = Relabel::changed(*input.at(x, y, z), changes, count, keeps_others);
}

template <class T>
__global__ void __launch_bounds__(kRowThreads)
    find_fractions(const Source<T> input, detail::Reading* reading, std::int64_t reading_pitch) {
  const auto [y, z] = own_row(input.size);
  if (z >= input.size.z) return;
  bool are_labels = true;
  for (int x = own_lane(); x < input.size.x; x += kLanes)
    are_labels &= detail::is_label(*input.at(x, y, z));
  if (!are_labels) reading[blockIdx.y * reading_pitch].fault = detail::Reading::Fault::NotWhole;
}

}  // namespace

void filter(const Queue& queue, const Relabel& op, const ConstView& input, const View& output) {
  const auto changes = op.changes.empty() ? nullptr : send_weights(queue, op.changes);
  detail::visit_bits(input.type, [&](auto zero) {
    using Bits = decltype(zero);
    launch_rows(queue, relabel<Bits>, output.box, Source<Bits>::of(input.cropped(output.box), {}),
                changes.get(), static_cast<int>(op.changes.size()), op.keeps_others,
                target_of<Bits>(output, output));
  });
}

void scan_wholeness(const Queue& queue, const ConstView& slab, detail::Reading* reading) {
  visit_real_type(slab.type, [&](auto zero) {
    using T = decltype(zero);
    launch_rows(queue, find_fractions<T>, slab.box, Source<T>::of(slab, {}), reading,
                queue.reading_pitch);
  });
}

}  // namespace volfilt::gpu
