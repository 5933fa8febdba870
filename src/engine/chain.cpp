#include "engine/chain.h"

#include <algorithm>

#include "engine/memory_meter.h"

namespace volfilt::engine {
namespace {

using detail::Executor;
using detail::Saturation;

VoxelType result_type(const Operation& operation, VoxelType input) {
  const auto* convert = std::get_if<Convert>(&operation);
  return convert != nullptr ? convert->type : input;
}

bool reaches_along_z(const Reach& reach) {
  return reach.halo.z > 0 || reach.whole[2];
}

}  // namespace

Chain::Chain(Pipeline lowered, VoxelType input_type, const Box& volume, Saturation final_saturation,
             bool surveys)
    : operations_(std::move(lowered)),
      input_type_(input_type),
      volume_(volume),
      final_saturation_(final_saturation),
      surveys_(surveys) {}

VoxelType Chain::output_type() const {
  VoxelType type = input_type_;
  for (const Operation& operation : operations_) type = result_type(operation, type);
  return type;
}

std::int64_t Chain::z_halo() const {
  std::int64_t halo = 0;
  for (const Operation& operation : operations_) halo += reach_of(operation).halo.z;
  return halo;
}

bool Chain::has_fft() const {
  return std::any_of(operations_.begin(), operations_.end(), [](const Operation& operation) {
    const auto* convolve = std::get_if<Convolve>(&operation);
    return convolve != nullptr && convolve->method == Convolve::Method::Fft;
  });
}

std::vector<Box> Chain::regions(const Box& region) const {
  std::vector<Box> boxes(operations_.size() + 1, region);
  const std::size_t first_along_z = leader();
  Box limit = volume_;
  for (std::size_t i = operations_.size(); i-- > 0;) {
    const Reach reach = reach_of(operations_[i]);
    // The first wrap along z can read a periodic copy of the input, and so needs no far slab.
    if (i == first_along_z && reach.wraps && region.size.z < volume_.size.z) {
      limit = volume_.grown({0, 0, reach.halo.z});
    }
    boxes[i] = input_region(reach, boxes[i + 1], limit);
  }
  return boxes;
}

void Chain::evaluate(Executor& executor, const ConstView& input, const View& output,
                     const Checkpoint& checkpoint) const {
  const auto share_of = [&](std::size_t i) {
    return part_of(checkpoint, static_cast<std::int64_t>(i),
                   static_cast<std::int64_t>(operations_.size()));
  };
  const std::vector<Box> boxes = regions(output.box);
  detail::Buffer previous;
  ConstView source = input.cropped(boxes.front());
  if (surveys_) executor.survey(source);
  for (std::size_t i = 0; i + 1 < operations_.size(); ++i) {
    const VoxelType type = result_type(operations_[i], source.type);
    detail::Buffer next = detail::allocate_volume(executor, type, boxes[i + 1]);
    apply(operations_[i], {executor, volume_, source, next.view, Saturation::Ignore, share_of(i)});
    previous = std::move(next);
    source = previous.view;
  }
  apply(operations_.back(),
        {executor, volume_, source, output, final_saturation_, share_of(operations_.size() - 1)});
}

std::int64_t Chain::working_bytes(const Executor& executor, const Box& region) const {
  MemoryMeter meter(executor);
  evaluate(meter, View::packed(meter.stand_in(), input_type_, window(region)),
           View::packed(meter.stand_in(), output_type(), region));
  return meter.peak();
}

std::size_t Chain::leader(std::size_t from) const {
  const auto reaches = [](const Operation& op) { return reaches_along_z(reach_of(op)); };
  while (from < operations_.size() && !reaches(operations_[from])) ++from;
  return std::min(from, operations_.size());
}

std::size_t Chain::first_obstacle() const {
  const std::size_t first_along_z = leader();
  for (std::size_t i = first_along_z; i < operations_.size(); ++i) {
    const Reach reach = reach_of(operations_[i]);
    if (reach.whole[2] || (i > first_along_z && reach.wraps && reach.halo.z > 0)) return i;
  }
  return operations_.size();
}

std::size_t Chain::turnable_prefix() const {
  const auto turns = [](const Operation& operation) {
    const auto* recursive = std::get_if<RecursiveGaussian>(&operation);
    return recursive != nullptr ? recursive->axis == 2 : std::holds_alternative<Convert>(operation);
  };
  return std::find_if_not(operations_.begin(), operations_.end(), turns) - operations_.begin();
}

Chain Chain::turned() const {
  Chain chain = on(volume_.turned());
  for (Operation& operation : chain.operations_) {
    if (auto* recursive = std::get_if<RecursiveGaussian>(&operation)) recursive->axis = 1;
  }
  return chain;
}

Chain Chain::after_a_copy() const {
  Chain chain = *this;
  chain.operations_.insert(chain.operations_.begin(), Convert{input_type_});
  return chain;
}

std::size_t Chain::split_position() const {
  const std::size_t obstacle = first_obstacle();
  if (obstacle == operations_.size()) return leader(leader() + 1);
  if (turnable_prefix() > obstacle) return turnable_prefix();
  return std::max<std::size_t>(obstacle, 1);
}

std::pair<Chain, Chain> Chain::split() const {
  const auto cut = operations_.begin() + static_cast<std::ptrdiff_t>(split_position());
  Chain head({operations_.begin(), cut}, input_type_, volume_, Saturation::Ignore, surveys_);
  Chain tail({cut, operations_.end()}, head.output_type(), volume_, final_saturation_);
  return {std::move(head), std::move(tail)};
}

}  // namespace volfilt::engine
