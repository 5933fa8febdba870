#pragma once

#include <functional>

#include "volfilt/detail/executor.h"

namespace volfilt::detail {

/// Told the fraction of some work that has been enqueued. It may wait for that, and may throw.
using Checkpoint = std::function<void(double)>;

/// The checkpoint of one of `rounds` equal parts. Empty if `whole` is, which must outlive it.
Checkpoint part_of(const Checkpoint& whole, std::int64_t round, std::int64_t rounds);

/// A side volume, and how the grid of an operation's input lies on it.
struct Placed {
  SideVolume side;
  Lattice to_side = {};
};

/// A measurement's place among the readings of a frame.
enum class Slot : int {};

/// One operation's share of a slab.
struct Task {
  Executor& executor;
  Box volume;  ///< The whole, of which `input` holds a window.
  ConstView input;
  View output;
  Saturation saturation;
  Reading* readings;       ///< This frame's, in the executor's memory.
  Checkpoint checkpoint;   ///< Empty if nobody follows the work.
  std::int64_t frame = 0;  ///< Among the run's. In a batch, the first.

  Buffer temporary(const Box& box) const { return allocate_volume(executor, input.type, box); }

  void copy(const ConstView& from, const View& to) const {
    executor.convert(from, to, Saturation::Ignore);
  }

  void filter(const Primitive& primitive) const { executor.filter(primitive, input, output); }

  /// For a primitive that makes the whole of its input's box.
  void filter_all(const Primitive& primitive) const;

  /// Hands `work` a task whose views are of the arithmetic's type, and converts round it.
  void in_arithmetic_type(const std::function<void(const Task&)>& work) const;

  /// Makes the output from the same voxel of two volumes, of which it may be the first.
  void combine(Term::Kind how, const ConstView& first, const ConstView& second) const {
    executor.pointwise({{how, {}, nullptr, second}}, input.type, first, output, saturation);
  }

  /// For a primitive that visits a window for each voxel. That can take minutes, and costs no more
  /// in pieces, between which it can be followed and cancelled.
  void filter_in_pieces(const Primitive& primitive, double fmas_per_voxel) const;

  /// One pass of the recursive Gaussian, which narrows its own axis to that of the output.
  Buffer recursion(const RecursiveGaussian& pass, const ConstView& from) const;

  /// A side volume's values at `box`, in its own type, where primitives can read them.
  ConstBuffer fetch(const Placed& placed, const Box& box) const;
  ConstBuffer fetch_as(VoxelType type, const Placed& placed, const Box& box) const;
  /// The same as uint8, which is 0 where the mask is 0 or NaN.
  ConstBuffer fetch_mask(const Placed& placed, const Box& box) const;

  /// Fills this frame, or this batch, of a side output from a whole volume of any type.
  void deliver(const ConstView& made, const View& side) const;

  /// What lies at the output's box, of a side output on its grid.
  View part_of_side(const View& side) const {
    return side.moved_to(volume.begin).cropped(output.box);
  }

  /// The same in this frame or batch, if primitives can write it as it is. If not, it has no data.
  View reachable_part(const View& side) const;

  /// For work of many rounds, so that it can be followed and cancelled.
  void pass(std::int64_t round, std::int64_t rounds) const {
    if (checkpoint) checkpoint(static_cast<double>(round) / static_cast<double>(rounds));
  }

  /// The same task, whose progress counts as one of `rounds` equal parts.
  Task part(std::int64_t round, std::int64_t rounds) const {
    return {
        executor, volume, input, output, saturation, readings, part_of(checkpoint, round, rounds),
        frame};
  }

  Task between(const ConstView& from, const View& to) const {
    return {executor, volume, from, to, saturation, readings, checkpoint, frame};
  }
};

/// A window may pass the volume's faces in z, and then goes on at the opposite one. This calls
/// `visit(from, to)` for each part `to` of the window, with the part of the volume that it shows.
template <class Visitor>
void for_each_period(const Box& volume, const Box& window, Visitor&& visit) {
  for (std::int64_t z = window.begin.z; z < window.end().z;) {
    const std::int64_t slice = source_index(z - volume.begin.z, volume.size.z, Boundary::Wrap);
    const std::int64_t count = std::min(window.end().z - z, volume.size.z - slice);
    const std::int64_t first = volume.begin.z + slice;
    visit(window.with_range(2, first, first + count), window.with_range(2, z, z + count));
    z += count;
  }
}

}  // namespace volfilt::detail
