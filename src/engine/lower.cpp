#include "engine/lower.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "volfilt/detail/text.h"
#include "volfilt/error.h"

namespace volfilt::engine {
namespace {

using detail::text;

/// GPU kernels hold a coordinate in 32 bits, with room for a reflection and a halo.
constexpr std::int64_t kMaxAxisLength = 1'000'000'000;

void check_view(const ConstView& view, const char* name) {
  const Index3 size = view.box.size;
  if (view.box.empty()) throw InvalidArgument(text("the ", name, " is empty: ", to_string(size)));
  if (std::max({size.x, size.y, size.z}) > kMaxAxisLength) {
    throw InvalidArgument(text("the ", name, " is ", to_string(size),
                               " voxels, and the limit on an axis is ", kMaxAxisLength));
  }
  if (view.data == nullptr) throw InvalidArgument(text("the ", name, " has no data"));
  if (reinterpret_cast<std::uintptr_t>(view.data) % size_of(view.type) != 0) {
    throw InvalidArgument(text("the ", name, " is not aligned for ", to_string(view.type)));
  }
  const bool rows_collide = size.y > 1 && view.row_pitch < size.x;
  const bool slices_collide =
      size.z > 1 && view.slice_pitch < (size.y - 1) * view.row_pitch + size.x;
  if (rows_collide || slices_collide) {
    throw InvalidArgument(text("the ", name, "'s pitches are too small for ", to_string(size)));
  }
}

bool starts_after(const ConstView& later, const ConstView& earlier) {
  return std::greater<>()(later.data, earlier.address_of(earlier.box.end() - Index3{1, 1, 1}));
}

void check_views(const ConstView& input, const ConstView& output) {
  check_view(input, "input");
  check_view(output, "output");
  if (!input.box.contains(output.box)) {
    throw InvalidArgument("the output region does not lie inside the input");
  }
  if (!starts_after(input, output) && !starts_after(output, input)) {
    throw InvalidArgument("the input and the output overlap in memory; filter into another buffer");
  }
}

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

/// Along an axis of one voxel every tap reads that voxel or zero, so one tap does.
Operation specialise(Separable separable, Index3 volume) {
  for (int axis = 0; axis < 3; ++axis) {
    if (volume[axis] > 1) continue;
    Taps& taps = separable.taps[axis];
    taps = {separable.boundary == Boundary::Zero ? taps[taps.size() / 2]
                                                 : std::accumulate(taps.begin(), taps.end(), 0.0)};
  }
  return separable;
}

template <class Op>
Operation specialise(const Op& op, Index3 /*volume*/) {
  return op;
}

/// The type that the filter at `position` works towards: that of the next conversion.
VoxelType target_type(const Pipeline& pipeline, std::size_t position, VoxelType output) {
  for (; position < pipeline.size(); ++position) {
    if (const auto* convert = std::get_if<Convert>(&pipeline[position])) return convert->type;
  }
  return output;
}

}  // namespace

Pipeline lower(const Pipeline& pipeline, const ConstView& input, const View& output) {
  check_views(input, output);

  Pipeline lowered;
  VoxelType type = input.type;
  const auto convert_to = [&](VoxelType wanted) {
    if (wanted != type) lowered.emplace_back(Convert{wanted});
    type = wanted;
  };

  for (std::size_t i = 0; i < pipeline.size(); ++i) {
    validate(pipeline[i]);
    const VoxelType target = target_type(pipeline, i, output.type);
    if (std::holds_alternative<Convert>(pipeline[i])) {
      convert_to(target);
    } else {
      convert_to(arithmetic_type(type, target));
      if (type == VoxelType::Float32) check_fits_float32(pipeline[i]);
      lowered.push_back(
          std::visit([&](const auto& op) { return specialise(op, input.box.size); }, pipeline[i]));
    }
  }
  convert_to(output.type);
  if (lowered.empty()) lowered.emplace_back(Convert{type});
  return lowered;
}

}  // namespace volfilt::engine
