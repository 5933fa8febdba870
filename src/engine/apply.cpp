#include "engine/apply.h"

#include "engine/gather.h"
#include "volfilt/detail/text.h"
#include "volfilt/error.h"

namespace volfilt::engine {
namespace {

using detail::Buffer;
using detail::Saturation;

struct Apply : Task {
  Buffer temporary(const Box& box) const { return allocate_volume(executor, input.type, box); }

  /// The part of a side volume that lies under the input, in the input's type.
  Buffer beside_input(const SideVolume& side, const char* name) const {
    if (!side.view.box.contains(volume)) {
      throw InvalidArgument(detail::text("the ", name, ", of ", to_string(side.view.box.size),
                                         " voxels, does not cover the input"));
    }
    Buffer buffer = temporary(input.box);
    gather(side.view.cropped(volume), buffer.view, [&](const ConstView& from, const View& to) {
      executor.convert(executor.import(from).view, to, Saturation::Ignore);
    });
    return buffer;
  }

  void operator()(const Convert& /*op*/) const { executor.convert(input, output, saturation); }

  void operator()(const MaskedBlur& op) const {
    const detail::Presence presence{op.mask.has_value(), op.ignore_nan};
    const Buffer imported = op.mask ? beside_input(*op.mask, "mask") : Buffer{};
    const ConstView mask = op.mask ? ConstView(imported.view) : input;

    const Buffer present = temporary(input.box);
    const Buffer weights = temporary(output.box);
    executor.map(detail::KeepPresent{presence, true}, {input, mask}, present.view);
    executor.filter(op.blur, present.view, weights.view);
    executor.map(detail::KeepPresent{presence, false}, {input, mask}, present.view);
    executor.filter(op.blur, present.view, output);
    executor.map(detail::DivideByWeight{presence}, {input, mask, output, weights.view}, output);
  }

  template <class Op>
  void operator()(const Op& primitive) const {
    executor.filter(primitive, input, output);
  }
};

}  // namespace

void apply(const Operation& operation, const Task& task) {
  std::visit(Apply{task}, operation);
}

}  // namespace volfilt::engine
