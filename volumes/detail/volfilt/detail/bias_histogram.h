#pragma once

#include <algorithm>
#include <cmath>

#include "volfilt/detail/plain_math.h"
#include "volfilt/detail/statistics.h"

// N4's histogram of logarithms and its sharpening, for host and device.
namespace volfilt::detail {

/// The first and the last bin are centred on the least and the greatest value.
struct LogBins {
  /// What a voxel shares between two bins. Whole numbers add up the same in any order.
  static constexpr unsigned kUnit = 2048;

  struct Between {
    int bin;
    float onward;  ///< How far towards the next, from 0 to 1.

    constexpr unsigned next_share() const { return static_cast<int>(onward * (2 * kUnit) + 1) / 2; }
  };

  constexpr LogBins(int its_count, float its_least, float greatest)
      : count(its_count),
        least(its_least),
        width((greatest - least) / static_cast<float>(count - 1)),
        per_unit(is_flat() ? 0 : 1 / width) {}

  constexpr bool is_flat() const { return !(width > 1e-20F); }

  constexpr Between place(float value) const {
    const float position = (value - least) * per_unit;
    const int bin = std::min(static_cast<int>(position), count - 2);
    return {bin, std::min(position - static_cast<float>(bin), 1.0F)};
  }

  /// Interpolates a table that has an entry for each bin.
  constexpr float look_up(const float* table, float value) const {
    const Between at = place(value);
    return table[at.bin] + (table[at.bin + 1] - table[at.bin]) * at.onward;
  }

  int count;
  float least;
  float width;
  float per_unit;
};

/// Takes the histogram for one that a Gaussian has blurred, undoes that with a Wiener filter, and
/// finds how far each bin lies from the value that it most likely came from.
///
/// `each(count, work)` calls `work` for each index below `count`, and waits for them all.
struct Sharpening {
  using Complex = plain::Complex;

  int bins;
  int length;  ///< Of the transforms: a power of two, and at least twice `bins`.
  double wiener_noise;
  double fwhm;

  /// Those of the butterflies whose ends lie `half` apart start at `half`. There are `length`.
  static constexpr Complex twiddle(int i) {
    int half = 1;
    while (2 * half <= i) half *= 2;
    return plain::half_turn(static_cast<double>(i % half) / half);
  }

  /// `room` holds twice `length`.
  template <class Each>
  VOLFILT_ANYWHERE void find_residuals(const LogBins& scale, const Counter* histogram,
                                       const Complex* twiddles, Complex* room, float* residuals,
                                       const Each& each) const {
    if (scale.is_flat()) return each(bins, [&](int i) { residuals[i] = 0; });
    const int margin = (length - bins) / 2;
    Complex* const counts = room;
    Complex* const blur = room + length;
    const float sharpness = scale.width / static_cast<float>(fwhm);
    each(length, [&](int i) {
      const bool is_bin = i >= margin && i < margin + bins;
      counts[i] = {is_bin ? static_cast<double>(histogram[i - margin]) : 0, 0};
      blur[i] = {gaussian(static_cast<float>(std::min(i, length - i)) * sharpness) * sharpness, 0};
    });
    transform(room, 2, twiddles, each);
    each(length, [&](int i) {
      const double power = blur[i].re * blur[i].re + wiener_noise;
      const double gain = power > 0 ? blur[i].re / power : 0;
      counts[i] = {counts[i].re * gain, counts[i].im * gain};
    });
    transform_back(counts, twiddles, each);

    // The blur's spectrum is real, so one transform serves the two sums of the expectation.
    each(length, [&](int i) {
      const double sharp = std::max(counts[i].re, 0.0);
      counts[i] = {sharp * (i - margin), sharp};
    });
    transform(counts, 1, twiddles, each);
    each(length, [&](int i) {
      counts[i] = {counts[i].re * blur[i].re, counts[i].im * blur[i].re};
      blur[i].im = counts[i].im;
    });
    transform_back(counts, twiddles, each);
    each(bins, [&](int i) {
      constexpr double kRounding = 1e-13;  // Of the mean. A sum below it is only noise.
      const Complex sums = counts[margin + i];
      const double expected = sums.im > kRounding * blur[0].im ? sums.re / sums.im : i;
      residuals[i] = static_cast<float>(i - expected) * scale.width;
    });
  }

 private:
  /// Of area 1 and a full width at half maximum of 1.
  VOLFILT_ANYWHERE static float gaussian(float x) {
    return 0.93943728F * plain::exp(-2.77258872F * x * x);
  }

  /// Leaves the frequencies in bit-reversed order, as `transform_back` takes them.
  template <class Each>
  VOLFILT_ANYWHERE void transform(Complex* values, int arrays, const Complex* twiddles,
                                  const Each& each) const {
    for (int half = length / 2; half > 0; half /= 2) {
      each(arrays * length / 2, [&](int i) {
        const int within = i & (half - 1);
        const int low = 2 * i - within;
        const Complex a = values[low];
        const Complex b = values[low + half];
        const Complex turn = twiddles[half + within];
        const Complex gap{a.re - b.re, a.im - b.im};
        values[low] = {a.re + b.re, a.im + b.im};
        values[low + half] = {gap.re * turn.re - gap.im * turn.im,
                              gap.re * turn.im + gap.im * turn.re};
      });
    }
  }

  /// It does not divide by the length.
  template <class Each>
  VOLFILT_ANYWHERE void transform_back(Complex* values, const Complex* twiddles,
                                       const Each& each) const {
    for (int half = 1; half < length; half *= 2) {
      each(length / 2, [&](int i) {
        const int within = i & (half - 1);
        const int low = 2 * i - within;
        const Complex a = values[low];
        const Complex b = values[low + half];
        const Complex turn = twiddles[half + within];
        const Complex turned{b.re * turn.re + b.im * turn.im, b.im * turn.re - b.re * turn.im};
        values[low] = {a.re + turned.re, a.im + turned.im};
        values[low + half] = {a.re - turned.re, a.im - turned.im};
      });
    }
  }
};

}  // namespace volfilt::detail
