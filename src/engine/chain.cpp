#include "engine/chain.h"

#include <algorithm>

#include "engine/memory_meter.h"

namespace volfilt::engine {
namespace {

using detail::AnyOperation;
using detail::Executor;
using detail::Saturation;

VoxelType result_type(const AnyOperation& operation, VoxelType input) {
  return operation.traits().types.gives.value_or(input);
}

bool measures(const AnyOperation& operation) {
  return operation.traits().values == detail::Values::Measures;
}

/// Whether a slab of its output may come from anywhere in its input.
bool reads_afar(const AnyOperation& operation) {
  const auto& grid = operation.traits().grid;
  return grid && grid->reads_afar;
}

}  // namespace

Chain::Chain(detail::Operations lowered, VoxelType input_type, const Box& volume,
             Saturation final_saturation, bool surveys)
    : operations_(std::move(lowered)),
      volumes_{volume},
      input_type_(input_type),
      final_saturation_(final_saturation),
      surveys_(surveys) {
  for (const AnyOperation& operation : operations_)
    volumes_.push_back(operation.result_of(volumes_.back()));
}

VoxelType Chain::output_type() const {
  VoxelType type = input_type_;
  for (const AnyOperation& operation : operations_) type = result_type(operation, type);
  return type;
}

std::int64_t Chain::z_halo() const {
  std::int64_t halo = 0;
  for (const AnyOperation& operation : operations_) halo += operation.reach().halo.z;
  return halo;
}

bool Chain::has_fft() const {
  return std::any_of(operations_.begin(), operations_.end(),
                     [](const AnyOperation& op) { return op.traits().effort.ffts > 0; });
}

bool Chain::changes_grid() const {
  return std::any_of(operations_.begin(), operations_.end(),
                     [](const AnyOperation& op) { return op.traits().grid.has_value(); });
}

std::vector<Box> Chain::regions(const Box& region) const {
  std::vector<Box> boxes(operations_.size() + 1, region);
  const std::size_t first_along_z = leader();
  std::int64_t overhang = 0;
  for (std::size_t i = operations_.size(); i-- > 0;) {
    const Reach& reach = operations_[i].reach();
    // The first wrap along z can read a periodic copy of the input, and so needs no far slab.
    if (i == first_along_z && reach.wraps && region.size.z < result().size.z)
      overhang = reach.halo.z;
    boxes[i] = operations_[i].source_of(boxes[i + 1], volumes_[i].grown({0, 0, overhang}));
  }
  return boxes;
}

Box Chain::source_of(const Box& region) const {
  Box source = region;
  for (std::size_t i = operations_.size(); i-- > 0;)
    source = operations_[i].source_of(source, volumes_[i]);
  return source;
}

void Chain::evaluate(Executor& executor, const ConstView& input, const View& output,
                     detail::Reading* readings, const detail::Checkpoint& checkpoint,
                     std::int64_t frame) const {
  const std::vector<Box> boxes = regions(output.box);
  const auto count = static_cast<std::int64_t>(operations_.size());
  detail::ConstBuffer source{nullptr, input.cropped(boxes.front())};
  if (surveys_) executor.survey(source.view);
  for (std::int64_t i = 0; i < count; ++i) {
    const AnyOperation& operation = operations_[i];
    const bool is_last = i + 1 == count;
    detail::Buffer next{nullptr, output};
    if (!is_last && !measures(operation)) {
      next =
          detail::allocate_volume(executor, result_type(operation, source.view.type), boxes[i + 1]);
    }
    operation.enqueue({executor, volumes_[i], source.view, next.view,
                       is_last ? final_saturation_ : Saturation::Ignore, readings,
                       detail::part_of(checkpoint, i, count), frame});
    source = measures(operation)
                 ? detail::ConstBuffer{source.memory, source.view.cropped(boxes[i + 1])}
                 : detail::ConstBuffer{next.memory, next.view};
  }
}

std::int64_t Chain::working_bytes(const Executor& executor, const Box& region) const {
  MemoryMeter meter(executor);
  evaluate(meter, View::packed(meter.stand_in(), input_type_, window(region)),
           View::packed(meter.stand_in(), output_type(), region),
           static_cast<detail::Reading*>(meter.stand_in()));
  return meter.peak();
}

std::size_t Chain::leader(std::size_t from) const {
  const auto reaches = [](const AnyOperation& op) {
    return op.reach().halo.z > 0 || op.reach().whole[2] || op.traits().grid;
  };
  while (from < operations_.size() && !reaches(operations_[from])) ++from;
  return std::min(from, operations_.size());
}

std::size_t Chain::first_obstacle() const {
  const std::size_t first_along_z = leader();
  for (std::size_t i = first_along_z; i < operations_.size(); ++i) {
    const Reach& reach = operations_[i].reach();
    const bool wraps_late = i > first_along_z && reach.wraps && reach.halo.z > 0;
    if (reach.whole[2] || wraps_late || (i > 0 && reads_afar(operations_[i]))) return i;
  }
  return operations_.size();
}

std::size_t Chain::turnable_prefix() const {
  const auto turns = [](const AnyOperation& operation) {
    const std::optional<AnyOperation> turned = operation.turned();
    return turned && !turned->reach().whole[2] && !turned->reach().whole[0];
  };
  return std::find_if_not(operations_.begin(), operations_.end(), turns) - operations_.begin();
}

Chain Chain::turned() const {
  detail::Operations operations;
  for (const AnyOperation& operation : operations_) operations.push_back(*operation.turned());
  return with(std::move(operations), volume().turned());
}

Chain Chain::replacing(std::size_t position, const detail::Operations& others) const {
  detail::Operations operations = operations_;
  const auto place = operations.erase(operations.begin() + static_cast<std::ptrdiff_t>(position));
  operations.insert(place, others.begin(), others.end());
  return with(std::move(operations), volume());
}

Chain Chain::after_a_copy() const {
  detail::Operations operations = operations_;
  operations.insert(operations.begin(), Convert{input_type_});
  return with(std::move(operations), volume());
}

std::pair<Chain, Chain> Chain::split(std::size_t position) const {
  const auto cut = operations_.begin() + static_cast<std::ptrdiff_t>(position);
  // After nothing but a measurement, the tail still reads the input.
  const bool tail_surveys = surveys_ && position == 1 && measures(operations_[0]);
  Chain head({operations_.begin(), cut}, input_type_, volume(), Saturation::Ignore,
             surveys_ && !tail_surveys);
  Chain tail({cut, operations_.end()}, head.output_type(), head.result(), final_saturation_,
             tail_surveys);
  return {std::move(head), std::move(tail)};
}

}  // namespace volfilt::engine
