#pragma once

#include <array>
#include <cmath>

#include "volfilt/detail/decay.h"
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

template <class T>
struct SquaredGradient {
  std::array<T, 3> scale;

  template <class Cube>
  constexpr T operator()(const Cube& u) const {
    const T x = (u(1, 0, 0) - u(-1, 0, 0)) * (scale[0] / 2);
    const T y = (u(0, 1, 0) - u(0, -1, 0)) * (scale[1] / 2);
    const T z = (u(0, 0, 1) - u(0, 0, -1)) * (scale[2] / 2);
    return x * x + y * y + z * z;
  }
};

template <class T>
struct GradientLength {
  SquaredGradient<T> squared;

  template <class Cube>
  constexpr T operator()(const Cube& u) const {
    return std::sqrt(squared(u));
  }
};

/// One iteration of `Diffusion`.
template <class T>
struct DiffusionUpdate {
  std::array<T, 3> scale;
  T time_step;
  T resistance;  ///< Times a squared gradient, it gives the exponent of the conductivity.

  /// With no conductance or no gradient, nothing flows.
  static constexpr DiffusionUpdate make(const PerAxis& scale, double time_step, double conductance,
                                        double mean_squared_gradient) {
    const auto k = static_cast<T>(2 * conductance * conductance * mean_squared_gradient);
    const bool flows = !(k < std::numeric_limits<T>::min());
    return {narrowed<T>(scale), flows ? static_cast<T>(time_step) : 0, flows ? 1 / k : 0};
  }

  template <class Cube>
  constexpr T operator()(const Cube& u) const {
    return u(0, 0, 0) + time_step * (inflow<0>(u) + inflow<1>(u) + inflow<2>(u));
  }

 private:
  template <int Axis, class Cube>
  constexpr T inflow(const Cube& u) const {
    return flux<Axis>(u, 0) - flux<Axis>(u, -1);
  }

  /// Through the face between the voxels `from` and `from + 1` steps along `Axis`.
  template <int Axis, class Cube>
  constexpr T flux(const Cube& u, int from) const {
    const T normal =
        (neighbour<Axis, Axis>(u, from + 1) - neighbour<Axis, Axis>(u, from)) * scale[Axis];
    const T first = tangent<Axis, (Axis + 1) % 3>(u, from);
    const T second = tangent<Axis, (Axis + 2) % 3>(u, from);
    return normal * decay((normal * normal + first * first + second * second) * resistance);
  }

  /// The derivative along `Other` on that face.
  template <int Axis, int Other, class Cube>
  constexpr T tangent(const Cube& u, int from) const {
    const auto difference = [&](int along) {
      return neighbour<Axis, Other>(u, along, 1) - neighbour<Axis, Other>(u, along, -1);
    };
    return (difference(from) + difference(from + 1)) * (scale[Other] / 4);
  }
};

}  // namespace volfilt::detail
