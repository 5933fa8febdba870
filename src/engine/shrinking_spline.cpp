#include "engine/shrinking_spline.h"

#include <cmath>
#include <utility>

#include "cpu/along_axes.h"

namespace volfilt::engine {
namespace {

using Spline = detail::Cubic<double>;

/// How many voxels of the input there are to each of the output, along each axis.
PerAxis shrinking_of(const detail::Resample& resample) {
  PerAxis factors{};
  for (int axis = 0; axis < 3; ++axis) {
    // A batch of slices may be folded along a unit axis, and must choose as one slice does.
    const double step = std::abs(resample.route.straight().rows[axis][axis]);
    factors[axis] = resample.size[axis] == 1 ? 1 : step;
  }
  return factors;
}

/// Along y, x and z, for each voxel of the output.
double sums_of(const detail::Resample& resample) {
  const auto [x, y, z] = shrinking_of(resample);
  return x * z + z + 1;
}

double inputs_for_each_output(const detail::Resample& resample) {
  const auto [x, y, z] = shrinking_of(resample);
  return x * y * z;
}

bool is_quicker_in_bands(const detail::Resample& resample) {
  constexpr double kSumsPerCoefficient = 2.5;  // They take as long as making and storing it.
  constexpr std::int64_t kLeastRows = 8;       // Vectors run along y.
  return !resample.sampling.on_voxels[1] && resample.size.y >= kLeastRows &&
         sums_of(resample) <= kSumsPerCoefficient * inputs_for_each_output(resample);
}

}  // namespace

std::optional<ShrinkingSpline> ShrinkingSpline::of(const detail::Operations& operations,
                                                   std::size_t position) {
  const auto next = [&](auto& operation) {
    using Operation = std::decay_t<decltype(*operation)>;
    operation = position < operations.size() ? operations[position].as<Operation>() : nullptr;
    if (operation != nullptr) ++position;
  };
  const detail::SplinePrefilter* prefilter = nullptr;
  const detail::Regrid* padding = nullptr;
  const detail::Resample* resample = nullptr;
  next(prefilter);
  next(padding);
  next(resample);
  // A wrap reads both ends of an axis, which is no band.
  if (prefilter == nullptr || prefilter->boundary == Boundary::Wrap || resample == nullptr ||
      !resample->route.runs_along_axes() || !is_quicker_in_bands(*resample))
    return std::nullopt;
  return ShrinkingSpline(*prefilter, padding, *resample);
}

ShrinkingSpline::ShrinkingSpline(const detail::SplinePrefilter& prefilter,
                                 const detail::Regrid* padding, detail::Resample resample)
    : prefilter_(prefilter.taps_for(VoxelType::Float32)), resample_(std::move(resample)) {
  if (padding != nullptr) padding_ = padding->move;
}

detail::Traits ShrinkingSpline::traits() const {
  detail::Traits result = resample_.traits();
  result.types = detail::Types::any(VoxelType::Float32);
  constexpr double kFmasPerSum = 2 * 28;  // Each weight of a band comes with a load.
  result.effort = {inputs_for_each_output(resample_), kFmasPerSum * sums_of(resample_)};
  detail::NewGrid& grid = *result.grid;
  if (padding_) grid.to_input = padding_->to_input.affine().after(grid.to_input);
  grid.source_of = [read_by = grid.source_of, padding = padding_, reach = reach(),
                    whole = volume()](const Box& region) {
    const Box coefficients = padding ? padding->source_of(read_by(region)) : read_by(region);
    return input_region(reach, coefficients, whole);
  };
  return result;
}

void ShrinkingSpline::enqueue(const detail::Task& task) const {
  const auto on_cpu = [this](const ConstView& input, const View& output) { make(input, output); };
  task.filter(detail::Guest{on_cpu, {}});
}

cpu::Band ShrinkingSpline::prefiltered(const cpu::Band& coefficients, int axis) const {
  const Taps& taps = prefilter_.taps[axis];
  const auto radius = static_cast<std::int64_t>(taps.size() / 2);
  const std::int64_t size = volume().size[axis];
  std::vector<std::pair<std::int64_t, double>> terms;
  std::int64_t padded = coefficients.first;
  for (const double weight : coefficients.weights) {
    std::int64_t centre = source_index(padded++, resample_.volume.size[axis], Boundary::Clamp);
    if (padding_)
      centre = source_index(centre + padding_->to_input.origin[axis], size, padding_->boundary);
    for (std::int64_t i = -radius; i <= radius; ++i) {
      const std::int64_t voxel = source_index(centre + i, size, prefilter_.boundary);
      if (voxel >= 0) terms.emplace_back(voxel, weight * taps[radius + i]);
    }
  }
  const auto [least, greatest] = std::minmax_element(terms.begin(), terms.end());
  cpu::Band band{least->first, std::vector<double>(greatest->first - least->first + 1)};
  for (const auto& [voxel, weight] : terms) band.weights[voxel - band.first] += weight;
  return band;
}

void ShrinkingSpline::make(const ConstView& input, const View& output) const {
  const detail::Sampler<Spline> sampler(
      {}, resample_.sampling, View::packed(nullptr, VoxelType::Float64, resample_.volume));
  const cpu::AxisTables tables(sampler, resample_.route.straight(), output.box);
  const Box& inside = tables.inside();
  cpu::fill_outside(inside, static_cast<float>(sampler.fill), output);
  if (inside.empty()) return;

  cpu::AxisBands bands;
  for (int axis = 0; axis < 3; ++axis) {
    for (std::int64_t i = inside.begin[axis]; i < inside.end()[axis]; ++i) {
      const auto& taps = tables.at(axis, i);
      const auto& [each, on_voxel] = taps.weights;
      bands[axis].push_back(prefiltered(on_voxel
                                            ? cpu::Band{taps.first + 1, {1}}
                                            : cpu::Band{taps.first, {each.begin(), each.end()}},
                                        axis));
    }
  }
  cpu::sum_bands(bands, input, output.cropped(inside));
}

}  // namespace volfilt::engine
