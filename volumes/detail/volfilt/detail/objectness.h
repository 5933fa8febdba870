#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "volfilt/detail/decay.h"
#include "volfilt/detail/length.h"
#include "volfilt/operations/differential.h"

namespace volfilt::detail {

/// The eigenvalues of the symmetric matrix with entries xx, xy, xz, yy, yz, zz, by rising
/// magnitude. Each is right to a few roundings of the largest.
template <class T>
constexpr std::array<T, 3> eigenvalues(const std::array<T, 6>& matrix) {
  const T mean = (matrix[0] + matrix[3] + matrix[5]) * (T{1} / 3);
  T xx = matrix[0] - mean, yy = matrix[3] - mean, zz = matrix[5] - mean;
  T xy = matrix[1], xz = matrix[2], yz = matrix[4];
  const auto scale_by = [&](T factor) {
    xx *= factor, yy *= factor, zz *= factor;
    xy *= factor, xz *= factor, yz *= factor;
  };

  // What is left beside the mean is B, in units of its spread.
  const SquaringUnit<T> unit(std::abs(xx) + std::abs(yy) + std::abs(zz) + std::abs(xy) +
                             std::abs(xz) + std::abs(yz));
  scale_by(unit.to);
  const T spread = std::sqrt((xx * xx + yy * yy + zz * zz) * (T{1} / 6) +
                             (xy * xy + xz * xz + yz * yz) * (T{1} / 3));
  scale_by(1 / (spread > 0 ? spread : 1));
  const T determinant =
      xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz);

  // Its eigenvalues solve b^3 - 3 b = determinant. The one that stands apart has a magnitude
  // between sqrt(3) and 2, where a parabola and two of Newton's steps find it.
  const T r = std::abs(determinant) < 2 ? std::abs(determinant) / 2 : 1;
  T b = T(1.7320508075688772) + r * (T(0.3213885) - r * T(0.0534393075688772));
  for (int step = 0; step < 2; ++step) b -= (b * (b * b - 3) - 2 * r) / (3 * (b * b - 1));
  b = determinant < 0 ? -b : b;

  // The other two are -b / 2, plus and minus a gap. In a tube they nearly coincide, and the cubic
  // gives only half the gap's digits. But B^2 + p B + q I has the eigenvalues 0 and plus and minus
  // the gap times p - b, so the squares of its entries give them all.
  const T p = 2 / b - b;
  constexpr T q = -2;
  const T rxx = xx * (xx + p) + (xy * xy + xz * xz + q);
  const T ryy = yy * (yy + p) + (xy * xy + yz * yz + q);
  const T rzz = zz * (zz + p) + (xz * xz + yz * yz + q);
  const T rxy = xy * (xx + yy + p) + xz * yz;
  const T rxz = xz * (xx + zz + p) + xy * yz;
  const T ryz = yz * (yy + zz + p) + xy * xz;
  const T gap =
      std::sqrt((rxx * rxx + ryy * ryy + rzz * rzz) / 2 + (rxy * rxy + rxz * rxz + ryz * ryz)) /
      std::abs(p - b);

  const T size = spread * unit.back;
  std::array<T, 3> values = {mean + size * b, mean + size * (gap - b / 2),
                             mean - size * (gap + b / 2)};
  const auto order = [](T& low, T& high) {
    const bool swaps = std::abs(low) > std::abs(high);
    const T first = swaps ? high : low;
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
  struct In;
};

template <class T>
struct BestObjectness::In {
  static constexpr int kOperands = BestObjectness::kOperands;

  explicit constexpr In(const BestObjectness& formula)
      : sign(formula.settings.bright ? -1 : 1),
        alpha_rate(rate_of(formula.settings.alpha)),
        beta_rate(rate_of(formula.settings.beta)),
        per_gamma(static_cast<T>(1 / formula.settings.gamma)),
        dimension(formula.settings.dimension),
        has_alpha(formula.settings.alpha != 0),
        has_beta(formula.settings.beta != 0),
        has_gamma(formula.settings.gamma != 0),
        scaled(formula.settings.scaled),
        is_first(formula.is_first) {}

  constexpr T operator()(const std::array<T, kOperands>& in) const {
    const std::array<T, 3> values = eigenvalues<T>({in[0], in[1], in[2], in[3], in[4], in[5]});
    const T v0 = sign * values[0], v1 = sign * values[1], v2 = sign * values[2];
    const T e0 = std::abs(v0), e1 = std::abs(v1), e2 = std::abs(v2);

    // The squares of Frangi's two ratios: the smallest value to the other two, and those to each
    // other.
    const T blob = (e0 / e1) * (e0 / e2);
    const T tube = (e1 / e2) * (e1 / e2);
    const T a = 1 - decay(pick(dimension == 0, blob, tube) * alpha_rate);
    const T b = decay(pick(dimension == 1, blob, tube) * beta_rate);
    // In units of gamma, because the squares of the image's own may leave the range of `T`.
    const T n0 = e0 * per_gamma, n1 = e1 * per_gamma, n2 = e2 * per_gamma;
    const T c = 1 - decay((n0 * n0 + n1 * n1 + n2 * n2) / 2);
    const T score = pick<T>((dimension < 2) & has_alpha, a, 1) * pick<T>(dimension == 0, 1, b) *
                    pick<T>(has_gamma, c, 1) * pick<T>(scaled, e2, 1);

    // Across the object, each value must have the right sign, and the ratios must be defined.
    const T middle = pick(dimension < 2, v1, v2);
    const bool fails = (v2 <= 0) | (middle <= 0) | (pick(dimension < 1, v0, v2) < 0);
    const T kept = pick<T>((dimension > 0) & !has_beta, 0, fails ? 0 : score);
    return pick(is_first, kept, in[6] > kept ? in[6] : kept);
  }

  /// Times a square, the exponent of a bell of this width.
  static constexpr T rate_of(double width) { return static_cast<T>(0.5 / (width * width)); }

  T sign, alpha_rate, beta_rate, per_gamma;
  int dimension;
  bool has_alpha, has_beta, has_gamma, scaled, is_first;
};

}  // namespace volfilt::detail
