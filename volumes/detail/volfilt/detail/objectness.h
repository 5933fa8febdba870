#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "volfilt/detail/decay.h"
#include "volfilt/operations/differential.h"

namespace volfilt::detail {

/// The eigenvalues of the symmetric matrix with entries xx, xy, xz, yy, yz, zz, by rising
/// magnitude. A pair that nearly coincide, as they do in a tube, keep only half their digits, so
/// this is double.
constexpr std::array<double, 3> eigenvalues(const std::array<double, 6>& matrix) {
  const double mean = (matrix[0] + matrix[3] + matrix[5]) * (1.0 / 3);
  const double xx = matrix[0] - mean, yy = matrix[3] - mean, zz = matrix[5] - mean;
  const double xy = matrix[1], xz = matrix[2], yz = matrix[4];
  const double spread = std::sqrt((xx * xx + yy * yy + zz * zz) * (1.0 / 6) +
                                  (xy * xy + xz * xz + yz * yz) * (1.0 / 3));
  const double determinant =
      xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz);

  // In units of the spread they solve b^3 - 3 b = 2 r. The root that stands apart lies between
  // sqrt(3) and 2, where a parabola and two of Newton's steps find it.
  const double ratio = std::abs(determinant) / (2 * spread * spread * spread);
  const double r = ratio < 1 ? ratio : 1;
  double b = 1.7320508075688772 + r * (0.3213885 - r * 0.0534393075688772);
  for (int step = 0; step < 2; ++step) b = 2 * (b * b * b + r) / (3 * (b * b - 1));
  const double rest = 12 - 3 * b * b;
  const double gap = std::sqrt(rest > 0 ? rest : 0);

  const double unit = determinant < 0 ? -spread : spread;
  std::array<double, 3> values = {mean + unit * b, mean + unit * 0.5 * (gap - b),
                                  mean - unit * 0.5 * (gap + b)};
  const auto order = [](double& low, double& high) {
    const bool swaps = std::abs(low) > std::abs(high);
    const double first = swaps ? high : low;
    high = swaps ? low : high;
    low = first;
  };
  order(values[0], values[1]);
  order(values[1], values[2]);
  order(values[0], values[1]);
  return values;
}

/// `first ? a : b`, for a condition that all voxels share. GCC does not vectorise a loop that
/// selects by one, so the host masks bits.
template <class T>
constexpr T pick(bool first, T a, T b) {
#ifdef __CUDA_ARCH__
  return first ? a : b;
#else
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  const Bits mask = Bits{0} - first;
  return __builtin_bit_cast(
      T, (__builtin_bit_cast(Bits, a) & mask) | (__builtin_bit_cast(Bits, b) & ~mask));
#endif
}

/// Of a Hessian's six entries and the best score so far: the better of that and this scale's.
struct BestObjectness {
  static constexpr int kOperands = 7;
  Objectness settings;
  bool is_first = true;  ///< There is no score so far, and the last operand is not used.

  template <class T>
  constexpr T operator()(const std::array<T, kOperands>& in) const {
    const std::array<double, 3> values = eigenvalues({in[0], in[1], in[2], in[3], in[4], in[5]});
    const T sign = settings.bright ? -1 : 1;
    const T v0 = sign * static_cast<T>(values[0]), v1 = sign * static_cast<T>(values[1]),
            v2 = sign * static_cast<T>(values[2]);
    const T e0 = std::abs(v0), e1 = std::abs(v1), e2 = std::abs(v2);
    const int dimension = settings.dimension;

    // The squares of Frangi's two ratios: the smallest value to the other two, and those to each
    // other.
    const T blob = (e0 / e1) * (e0 / e2);
    const T tube = (e1 / e2) * (e1 / e2);
    const auto bell = [](T square, double width) {
      return decay(square * static_cast<T>(0.5 / (width * width)));
    };
    const T a = 1 - bell(pick(dimension == 0, blob, tube), settings.alpha);
    const T b = bell(pick(dimension == 1, blob, tube), settings.beta);
    // In units of gamma, because the squares of the image's own may leave the range of `T`.
    const auto per_gamma = static_cast<T>(1 / settings.gamma);
    const T n0 = e0 * per_gamma, n1 = e1 * per_gamma, n2 = e2 * per_gamma;
    const T c = 1 - bell(n0 * n0 + n1 * n1 + n2 * n2, 1);
    const T score = pick<T>((dimension == 2) | (settings.alpha == 0), 1, a) *
                    pick<T>(dimension == 0, 1, b) * pick<T>(settings.gamma == 0, 1, c) *
                    pick<T>(settings.scaled, e2, 1);

    // Across the object, each value must have the right sign, and the ratios must be defined.
    const T middle = pick(dimension < 2, v1, v2);
    const bool fails = (v2 <= 0) | (middle <= 0) | (pick(dimension < 1, v0, v2) < 0);
    const T kept = pick<T>((dimension > 0) & (settings.beta == 0), 0, fails ? 0 : score);
    return pick(is_first, kept, in[6] > kept ? in[6] : kept);
  }
};

}  // namespace volfilt::detail
