#include "engine/apply.h"

#include <algorithm>
#include <cmath>

#include "engine/cost_model.h"

namespace volfilt::engine {
namespace {

/// The time between checkpoints, on one core, for each voxel that the back end needs to keep busy.
constexpr double kPieceSecondsPerVoxel = 1e-6;

/// Whether it visits a window for each voxel. That can take minutes, and costs no more in pieces.
bool visits_windows(const Operation& operation) {
  if (const auto* dense = std::get_if<Convolve>(&operation)) {
    return dense->method == Convolve::Method::Direct;
  }
  if (const auto* extreme = std::get_if<Morphology>(&operation)) {
    return extreme->shape == Morphology::Shape::Ball;
  }
  return std::holds_alternative<Median>(operation) || std::holds_alternative<Bilateral>(operation);
}

std::int64_t pieces_for(const Operation& operation, const Task& task) {
  if (!visits_windows(operation)) return 1;
  const double seconds =
      seconds_for(operation, task.output.box.size, task.output.type, Device::Kind::Cpu);
  const double piece =
      kPieceSecondsPerVoxel * static_cast<double>(task.executor.saturating_voxels());
  return static_cast<std::int64_t>(std::ceil(seconds / piece));
}

void enqueue(const Convert& /*op*/, const Task& task) {
  task.executor.convert(task.input, task.output, task.saturation);
}

template <class Op>
void enqueue(const Op& primitive, const Task& task) {
  task.executor.filter(primitive, task.input, task.output);
}

}  // namespace

void apply(const Operation& operation, const Task& task) {
  const Box& region = task.output.box;
  const int axis = region.size.z >= region.size.y ? 2 : 1;
  const std::int64_t pieces = std::min(pieces_for(operation, task), region.size[axis]);
  const auto edge = [&](std::int64_t i) {
    return region.begin[axis] + region.size[axis] * i / pieces;
  };
  Task piece = task;
  for (std::int64_t i = 0; i < pieces; ++i) {
    if (i > 0) task.pass(i, pieces);
    piece.output = task.output.cropped(region.with_range(axis, edge(i), edge(i + 1)));
    std::visit([&](const auto& op) { enqueue(op, piece); }, operation);
  }
}

}  // namespace volfilt::engine
