#include "volfilt/gaussian_taps.h"

#include <cmath>
#include <initializer_list>
#include <iterator>
#include <numeric>

#include "volfilt/detail/checks.h"

namespace volfilt {
namespace {

using detail::check_not_negative;
using detail::text;

constexpr double kDiscreteTailMass = 1e-4;
constexpr double kSampledSigmas = 4;

void check_radius(double sigma) {
  if (kSampledSigmas * sigma > static_cast<double>(kMaxRadius)) {
    throw InvalidArgument(text("a sigma of ", sigma, " voxels needs a radius above the limit of ",
                               kMaxRadius, " voxels"));
  }
}

double two_sided_sum(const std::vector<double>& half) {
  return half[0] + 2 * std::accumulate(half.rbegin(), half.rend() - 1, 0.0);
}

/// Symmetric taps of sum 1, from the centre tap and those after it.
Taps mirrored(const std::vector<double>& half) {
  const double sum = two_sided_sum(half);
  Taps taps(half.rbegin(), half.rend());
  taps.insert(taps.end(), half.begin() + 1, half.end());
  for (double& tap : taps) tap /= sum;
  return taps;
}

/// I_n(t) / I_0(t) for each n up to `start`, by Miller's downward recurrence from there. It runs on
/// the ratios of neighbours, which cannot overflow. Only values well below `start` are accurate.
std::vector<double> bessel_ratios(double t, std::int64_t start) {
  std::vector<double> values(start + 1, 1.0);
  double ratio = 0;
  for (std::int64_t n = start; n > 0; --n) {
    ratio = t / (2 * static_cast<double>(n) + t * ratio);
    values[n] = ratio;
  }
  std::partial_sum(values.begin(), values.end(), values.begin(), std::multiplies<>());
  return values;
}

double polynomial(double x, std::initializer_list<double> ascending) {
  return std::accumulate(std::rbegin(ascending), std::rend(ascending), 0.0,
                         [x](double sum, double coefficient) { return coefficient + x * sum; });
}

// exp(-t) I_0(t) and exp(-t) I_1(t) by Abramowitz and Stegun 9.8.1 to 9.8.4, which ITK uses. They
// are good to 1e-7 only, so exact values would not match its taps.
constexpr double kPolynomialSplit = 3.75;

double approximate_scaled_i0(double t) {
  const double u = t / kPolynomialSplit;
  if (u < 1) {
    return std::exp(-t) *
           polynomial(u * u, {1, 3.5156229, 3.0899424, 1.2067492, 0.2659732, 0.0360768, 0.0045813});
  }
  return polynomial(1 / u, {0.39894228, 0.01328592, 0.00225319, -0.00157565, 0.00916281,
                            -0.02057706, 0.02635537, -0.01647633, 0.00392377}) /
         std::sqrt(t);
}

double approximate_scaled_i1(double t) {
  const double u = t / kPolynomialSplit;
  if (u < 1) {
    return std::exp(-t) * t *
           polynomial(u * u, {0.5, 0.87890594, 0.51498869, 0.15084934, 0.02658733, 0.00301532,
                              0.00032411});
  }
  return polynomial(1 / u, {0.39894228, -0.03988024, -0.00362018, 0.00163801, -0.01031555,
                            0.02282967, -0.02895312, 0.01787654, -0.00420059}) /
         std::sqrt(t);
}

/// Above this variance exp(t) overflows, and ITK has no taps to match.
constexpr double kItkLargestVariance = 709.78;

/// exp(-t) I_n(t) for n from 0, until the values are negligible.
std::vector<double> exact_discrete_gaussian(double t) {
  std::vector<double> half = bessel_ratios(t, std::llround(10 * std::sqrt(t)) + 20);
  const double sum = two_sided_sum(half);
  for (double& tap : half) tap /= sum;
  return half;
}

/// exp(-t) I_n(t) as ITK computes it, with a recurrence that starts too low for large t.
double itk_term(double t, std::int64_t n) {
  if (n == 0) return approximate_scaled_i0(t);
  if (n == 1) return approximate_scaled_i1(t);
  const auto margin = static_cast<std::int64_t>(std::sqrt(40.0 * static_cast<double>(n)));
  return bessel_ratios(t, 2 * (n + margin))[n] * approximate_scaled_i0(t);
}

}  // namespace

Taps discrete_gaussian_taps(double sigma) {
  check_not_negative(sigma, "sigma");
  check_radius(sigma);
  std::vector<double> half = exact_discrete_gaussian(sigma * sigma);
  double tails = 0;
  while (half.size() > 1 && tails + 2 * half.back() <= kDiscreteTailMass) {
    tails += 2 * half.back();
    half.pop_back();
  }
  return mirrored(half);
}

Taps sampled_gaussian_taps(double sigma) {
  check_not_negative(sigma, "sigma");
  check_radius(sigma);
  std::vector<double> half(std::llround(kSampledSigmas * sigma) + 1, 1.0);
  for (std::size_t n = 1; n < half.size(); ++n) {
    half[n] = std::exp(-0.5 * std::pow(static_cast<double>(n) / sigma, 2));
  }
  return mirrored(half);
}

ItkGaussianTaps itk_gaussian_taps(double variance, const ItkGaussianLimits& limits) {
  check_not_negative(variance, "the variance");
  check_radius(std::sqrt(variance));
  if (!(limits.maximum_error > 0 && limits.maximum_error < 1)) {
    throw InvalidArgument(
        text("the maximum error must lie between 0 and 1, not ", limits.maximum_error));
  }
  if (variance == 0) return {{1.0}};

  const bool overflows = variance > kItkLargestVariance;
  const auto exact = overflows ? exact_discrete_gaussian(variance) : std::vector<double>{};
  const auto term = [&](std::size_t n) {
    if (overflows) return n < exact.size() ? exact[n] : 0.0;
    return itk_term(variance, static_cast<std::int64_t>(n));
  };

  const double wanted = 1 - limits.maximum_error;
  std::vector<double> half = {term(0), term(1)};
  double sum = half[0] + 2 * half[1];
  while (sum < wanted) {
    half.push_back(term(half.size()));
    sum += 2 * half.back();
    if (half.back() <= 0) break;
    if (static_cast<std::int64_t>(half.size()) > limits.maximum_kernel_width) {
      return {mirrored(half), sum < wanted};
    }
  }
  return {mirrored(half)};
}

}  // namespace volfilt
