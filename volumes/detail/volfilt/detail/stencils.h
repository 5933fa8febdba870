#pragma once

#include <array>
#include <cmath>
#include <limits>

#include "volfilt/detail/decay.h"
#include "volfilt/detail/length.h"
#include "volfilt/operations/common.h"

// Formulas of a voxel's 3x3x3 neighbourhood, for host and device. `u(dx, dy, dz)` is a neighbour.
namespace volfilt::detail {

/// The neighbour `along` steps along `Axis`, and `across` steps along `Other`.
template <int Axis, int Other, class Cube>
constexpr auto neighbour(const Cube& u, int along, int across = 0) {
  const auto offset = [&](int axis) {
    return (Axis == axis ? along : 0) + (Other == axis ? across : 0);
  };
  return u(offset(0), offset(1), offset(2));
}

template <class T>
constexpr std::array<T, 3> narrowed(const PerAxis& values) {
  return {static_cast<T>(values[0]), static_cast<T>(values[1]), static_cast<T>(values[2])};
}

/// The central difference times `scale`. With a scale of 0, a neighbour's NaN stays out.
template <int Axis, class Cube, class T>
constexpr T derivative(const Cube& u, T scale) {
  const T scaled = (neighbour<Axis, Axis>(u, 1) - neighbour<Axis, Axis>(u, -1)) * scale;
  return scale == 0 ? 0 : scaled;
}

/// In `Sum`, whose range it must fit.
template <class Sum>
struct SquaredGradient {
  std::array<Sum, 3> scale;

  template <class Cube>
  constexpr Sum operator()(const Cube& u) const {
    const Sum x = derivative<0>(u, scale[0] / 2);
    const Sum y = derivative<1>(u, scale[1] / 2);
    const Sum z = derivative<2>(u, scale[2] / 2);
    return x * x + y * y + z * z;
  }
};

/// The root of `SquaredGradient`, with the same bits where that fits `T`. It takes twice as long,
/// so the back ends keep it for where that does not.
template <class T>
struct GradientLength {
  std::array<T, 3> scale;

  template <class Cube>
  constexpr T operator()(const Cube& u) const {
    // Halved first, so that no difference overflows.
    const auto half = [&](int dx, int dy, int dz) { return u(dx, dy, dz) / 2; };
    return length_of(derivative<0>(half, scale[0]), derivative<1>(half, scale[1]),
                     derivative<2>(half, scale[2]));
  }
};

/// One iteration of `Diffusion`. It squares only gradients relative to the typical one, so the
/// image's unit does not matter.
template <class T>
struct DiffusionUpdate {
  std::array<T, 3> rate;  ///< Times a difference, what flows in one step where nothing resists.
  std::array<T, 3> resistance;  ///< Times a difference, the root of the conductivity's exponent.

  /// With no conductance or no gradient, nothing flows.
  static constexpr DiffusionUpdate make(const PerAxis& scale, double time_step, double conductance,
                                        double typical_gradient) {
    constexpr double kRootOfTwo = 1.4142135623730951;
    const double k = kRootOfTwo * conductance * typical_gradient;
    if (k * std::numeric_limits<T>::max() <= scale[0] + scale[1] + scale[2]) return {};
    return {narrowed<T>({time_step * scale[0], time_step * scale[1], time_step * scale[2]}),
            narrowed<T>({scale[0] / k, scale[1] / k, scale[2] / k})};
  }

  template <class Cube>
  constexpr T operator()(const Cube& u) const {
    return u(0, 0, 0) + (inflow<0>(u) + inflow<1>(u) + inflow<2>(u));
  }

 private:
  template <int Axis, class Cube>
  constexpr T inflow(const Cube& u) const {
    return (flux<Axis>(u, 0) - flux<Axis>(u, -1)) * rate[Axis];
  }

  /// Through the face between the voxels `from` and `from + 1` steps along `Axis`.
  template <int Axis, class Cube>
  constexpr T flux(const Cube& u, int from) const {
    const T step = neighbour<Axis, Axis>(u, from + 1) - neighbour<Axis, Axis>(u, from);
    const T normal = step * resistance[Axis];
    const T first = tangent<Axis, (Axis + 1) % 3>(u, from);
    const T second = tangent<Axis, (Axis + 2) % 3>(u, from);
    return step * decay(normal * normal + first * first + second * second);
  }

  /// The relative derivative along `Other` on that face.
  template <int Axis, int Other, class Cube>
  constexpr T tangent(const Cube& u, int from) const {
    const auto difference = [&](int along) {
      return neighbour<Axis, Other>(u, along, 1) - neighbour<Axis, Other>(u, along, -1);
    };
    return (difference(from) + difference(from + 1)) * (resistance[Other] / 4);
  }
};

}  // namespace volfilt::detail
