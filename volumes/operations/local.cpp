// The forms in which filters of whole axes run in slabs and chunks.

#include <algorithm>
#include <cmath>
#include <limits>

#include "volfilt/detail/any_operation.h"
#include "volfilt/detail/measure.h"
#include "volfilt/detail/text.h"

namespace volfilt {

using namespace detail;

namespace {

/// How far off a recursive Gaussian, or a derivative of it, still feels a voxel above rounding.
std::int64_t fading_distance(double sigma, VoxelType type) {
  // Beyond n voxels, the response sums to at most kWeight * exp(-kRate * n / sigma) on each side.
  constexpr double kRate = 1.3732;
  constexpr double kWeight = 2.3;
  const double rounding = type == VoxelType::Float32 ? std::numeric_limits<float>::epsilon()
                                                     : std::numeric_limits<double>::epsilon();
  if (sigma == 0) return 0;
  // However narrow it is, a derivative reads its neighbours.
  return 1 + static_cast<std::int64_t>(std::ceil(sigma * std::log(2 * kWeight / rounding) / kRate));
}

/// Recursions that start a halo away from their output, as if the volume ended there.
struct Truncated {
  AnyOperation whole;
  Index3 halo;

  void validate() const {}
  Reach reach() const { return {halo}; }
  Traits traits() const { return whole.traits(); }
  void enqueue(const Task& task) const { whole.enqueue(task); }

  std::string describe() const {
    return text(whole.describe(), ", from a halo of ", halo.x, ",", halo.y, ",", halo.z);
  }
};

/// `sigma` is in voxels.
Operations truncated(const AnyOperation& whole, const PerAxis& sigma, VoxelType type) {
  Index3 halo;
  for (int axis = 0; axis < 3; ++axis) halo[axis] = fading_distance(sigma[axis], type);
  return {Truncated{whole, halo}};
}

PerAxis in_voxels(double mm, const Spacing& spacing) {
  return {mm / spacing[0], mm / spacing[1], mm / spacing[2]};
}

/// One iteration of a diffusion, whose typical gradient is fixed or has just been measured.
struct DiffusionIteration {
  Diffusion settings;

  void validate() const {}
  Reach reach() const { return {{1, 1, 1}}; }
  std::string describe() const { return settings.describe(); }
  Traits traits() const { return settings.traits(); }

  void enqueue(const Task& task) const {
    task.filter(
        DiffusionStep{settings, settings.typical_gradient ? nullptr : task.readings + kSpareSlot});
  }
};

}  // namespace

Operations RecursiveGaussian::local(VoxelType type) const {
  PerAxis sigmas{};
  sigmas.at(axis) = sigma;
  return truncated(*this, sigmas, type);
}

Operations GaussianDerivative::local(VoxelType type) const {
  return truncated(*this, in_voxels(sigma, spacing), type);
}

Operations Vesselness::local(VoxelType type) const {
  const double widest = *std::max_element(sigmas.begin(), sigmas.end());
  return truncated(*this, in_voxels(widest, spacing), type);
}

Operations Unsharp::local(VoxelType type) const {
  return truncated(*this, sigma, type);
}

Operations Diffusion::local(VoxelType type) const {
  if (iterations == 0) return {Convert{type}};
  Diffusion once = *this;
  once.iterations = 1;
  Measure gradient{Statistic::MeanSquareGradient};
  gradient.scale = scale;
  gradient.slot = kSpareSlot;

  const AnyOperation measure = gradient;
  const AnyOperation iteration = DiffusionIteration{once};
  Operations all;
  for (std::int64_t i = 0; i < iterations; ++i) {
    if (!typical_gradient) all.push_back(measure);
    all.push_back(iteration);
  }
  return all;
}

}  // namespace volfilt
