// Operations that read a second volume.

#include "engine/apply.h"
#include "engine/gather.h"
#include "volfilt/detail/text.h"
#include "volfilt/error.h"

namespace volfilt::engine {
namespace {

using detail::Buffer;

/// The part of a mask that lies under the input, in the input's type.
Buffer beside_input(const SideVolume& mask, const Task& task) {
  if (!mask.view.box.contains(task.volume)) {
    throw InvalidArgument(detail::text("the mask, of ", to_string(mask.view.box.size),
                                       " voxels, does not cover the input"));
  }
  Buffer buffer = task.temporary(task.input.box);
  gather(mask.view.cropped(task.volume), buffer.view, [&](const ConstView& from, const View& to) {
    task.copy(task.executor.import(from).view, to);
  });
  return buffer;
}

}  // namespace

void enqueue(const MaskedBlur& op, const Task& task) {
  detail::Executor& executor = task.executor;
  const detail::Presence presence{op.mask.has_value(), op.ignore_nan};
  const Buffer imported = op.mask ? beside_input(*op.mask, task) : Buffer{};
  const ConstView mask = op.mask ? ConstView(imported.view) : task.input;

  const Buffer present = task.temporary(task.input.box);
  const Buffer weights = task.temporary(task.output.box);
  executor.map(detail::KeepPresent{presence, true}, {task.input, mask}, present.view);
  executor.filter(op.blur, present.view, weights.view);
  executor.map(detail::KeepPresent{presence, false}, {task.input, mask}, present.view);
  executor.filter(op.blur, present.view, task.output);
  executor.map(detail::DivideByWeight{presence}, {task.input, mask, task.output, weights.view},
               task.output);
}

void enqueue(const Warp& op, const Task& task) {
  const detail::ConstBuffer field = task.executor.import(op.field.samples.view);
  Warp nearby = op;
  nearby.field.samples.view = field.view;
  task.executor.filter(nearby, task.input, task.output);
}

}  // namespace volfilt::engine
