#pragma once

#include "volfilt/detail/statistics.h"

// Otsu's threshold, for host and device. Its measure is often flat at the top, so that rounding
// picks the bin. To pick scikit-image's, this has its bins, its types and its order of summation.
namespace volfilt::detail {

/// Whole numbers get a bin each, and others 256 bins of equal width.
template <class Real>
struct Histogram {
  static constexpr std::int64_t kRealBins = 256;

  Real least;
  Real greatest;
  bool whole;
  std::int64_t bins = 0;  ///< 0 if there is no threshold.
  Real width = 1;
  Real per_width = 1;
  Reading::Fault fault;

  /// `whole_bins` is the most that whole numbers may need, or 0 if the values are not whole.
  constexpr Histogram(const Moments& moments, std::int64_t whole_bins)
      : least(static_cast<Real>(moments.least)),
        greatest(static_cast<Real>(moments.greatest)),
        whole(whole_bins > 0),
        fault(moments.fault()) {
    if (fault != Reading::Fault::None) return;
    const Real span = greatest - least;
    if (!(span < ValueRange::kInfinity)) {
      fault = Reading::Fault::Infinite;
    } else if (whole && span >= static_cast<Real>(whole_bins)) {
      fault = Reading::Fault::TooManyBins;
    } else {
      bins = whole ? static_cast<std::int64_t>(span) + 1 : kRealBins;
      width = whole ? 1 : span / kRealBins;
      per_width = 1 / width;
    }
  }

  constexpr Real edge(int bin) const {
    return !whole && bin == kRealBins ? greatest : static_cast<Real>(bin) * width + least;
  }

  constexpr Real centre(int bin) const {
    return whole ? edge(bin) : edge(bin) / 2 + edge(bin + 1) / 2;
  }

  constexpr int bin_of(Real value) const {
    if (whole) return static_cast<int>(value - least);
    // The edges decide, and the guess is at most one bin off.
    const Real guess = (value - least) * per_width;
    const int bin = guess < kRealBins - 1 ? static_cast<int>(guess) : kRealBins - 1;
    const Real start = static_cast<Real>(bin);
    return bin - (value < start * width + least) +
           (bin < kRealBins - 1 && value >= (start + 1) * width + least);
  }
};

/// The memory of a scan for Otsu's threshold: the counts, and their sums from either end.
struct OtsuCells {
  Counter* counts;
  double* moments[2];
  float* weights[2];

  static constexpr std::int64_t capacity(std::int64_t whole_bins) {
    return std::max(whole_bins, std::int64_t{Histogram<float>::kRealBins});
  }
  static constexpr std::int64_t kBytesPerBin =
      sizeof(Counter) + 2 * (sizeof(double) + sizeof(float));

  explicit constexpr OtsuCells(const Scan& scan)
      : counts(static_cast<Counter*>(scan.cells)), moments{}, weights{} {
    const std::int64_t bins = capacity(scan.whole_bins);
    moments[0] = static_cast<double*>(scan.cells) + bins;
    moments[1] = moments[0] + bins;
    weights[0] = static_cast<float*>(scan.cells) + 6 * bins;
    weights[1] = weights[0] + bins;
  }

  /// `end` is 0 to sum from the lowest bin, and 1 from the highest.
  template <class Real>
  constexpr void sum_from(int end, const Histogram<Real>& histogram) const {
    // A power of two changes no bit, and keeps the products within range.
    int exponent = 0;
    std::frexp(std::max(-histogram.least, histogram.greatest), &exponent);
    const auto unit = static_cast<Real>(std::ldexp(1.0, std::min(-exponent, 120)));
    const Counter* __restrict__ from = counts;
    float* __restrict__ weight_to = end == 0 ? weights[0] : weights[1];
    double* __restrict__ moment_to = end == 0 ? moments[0] : moments[1];
    float weight = 0;
    Real moment = 0;
    for (int i = 0, bins = static_cast<int>(histogram.bins); i < bins; ++i) {
      const int bin = end == 0 ? i : bins - 1 - i;
      const auto count = static_cast<float>(from[bin]);
      weight_to[bin] = weight += count;
      moment_to[bin] = moment += count * (histogram.centre(bin) * unit);
    }
  }

  /// The variance between the two classes, if the lower ends with `bin`.
  template <class Real>
  constexpr Real variance(int bin) const {
    const Real gap = static_cast<Real>(moments[0][bin]) / weights[0][bin] -
                     static_cast<Real>(moments[1][bin + 1]) / weights[1][bin + 1];
    return weights[0][bin] * weights[1][bin + 1] * (gap * gap);
  }
};

/// Calls `visitor` with a zero of the type in which a scan's threshold is worked out. Naming the
/// voxels' type spares compiling what it rules out.
template <class Voxel = float, class Visitor>
void visit_otsu_type(const Scan& scan, Visitor&& visitor) {
  if constexpr (std::is_same_v<Voxel, float>) {
    if (scan.type == VoxelType::Float32 && scan.whole_bins == 0) return visitor(float{});
  }
  visitor(double{});
}

}  // namespace volfilt::detail
