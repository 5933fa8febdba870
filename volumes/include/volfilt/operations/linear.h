#pragma once

#include <optional>
#include <vector>

#include "volfilt/lattice.h"
#include "volfilt/operations/common.h"

namespace volfilt {

/// The weights of a true convolution along one axis. With K taps, odd or even, as in ITK:
/// `out[i] = sum over j of taps[j] * in[i + K / 2 - j]`.
using Taps = std::vector<double>;

/// The weights of a 3D convolution, x innermost. Each axis is centred as `Taps` are.
struct Kernel {
  Index3 size;
  std::vector<double> weights;
};

/// Convolution along x, then y, then z. The taps `{1}` leave an axis alone.
struct Separable {
  std::array<Taps, 3> taps = {Taps{1.0}, Taps{1.0}, Taps{1.0}};
  Boundary boundary = Boundary::Clamp;

  bool filters(int axis) const { return taps[axis].size() != 1 || taps[axis][0] != 1.0; }

  void validate() const;
  Reach reach() const;
  std::string describe() const;
  detail::Traits traits() const;
  void enqueue(const detail::Task& task) const;
};

/// Convolution with a dense kernel of any size.
struct Convolve {
  enum class Method {
    Auto,    ///< Separable if the kernel has rank one, or else the quicker of the other two.
    Direct,  ///< Sums in space.
    Fft,     ///< By Fourier transform, or directly where the back end has no FFT library.
  };

  /// `Auto` takes no FFT for a kernel of up to this many weights, on any device and volume. So its
  /// bits never depend on the region.
  static constexpr std::int64_t kAlwaysDirectWeights = 343;

  Kernel kernel;
  Boundary boundary = Boundary::Clamp;
  Method method = Method::Auto;

  void validate() const;
  Reach reach() const;
  std::string describe() const;
  detail::Traits traits() const;
  void enqueue(const detail::Task& task) const;
};

/// Deriche's approximation to a Gaussian along one axis, as in `itk::RecursiveGaussianImageFilter`.
/// Its cost does not depend on sigma. The faces are clamped.
struct RecursiveGaussian {
  int axis = 0;
  double sigma = 1;  ///< In voxels.
  int order = 0;     ///< 1 or 2 gives that derivative, per voxel.
  double gain = 1;   ///< Multiplies the result.

  /// The same for a volume whose y and z are exchanged.
  RecursiveGaussian turned() const { return {axis == 0 ? 0 : 3 - axis, sigma, order, gain}; }

  void validate() const;
  Reach reach() const;
  std::string describe() const;
  detail::Traits traits() const;
  void enqueue(const detail::Task& task) const;
  std::vector<detail::AnyOperation> local(VoxelType type) const;
};

/// A blur that averages only the voxels that are present: normalised convolution. Outside the mask
/// the result is 0, and a NaN that was ignored stays NaN.
struct MaskedBlur {
  Separable blur;                  ///< No tap is negative, and the centre one is positive.
  std::optional<SideVolume> mask;  ///< In the input's coordinates. 0 and NaN are outside.
  bool ignore_nan = false;

  /// Takes the input's voxels to the mask's, which is then 0 beyond its faces.
  std::optional<Lattice> to_mask = {};

  void validate() const;
  Reach reach() const { return blur.reach(); }
  std::string describe() const;
  detail::Traits traits() const;
  void enqueue(const detail::Task& task) const;
};

}  // namespace volfilt
