#include "engine/lower.h"

#include <cmath>
#include <limits>

#include "engine/algorithm_choice.h"
#include "volfilt/detail/text.h"
#include "volfilt/error.h"

namespace volfilt::engine {
namespace {

using detail::text;

void check_fits_float32(const std::vector<double>& weights) {
  for (const double weight : weights) {
    if (std::abs(weight) <= std::numeric_limits<float>::max()) continue;
    throw InvalidArgument(
        text("a weight of ", weight, " does not fit float32; make the output float64"));
  }
}

void check_fits_float32(const Operation& operation) {
  if (const auto* dense = std::get_if<Convolve>(&operation))
    check_fits_float32(dense->kernel.weights);
  if (const auto* separable = std::get_if<Separable>(&operation)) {
    for (const Taps& taps : separable->taps) check_fits_float32(taps);
  }
}

/// The type that the filter at `position` works towards: that of the next conversion.
VoxelType target_type(const Pipeline& pipeline, std::size_t position, VoxelType output) {
  for (; position < pipeline.size(); ++position) {
    if (const auto* convert = std::get_if<Convert>(&pipeline[position])) return convert->type;
  }
  return output;
}

}  // namespace

Pipeline lower(const Pipeline& pipeline, const Workload& work, Device::Kind kind) {
  Pipeline lowered;
  VoxelType type = work.input_type;
  const auto convert_to = [&](VoxelType wanted) {
    if (wanted != type) lowered.emplace_back(Convert{wanted});
    type = wanted;
  };

  for (std::size_t i = 0; i < pipeline.size(); ++i) {
    validate(pipeline[i]);
    const VoxelType target = target_type(pipeline, i, work.output_type);
    if (std::holds_alternative<Convert>(pipeline[i])) {
      convert_to(target);
    } else {
      convert_to(selects(pipeline[i]) ? selection_type(type) : arithmetic_type(type, target));
      if (type == VoxelType::Float32) check_fits_float32(pipeline[i]);
      lowered.push_back(choose_algorithm(pipeline[i], work.size, type, kind));
    }
  }
  convert_to(work.output_type);
  if (lowered.empty()) lowered.emplace_back(Convert{type});
  return lowered;
}

}  // namespace volfilt::engine
