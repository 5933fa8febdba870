#include "volfilt/detail/recursion.h"

#include <algorithm>
#include <complex>

namespace volfilt::detail {
namespace {

using Number = std::complex<double>;
using Pair = std::array<Number, 2>;

// ITK's constants. At u sigmas the response is the sum of two terms
// (a cos(w u) + b sin(w u)) exp(l u).
constexpr Pair kExponents = {Number{-1.3932, 0.6681}, Number{-1.3732, 2.0787}};  // l + i w
constexpr std::array<Pair, 3> kGains = {{
    // a - i b, by order
    {Number{1.3530, -1.8151}, Number{-0.3531, -0.0902}},
    {Number{-0.6724, 3.4327}, Number{0.6724, -0.6100}},
    {Number{-1.3563, -5.2318}, Number{0.3446, 2.2355}},
}};

/// What the filter of this order makes of n^order / order!, at n = 0.
double response(const Pair& gains, const Pair& poles, int order) {
  double sum = 0;
  for (std::size_t i = 0; i < poles.size(); ++i) {
    const Number p = poles[i];
    const Number series = order == 0   ? (1.0 + p) / (1.0 - p)
                          : order == 1 ? -2.0 * p / std::pow(1.0 - p, 2)
                                       : p * (1.0 + p) / std::pow(1.0 - p, 3);
    sum += (gains[i] * series).real();
  }
  return sum;
}

template <class T>
Complex<T> rounded(Number value) {
  return {static_cast<T>(value.real()), static_cast<T>(value.imag())};
}

}  // namespace

template <class T>
Recursion<T> gaussian_recursion(const RecursiveGaussian& op) {
  // Narrower than this the poles vanish, and nothing but rounding changes.
  constexpr double kLeastSigma = 0.04;
  Recursion<T> recursion{};
  Pair poles;
  Pair gains;
  Pair smoothing;
  for (std::size_t i = 0; i < poles.size(); ++i) {
    const Number exact = std::exp(kExponents[i] / std::max(op.sigma, kLeastSigma));
    recursion.pole[i] = rounded<T>(exact);
    poles[i] = {recursion.pole[i].re, recursion.pole[i].im};
    recursion.steady[i] = rounded<T>(1.0 / (1.0 - poles[i]));

    // Each term keeps the area that it has with its exact pole.
    const Number correction = (1.0 - poles[i]) / (1.0 - exact);
    gains[i] = kGains.at(op.order)[i] * correction;
    smoothing[i] = kGains[0][i] * correction;
  }

  // A second derivative must give 0 on a constant.
  const double leak = op.order == 2 ? response(gains, poles, 0) / response(smoothing, poles, 0) : 0;
  for (std::size_t i = 0; i < poles.size(); ++i) gains[i] -= leak * smoothing[i];

  const double scale = op.gain / response(gains, poles, op.order);
  const bool odd = op.order == 1;
  double one_side = 0;
  for (std::size_t i = 0; i < poles.size(); ++i) {
    const Number gain = gains[i] * poles[i] * scale;
    recursion.gain[i] = rounded<T>(gain);
    recursion.backward_gain[i] = rounded<T>(odd ? -gain : gain);
    one_side += (gain / (1.0 - poles[i])).real();
  }
  // From the response's area, because the gains all but cancel where sigma is small.
  recursion.centre = odd ? 0 : static_cast<T>((op.order == 0 ? op.gain : 0) - 2 * one_side);
  return recursion;
}

template Recursion<float> gaussian_recursion(const RecursiveGaussian& op);
template Recursion<double> gaussian_recursion(const RecursiveGaussian& op);

}  // namespace volfilt::detail
