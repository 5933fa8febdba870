#include "engine/apply.h"

namespace volfilt::engine {
namespace {

void enqueue(const Convert& /*op*/, const Task& task) {
  task.executor.convert(task.input, task.output, task.saturation);
}

template <class Op>
void enqueue(const Op& primitive, const Task& task) {
  task.executor.filter(primitive, task.input, task.output);
}

}  // namespace

void apply(const Operation& operation, const Task& task) {
  std::visit([&](const auto& op) { enqueue(op, task); }, operation);
}

}  // namespace volfilt::engine
