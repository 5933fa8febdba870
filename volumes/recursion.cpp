#include "volfilt/detail/recursion.h"

#include <complex>

namespace volfilt::detail {
namespace {

/// A term (a cos(w u) + b sin(w u)) exp(l u) of the response at u sigmas, with ITK's constants.
struct Term {
  double a;
  double b;
  double w;
  double l;
};
constexpr std::array<Term, 2> kTerms = {
    {{1.3530, 1.8151, 0.6681, -1.3932}, {-0.3531, 0.0902, 2.0787, -1.3732}}};

template <class T>
Complex<T> rounded(std::complex<double> value) {
  return {static_cast<T>(value.real()), static_cast<T>(value.imag())};
}

}  // namespace

template <class T>
Recursion<T> gaussian_recursion(double sigma) {
  Recursion<T> recursion{};
  std::array<std::complex<double>, kTerms.size()> gains;
  double sum = 0;
  for (std::size_t i = 0; i < kTerms.size(); ++i) {
    const Term& term = kTerms[i];
    const std::complex<double> exact = std::exp(std::complex(term.l, term.w) / sigma);
    recursion.pole[i] = rounded<T>(exact);
    const std::complex<double> pole(recursion.pole[i].re, recursion.pole[i].im);
    recursion.steady[i] = rounded<T>(1.0 / (1.0 - pole));

    // Each term keeps the area that it has with its exact pole.
    gains[i] = std::complex(term.a, -term.b) * (1.0 - pole) / (1.0 - exact);
    sum += (gains[i] * (1.0 + pole) / (1.0 - pole)).real();
  }
  for (std::size_t i = 0; i < kTerms.size(); ++i) recursion.gain[i] = rounded<T>(gains[i] / sum);
  recursion.centre = static_cast<T>((gains[0] + gains[1]).real() / sum);
  return recursion;
}

template Recursion<float> gaussian_recursion(double sigma);
template Recursion<double> gaussian_recursion(double sigma);

}  // namespace volfilt::detail
