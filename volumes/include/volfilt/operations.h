#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "volfilt/boundary.h"
#include "volfilt/geometry.h"
#include "volfilt/view.h"

namespace volfilt {

/// The widest reach of any kernel, in voxels. It is far above real use, and stops a slip of the
/// keyboard from taking all the memory.
inline constexpr std::int64_t kMaxRadius = 100'000;

/// The weights of a true convolution along one axis. With K taps, odd or even, as in ITK:
/// `out[i] = sum over j of taps[j] * in[i + K / 2 - j]`.
using Taps = std::vector<double>;

/// The weights of a 3D convolution, x innermost. Each axis is centred as `Taps` are.
struct Kernel {
  Index3 size;
  std::vector<double> weights;
};

/// What an operation reads to make one voxel.
struct Reach {
  Index3 halo;                     ///< Voxels on each side.
  bool wraps = false;              ///< Whether the halo goes on at the opposite face.
  std::array<bool, 3> whole = {};  ///< The axes along which it reads every voxel.
};

/// Convolution along x, then y, then z. The taps `{1}` leave an axis alone.
struct Separable {
  std::array<Taps, 3> taps = {Taps{1.0}, Taps{1.0}, Taps{1.0}};
  Boundary boundary = Boundary::Clamp;

  bool filters(int axis) const { return taps[axis].size() != 1 || taps[axis][0] != 1.0; }

  void validate() const;
  Reach reach() const;
  std::string describe() const;
};

/// Convolution with a dense kernel of any size.
struct Convolve {
  enum class Method {
    Auto,    ///< Separable if the kernel has rank one, or else the quicker of the other two.
    Direct,  ///< Sums in space.
    Fft,     ///< By Fourier transform, or directly where the back end has no FFT library.
  };

  Kernel kernel;
  Boundary boundary = Boundary::Clamp;
  Method method = Method::Auto;

  void validate() const;
  Reach reach() const;
  std::string describe() const;
};

/// Deriche's approximation to a Gaussian along one axis, as in `itk::RecursiveGaussianImageFilter`.
/// Its cost does not depend on sigma. The faces are clamped.
struct RecursiveGaussian {
  int axis = 0;
  double sigma = 1;  ///< In voxels.

  void validate() const;
  Reach reach() const;
  std::string describe() const;
};

/// A second volume that an operation reads. It lies where the run's input does: in host memory for
/// `run`, and on the device for `run_on_stream`.
struct SideVolume {
  ConstView view;
  std::shared_ptr<const void> owner = {};  ///< Keeps the voxels alive, unless the caller does.
};

/// A blur that averages only the voxels that are present: normalised convolution. Outside the mask
/// the result is 0, and a NaN that was ignored stays NaN.
struct MaskedBlur {
  Separable blur;                  ///< No tap is negative, and the centre one is positive.
  std::optional<SideVolume> mask;  ///< In the input's coordinates. 0 and NaN are outside.
  bool ignore_nan = false;

  void validate() const;
  Reach reach() const { return blur.reach(); }
  std::string describe() const;
};

/// A change of voxel type. To an integer it rounds to nearest (ties to even) and saturates, and NaN
/// becomes 0. A run ends with one to its output's type, so a pipeline needs it only in between.
struct Convert {
  VoxelType type = VoxelType::Float32;

  void validate() const {}
  Reach reach() const { return {}; }
  std::string describe() const;
};

using Operation = std::variant<Separable, Convolve, RecursiveGaussian, MaskedBlur, Convert>;

/// Operations that run one after the other. An empty pipeline copies.
using Pipeline = std::vector<Operation>;

/// Throws `InvalidArgument` if the operation cannot run.
void validate(const Operation& operation);

Reach reach_of(const Operation& operation);

/// The second volume that it reads, or null.
const SideVolume* side_volume_of(const Operation& operation);

/// One line for a log, such as "separable, radius 5,5,2, clamp".
std::string describe(const Operation& operation);

/// The part of `volume` that is read to make `region`. Filtering that part as if it were the whole
/// volume gives the same voxels in `region`.
Box input_region(const Reach& reach, const Box& region, const Box& volume);
Box input_region(const Pipeline& pipeline, const Box& region, const Box& volume);

}  // namespace volfilt
