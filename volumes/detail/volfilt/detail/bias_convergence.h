#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "volfilt/detail/half.h"

namespace volfilt::detail {

/// The coefficient of variation of the ratio of two fields, as ITK finds it.
///
/// ITK keeps a running mean in float32, which stops moving once a voxel's pull on it is under half
/// a unit in the last place. In a large volume it stays near the mean of the first voxels, so the
/// variation about it is larger than the true one, and levels last longer. To stop where ITK does,
/// this follows that mean through stretches of the first voxels, from a few probes in each.
struct Convergence {
  static constexpr int kProbes = 256;
  static constexpr std::int64_t kFirstStretch = 2048;  ///< Rounding does no harm within it.

  int stretches;  ///< With none, the variation is the true one.
  int piece;      ///< How many samples each of `counts` is for.
  int* counts;    ///< Of the voxels in the fit.
  int* places;    ///< Of the probes, among the samples.
  float* ratios;  ///< At the probes, less 1.

  static constexpr std::int64_t end_of_stretch(std::int64_t first) {
    return first == 0 ? kFirstStretch : first + first / 8;
  }

  constexpr int probes() const { return stretches * kProbes; }
  constexpr int pieces(int samples) const { return stretches > 0 ? (samples - 1) / piece + 1 : 0; }

  VOLFILT_ANYWHERE void count_piece(int index, const float* logs, int samples) const {
    int count = 0;
    for (int i = index * piece; i < std::min((index + 1) * piece, samples); ++i)
      count += std::isnan(logs[i]) ? 0 : 1;
    counts[index] = count;
  }

  /// A stretch beyond the fit's `voxels` has its probes at sample 0.
  VOLFILT_ANYWHERE void place_probe(int probe, const float* logs, std::int64_t voxels) const {
    std::int64_t first = 0;
    for (int i = 0; i < probe / kProbes; ++i) first = end_of_stretch(first);
    places[probe] = 0;
    if (first >= voxels) return;
    // Evenly spaced probes could all fall in one column, so each has an offset by the golden ratio.
    const std::int64_t share = (probe % kProbes << 16) + (probe * 40503U & 0xffff);
    const std::int64_t length = std::min(end_of_stretch(first), voxels) - first;
    auto before = static_cast<int>(first + (share * length >> 16) / kProbes);
    int index = 0;
    while (before >= counts[index]) before -= counts[index++];
    int place = index * piece;
    while (std::isnan(logs[place]) || before-- > 0) ++place;
    places[probe] = place;
  }

  /// From the sums of the ratio less 1, and of its square. `sum_of_probes(term)` adds up `term(i)`
  /// for each `i` below `kProbes`.
  template <class Sum>
  VOLFILT_ANYWHERE double of(double sum, double squares, std::int64_t voxels,
                             const Sum& sum_of_probes) const {
    if (voxels < 2) return 0;
    constexpr float kFixedPoint = 0x1p22F;
    const auto count = static_cast<double>(voxels);
    auto mean = static_cast<float>(sum / count);
    std::int64_t first = 0;
    for (int i = 0; i < stretches && first < voxels && voxels > kFirstStretch; ++i) {
      const std::int64_t end = std::min(end_of_stretch(first), voxels);
      const auto length = static_cast<float>(end - first);
      const float middle = static_cast<float>(first + end) / 2;
      const float last_place = mean < 0 ? 0x1p-24F : 0x1p-23F;
      const float pull = 1 / (middle * last_place);
      const float* probed = ratios + std::int64_t{i} * kProbes;
      const int total = sum_of_probes([&](int j) { return rounded(probed[j] * kFixedPoint); });
      const int moves = sum_of_probes([&](int j) { return rounded((probed[j] - mean) * pull); });
      const float own = static_cast<float>(total) / (kProbes * kFixedPoint);
      const float moved = static_cast<float>(moves) / kProbes * (middle * last_place);
      const float next = i == 0 ? own : mean + moved * length / static_cast<float>(end);

      // By Welford's formula, the stretch adds the sum of (ratio - mean) (ratio - next).
      squares += length * (double{mean} * next - (double{mean} + next) * own);
      sum -= double{length} * own;
      mean = next;
      first = end;
    }
    const double spread = squares + mean * (static_cast<double>(voxels - first) * mean - 2 * sum);
    return spread > 0 ? std::sqrt(spread / (count - 1)) / (1 + mean) : 0;
  }

 private:
  VOLFILT_ANYWHERE static int rounded(float value) { return static_cast<int>(std::rint(value)); }
};

}  // namespace volfilt::detail
