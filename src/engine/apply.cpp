#include "engine/apply.h"

#include "engine/cost_model.h"

namespace volfilt::engine {
namespace {

/// The time between checkpoints.
constexpr double kPieceSeconds = 0.1;

/// Whether it visits a window for each voxel. That can take minutes, and costs no more in pieces.
bool visits_windows(const Operation& operation) {
  if (const auto* dense = std::get_if<Convolve>(&operation)) {
    return dense->method == Convolve::Method::Direct;
  }
  if (const auto* extreme = std::get_if<Morphology>(&operation)) {
    return extreme->shape == Morphology::Shape::Ball && extreme->kind != Morphology::Kind::Close;
  }
  return std::holds_alternative<Median>(operation) || std::holds_alternative<Bilateral>(operation);
}

/// The region, halved along its longest axis until it is quick. Rows stay whole if they can.
Index3 piece_size(const Operation& operation, const Task& task) {
  constexpr std::int64_t kVoxelsPerCore = 256;  // Fewer would leave some idle.
  Index3 size = task.output.box.size;
  if (!visits_windows(operation) || !task.checkpoint) return size;
  const int cores = task.executor.cores();
  while (size.product() > kVoxelsPerCore * cores &&
         seconds_for(operation, size, task.output.type, Device::Kind::Cpu) >
             kPieceSeconds * cores) {
    const int axis = size.z > 1 && size.z >= size.y ? 2 : size.y > 1 ? 1 : 0;
    size[axis] = (size[axis] + 1) / 2;
  }
  return size;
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
  const Index3 size = piece_size(operation, task);
  Index3 counts;
  for (int axis = 0; axis < 3; ++axis) counts[axis] = (region.size[axis] - 1) / size[axis] + 1;
  Task piece = task;
  for (std::int64_t i = 0; i < counts.product(); ++i) {
    if (i > 0) task.pass(i, counts.product());
    const Index3 offset{i % counts.x * size.x, i / counts.x % counts.y * size.y,
                        i / (counts.x * counts.y) * size.z};
    piece.output = task.output.cropped(Box{region.begin + offset, size}.clipped_to(region));
    std::visit([&](const auto& op) { enqueue(op, piece); }, operation);
  }
}

}  // namespace volfilt::engine
