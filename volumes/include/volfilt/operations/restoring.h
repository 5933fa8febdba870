#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "volfilt/operations/linear.h"

namespace volfilt {

/// Adds `amount` times what the recursive Gaussian would take away, less `threshold`.
struct Unsharp {
  PerAxis sigma = {1, 1, 1};  ///< In voxels. 0 leaves an axis unblurred.
  double amount = 0.5;
  double threshold = 0;

  void validate() const;
  Reach reach() const;
  std::string describe() const;
  detail::Traits traits() const;
  void enqueue(const detail::Task& task) const;
  std::vector<detail::AnyOperation> local(VoxelType type) const;
};

/// A mean weighted by distance and by likeness, as in `itk::BilateralImageFilter`. Likeness is a
/// Gaussian in `range_steps` stairs, which ends at 4 sigma. The faces are clamped.
struct Bilateral {
  PerAxis sigma = {1, 1, 1};  ///< In voxels. It may be 0 where the radius is.
  Index3 radius{3, 3, 3};
  double range_sigma = 50;  ///< In the image's units.
  std::int64_t range_steps = 100;

  static constexpr double kRangeSigmas = 4;

  /// The weights for distance along one axis, from `-radius` to `radius`.
  Taps distance_weights(int axis) const;
  /// The weight of each stair. A difference `e` is on stair `floor(e * stairs_per_unit())`.
  Taps range_weights() const;
  double range_limit() const { return kRangeSigmas * range_sigma; }
  double stairs_per_unit() const { return static_cast<double>(range_steps) / range_limit(); }

  void validate() const;
  Reach reach() const { return {radius}; }
  std::string describe() const;
  detail::Traits traits() const;
  void enqueue(const detail::Task& task) const;
};

/// Perona and Malik's diffusion, as in `itk::GradientAnisotropicDiffusionImageFilter`.
struct Diffusion {
  std::int64_t iterations = 1;
  double time_step = 0.0625;
  double conductance = 1;
  PerAxis scale = {1, 1, 1};  ///< Multiplies each difference: 1 over the spacing, or 0.

  /// The gradient that `conductance` is relative to. Unset, it is the root mean square over the
  /// volume before each iteration.
  std::optional<double> typical_gradient = {};

  /// Above this the iteration can diverge, so it is refused.
  double largest_time_step() const { return 0.5 / (scale[0] + scale[1] + scale[2]); }

  void validate() const;
  Reach reach() const { return kWholeVolume; }
  std::string describe() const;
  detail::Traits traits() const;
  void enqueue(const detail::Task& task) const;
  std::vector<detail::AnyOperation> local(VoxelType type) const;
};

/// Richardson and Lucy's deconvolution, as in ITK. The input is padded once, by the blur's boundary
/// rule, and the iteration is circular on the padded volume. So the padding affects the result.
struct Deconvolve {
  std::variant<Convolve, Separable> blur;  ///< What is to be undone.
  std::int64_t iterations = 1;
  Index3 pad_before = {};
  Index3 pad_after = {};

  void validate() const;
  Reach reach() const { return kWholeVolume; }
  std::string describe() const;
  detail::Traits traits() const;
  void enqueue(const detail::Task& task) const;
};

}  // namespace volfilt
