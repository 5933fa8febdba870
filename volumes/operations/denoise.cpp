// Non-local means, and the estimate of the noise that it can make for itself.

#include "volfilt/detail/denoise.h"

#include <cmath>
#include <numeric>

#include "volfilt/detail/checks.h"

namespace volfilt::detail {
namespace {

/// Of the box over which the residual is averaged.
constexpr std::int64_t kNoiseRadius = 6;

/// The taps of the guide's blur. Noise sways the likeness of patches far less after it.
constexpr double kGuideSide = 1.0 / 8;
constexpr double kGuideCentre = 1 - 2 * kGuideSide;

bool estimates(const Denoise& op) {
  return !op.noise && !op.noise_map;
}

/// Slices that the filter keeps apart stay apart in the estimate too.
bool looks_along(const Denoise& op, int axis) {
  return op.patch_radius[axis] + op.search_radius[axis] > 0;
}

Separable along_each_axis(const Denoise& op, const Taps& taps) {
  Separable filter{{}, Boundary::Mirror};
  for (int axis = 0; axis < 3; ++axis) filter.taps[axis] = looks_along(op, axis) ? taps : Taps{1};
  return filter;
}

/// The factor by which a filter changes the variance of white noise.
double variance_gain(const Separable& filter) {
  double gain = 1;
  for (const Taps& taps : filter.taps)
    gain *= std::inner_product(taps.begin(), taps.end(), taps.begin(), 0.0);
  return gain;
}

/// From the voxels nearby alone, so that slabs and chunks change no bit.
Buffer estimated_noise(const Denoise& op, const Task& task, const Box& box) {
  using Part = NoiseEvidence::Part;
  Executor& executor = task.executor;
  const Separable window = along_each_axis(op, Taps(2 * kNoiseRadius + 1, 1));
  const Buffer residual = task.temporary(box.grown(window.reach().halo).clipped_to(task.input.box));
  const Separable differences = along_each_axis(op, {1, -2, 1});
  executor.filter(differences, task.input, residual.view);

  const Buffer terms = task.temporary(residual.view.box);
  const auto sum_of = [&](Part part, double factor) {
    Separable scaled = window;
    for (double& tap : scaled.taps[0]) tap *= factor;
    Buffer sum = task.temporary(box);
    executor.map(NoiseEvidence{part}, {task.input, residual.view}, terms.view);
    executor.filter(scaled, terms.view, sum.view);
    return sum;
  };
  Buffer counts = sum_of(Part::Count, 1);
  // The mean size of Gaussian noise is sqrt(2 / pi) of its standard deviation.
  const Buffer sizes = sum_of(Part::Residual, std::sqrt(M_PI / 2 / variance_gain(differences)));
  const Buffer values = op.rician ? sum_of(Part::Signal, 1) : sizes;
  executor.map(NoiseLevel{op.rician}, {counts.view, sizes.view, values.view}, counts.view);
  return counts;
}

/// In the input's type. It has no data if one level serves all voxels.
ConstBuffer noise_map_at(const Denoise& op, const Task& task, const Box& box) {
  if (op.noise) return {};
  if (estimates(op)) {
    const Buffer estimate = estimated_noise(op, task, box);
    return {estimate.memory, estimate.view};
  }
  return task.fetch_as(task.input.type, *op.noise_map, box);
}

double search_fmas(const Denoise& op) {
  const Index3 patch = op.patch_radius;
  return window_voxels(op.search_radius) *
         static_cast<double>(16 + 8 * (patch.x + patch.y + patch.z));
}

}  // namespace

void Denoise::validate() const {
  check_window(patch_radius);
  check_window(search_radius);
  check_not_negative(noise.value_or(0), "the noise");
}

Reach Denoise::reach() const {
  const PatchMeans means{patch_radius, search_radius};
  Index3 halo = means.halo();
  for (int axis = 0; axis < 3; ++axis) {
    if (!looks_along(*this, axis)) continue;
    if (estimates(*this))
      halo[axis] = std::max(halo[axis], means.noise_halo()[axis] + kNoiseRadius);
    ++halo[axis];  // For the guide and the residual.
  }
  return {halo};
}

std::string Denoise::describe() const {
  return text("non-local means, patch radius ", listed(patch_radius), ", search radius ",
              listed(search_radius), rician ? ", Rician noise " : ", noise ",
              noise       ? text(*noise)
              : noise_map ? "from a map"
                          : "estimated");
}

Traits Denoise::traits() const {
  const Effort effort{estimates(*this) ? 11.0 : 3.0, search_fmas(*this)};
  const Expects expects = rician ? Expects::counts(0) : Expects::anything();
  return Traits{Values::Mixes, Types::real(), Nan::Stays, effort, Cut::anywhere(), expects}
      .reading(noise_map ? &noise_map->side : nullptr)
      .reading(mask ? &mask->side : nullptr);
}

void Denoise::enqueue(const Task& task) const {
  PatchMeans means{patch_radius, search_radius, rician};
  const auto within = [&](Index3 halo) {
    return task.output.box.grown(halo).clipped_to(task.input.box);
  };
  const ConstBuffer map = noise_map_at(*this, task, within(means.noise_halo()));
  const ConstBuffer inside = mask ? task.fetch_mask(*mask, task.output.box) : ConstBuffer{};
  const Separable blur = along_each_axis(*this, {kGuideSide, kGuideCentre, kGuideSide});
  const Buffer guide = task.temporary(within(means.halo()));
  task.executor.filter(blur, task.input, guide.view);
  means.guide = guide.view;
  means.guide_variance = variance_gain(blur);
  means.noise = noise.value_or(0);
  means.noise_map = map.view;
  means.mask = inside.view;
  task.filter_in_pieces(means, search_fmas(*this));
}

}  // namespace volfilt::detail
