#include <algorithm>
#include <limits>

#include "engine/apply.h"

namespace volfilt::engine {
namespace {

/// A value that no dilation picks.
double never_largest(VoxelType type) {
  using Limits = std::numeric_limits<double>;
  return is_integer(type) ? Limits::lowest() : Limits::quiet_NaN();
}

/// The dilation goes on beyond the faces, so that the erosion can take it back from there too.
void close(Morphology op, const Task& task) {
  for (int axis = 0; axis < 3 && op.shape == Morphology::Shape::Box; ++axis) {
    op.radius[axis] = std::min(op.radius[axis], task.volume.size[axis]);  // More changes nothing.
  }
  const Box grown = task.output.box.grown(op.radius);
  const detail::Buffer dilated = task.temporary(grown);
  detail::Buffer padded;
  ConstView source = task.input;
  if (!source.box.contains(grown)) {
    padded = task.temporary(grown.grown(op.radius).clipped_to(source.box.grown(op.radius)));
    task.executor.filter(detail::Pad{Boundary::Zero, never_largest(source.type)}, source,
                         padded.view);
    source = padded.view;
  }
  op.kind = Morphology::Kind::Dilate;
  apply(op, task.part(0, 2).between(source, dilated.view));
  op.kind = Morphology::Kind::Erode;
  apply(op, task.part(1, 2).between(dilated.view, task.output));
}

}  // namespace

void enqueue(const Morphology& op, const Task& task) {
  if (op.kind == Morphology::Kind::Close) return close(op, task);
  task.executor.filter(op, task.input, task.output);
}

}  // namespace volfilt::engine
