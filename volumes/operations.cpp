#include "volfilt/operations.h"

#include "volfilt/detail/task.h"
#include "volfilt/detail/text.h"
#include "volfilt/detail/traits.h"

namespace volfilt {

using namespace detail;

namespace {

Traits traits_of(const Operation& operation) {
  return std::visit([](const auto& op) { return op.traits(); }, operation);
}

}  // namespace

std::string Convert::describe() const {
  return text("convert to ", to_string(type));
}

Traits Convert::traits() const {
  return {Values::Converts, Types::any(type),   Nan::Stays, {0.5},
          Cut::anywhere(),  Expects::anything()};
}

void Convert::enqueue(const Task& task) const {
  task.executor.convert(task.input, task.output, task.saturation);
}

void validate(const Operation& operation) {
  std::visit([](const auto& op) { op.validate(); }, operation);
}

Reach reach_of(const Operation& operation) {
  return std::visit([](const auto& op) { return op.reach(); }, operation);
}

const SideVolume* side_volume_of(const Operation& operation) {
  if (const auto* warp = std::get_if<Warp>(&operation)) return &warp->field.samples;
  const auto* blur = std::get_if<MaskedBlur>(&operation);
  return blur != nullptr && blur->mask ? &*blur->mask : nullptr;
}

bool selects(const Operation& operation) {
  return traits_of(operation).types.takes == Types::Takes::Exact;
}

bool keeps_values(const Operation& operation) {
  return traits_of(operation).values == Values::Keeps;
}

std::string describe(const Operation& operation) {
  return std::visit([](const auto& op) { return op.describe(); }, operation);
}

Box input_region(const Reach& reach, const Box& region, const Box& volume) {
  const Box wanted = region.grown(reach.halo);
  Box input = wanted.clipped_to(volume);
  for (int axis = 0; axis < 3; ++axis) {
    if (reach.whole[axis] || (reach.wraps && input.size[axis] != wanted.size[axis])) {
      input = input.with_range(axis, volume.begin[axis], volume.end()[axis]);
    }
  }
  return input;
}

Box input_region(const Pipeline& pipeline, const Box& region, const Box& volume) {
  Box input = region;
  for (auto operation = pipeline.rbegin(); operation != pipeline.rend(); ++operation) {
    input = input_region(reach_of(*operation), input, volume);
  }
  return input;
}

}  // namespace volfilt
