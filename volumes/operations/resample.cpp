#include "volfilt/detail/resample.h"

#include <cmath>
#include <numeric>

#include "volfilt/detail/check_views.h"
#include "volfilt/detail/checks.h"
#include "volfilt/detail/interpolants.h"
#include "volfilt/detail/kinds.h"

namespace volfilt::detail {
namespace {

Effort effort_of(const Route& route, const Sampling& sampling) {
  const double taps = 2 * sampling.radius();
  if (route.runs_along_axes()) return {1, 10 * taps};
  const auto fields = static_cast<double>(route.displacements().size());
  return {1 + 1.5 * fields, 20 * taps * taps * taps + 150 * fields};
}

}  // namespace

void Resample::validate() const {
  check_size(size, "result");
  for (const double value : route.straight()(point_at(size)))
    check_finite(value, "each position in the input");
}

Reach Resample::reach() const {
  return route.bounds({{}, size}) ? Reach{} : kWholeVolume;
}

std::string Resample::describe() const {
  const std::size_t fields = route.displacements().size();
  const std::string way = fields > 0 ? text("through ", fields, fields > 1 ? " fields" : " field")
                          : route.runs_along_axes() ? "along the axes"
                                                    : "by an affine map";
  return text("resample to ", to_string(size), " ", way, ", ",
              kinds::interpolation().show(sampling.interpolation));
}

Traits Resample::traits() const {
  const bool keeps_type = sampling.selects() && fill_fits;
  const Values values = !sampling.selects()  ? Values::Mixes
                        : !fill_fits         ? Values::Maps
                        : sampling.fill == 0 ? Values::Keeps
                                             : Values::Limits;
  const Cut cut{route.displacements().empty() ? "a transform turns its axes"
                                              : "a displacement can point at any voxel"};
  const auto source_of = [*this](const Box& region) {
    const std::optional<Bounds> bounds = route.bounds(region);
    return bounds ? bounds->voxels_within(sampling.radius(), volume) : volume;
  };
  Traits result =
      Traits(values, keeps_type ? Types::any_but_half() : Types::real(),
             sampling.selects() ? Nan::Stays : Nan::SpreadsNearby, effort_of(route, sampling), cut,
             minds_labels ? Expects::intensities() : Expects::anything())
          .onto({size, to_grid, !route.runs_along_axes(), source_of, route.runs_along_axes()});
  for (const Route::Displacement& each : route.displacements())
    result = std::move(result).reading(&each.field.samples);
  return result;
}

void Resample::enqueue(const Task& task) const {
  route.sample(sampling, task, effort_of(route, sampling).fmas);
}

Separable SplinePrefilter::taps_for(VoxelType type) const {
  const int radius = type == VoxelType::Float32 ? 12 : 27;  // Beyond it, rounding hides the taps.
  Taps taps;
  for (int i = -radius; i <= radius; ++i) taps.push_back(std::pow(kSplinePole, std::abs(i)));
  const double sum = std::accumulate(taps.begin(), taps.end(), 0.0);
  for (double& tap : taps) tap /= sum;

  Separable result;
  result.boundary = boundary;
  for (int axis = 0; axis < 3; ++axis) {
    if (axes[axis]) result.taps[axis] = taps;
  }
  return result;
}

}  // namespace volfilt::detail
