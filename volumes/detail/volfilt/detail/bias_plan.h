#pragma once

#include <cmath>
#include <limits>

#include "volfilt/detail/bias_convergence.h"
#include "volfilt/detail/bias_fit.h"
#include "volfilt/detail/bias_histogram.h"
#include "volfilt/detail/bias_spline.h"

// The grids, the memory and the rounds of a `BiasFit`, which both back ends follow.
namespace volfilt::detail {

/// The voxels of a frame that the fit sees.
struct BiasSamples {
  ConstView image;
  ConstView mask;
  ConstView confidence;
  Index3 first;
  Index3 step;

  constexpr Index3 place_of(int x, int y, int z) const {
    return {first.x + x * step.x, first.y + y * step.y, first.z + z * step.z};
  }

  static constexpr bool has_logarithm(float value) {
    return value >= std::numeric_limits<float>::min() && value <= std::numeric_limits<float>::max();
  }

  /// 0 for a voxel that the caller does not want in the fit.
  constexpr float weight_at(Index3 place) const {
    if (mask.data != nullptr && *mask.at<std::uint8_t>(place) == 0) return 0;
    const float weight = confidence.data != nullptr ? *confidence.at<float>(place) : 1;
    return has_logarithm(weight) ? weight : 0;
  }

  /// NaN for a voxel that stays out of the fit.
  template <class T>
  VOLFILT_ANYWHERE float logarithm_at(Index3 place) const {
    const auto value = static_cast<float>(*image.at<T>(place));
    return has_logarithm(value) && weight_at(place) > 0 ? plain::log(value)
                                                        : std::numeric_limits<float>::quiet_NaN();
  }

  /// In one row of the mask, at every `stride`th voxel from `start`.
  template <class T>
  constexpr unsigned count_left_out(Index3 start, int stride) const {
    const T* values = image.at<T>(start);
    const std::uint8_t* inside = mask.at<std::uint8_t>(start);
    unsigned count = 0;
    for (std::int64_t x = 0; x < image.box.end().x - start.x; x += stride)
      count += (inside[x] != 0) & !has_logarithm(static_cast<float>(values[x]));
    return count;
  }
};

/// Of the corrected logarithms after an iteration. It merges the same in any order, from zeros.
struct BiasSummary {
  Counter changes;  ///< The sums of `relative_change` and of its square, in fixed point.
  Counter squares;
  unsigned least;  ///< As keys, which grow towards either extreme.
  unsigned greatest;

  VOLFILT_ANYWHERE static float relative_change(float log_change) {
    return std::min(plain::exp(-log_change) - 1, 1.0F);
  }

  /// Of a column, from its sums. `unit` is a power of two.
  VOLFILT_ANYWHERE static BiasSummary of(float sum, float sum_of_squares, float unit, float low,
                                         float high) {
    if (!(low <= high)) return {};
    return {static_cast<Counter>(static_cast<std::int64_t>(sum * unit)),
            static_cast<Counter>(static_cast<std::int64_t>(sum_of_squares * unit)), key_of(-low),
            key_of(high)};
  }

  constexpr void include(const BiasSummary& other) {
    changes += other.changes;
    squares += other.squares;
    least = std::max(least, other.least);
    greatest = std::max(greatest, other.greatest);
  }

  VOLFILT_ANYWHERE LogBins bins(int count) const {
    return {count, -value_of(least), value_of(greatest)};
  }

 private:
  static constexpr unsigned kSign = 1U << 31;

  VOLFILT_ANYWHERE static unsigned key_of(float value) {
    const auto bits = bit_cast<unsigned>(value);
    return (bits & kSign) != 0 ? ~bits : bits | kSign;
  }
  VOLFILT_ANYWHERE static float value_of(unsigned key) {
    return bit_cast<float>((key & kSign) != 0 ? key & ~kSign : ~key);
  }
};

/// It starts as zeros.
struct BiasState {
  std::array<Counter, BiasSettings::kMaxBins> histogram;
  BiasSummary summary;
  Counter voxels;  ///< In the fit.
  Counter left_out;
  double convergence;
  std::array<int, BiasSettings::kMaxLevels> iterations;

  constexpr Reading reading() const {
    double total = 0;
    for (const int count : iterations) total += count;
    return {{total, static_cast<double>(left_out)},
            voxels == 0 ? Reading::Fault::NoVoxels : Reading::Fault::None};
  }
};

/// Some iterations of one level. The first round of a level also sets it up.
struct BiasRound {
  int level;
  Stretch iterations;
  Spline spline;
  Sharpening sharpening;
  Convergence convergence;
  double tolerance;
  float unit;  ///< Of `BiasSummary`.

  BiasState* state;
  float* logs;     ///< Of the samples, less the field so far. NaN for those outside the fit.
  float* weights;  ///< Of the samples, or null for 1.
  float* slices;   ///< `Spline::plane()` sums for each slice,
  float* planes;   ///< and for each control point along z.
  float* point_weights;
  float* change;  ///< Of the lattice, in the latest iteration.
  float* lattice;
  const float* coarser;  ///< The lattice of the level before, or null.

  constexpr bool has_converged(double variation) const { return !(variation > tolerance); }

  constexpr bool has_work() const {
    return state->voxels > 0 && (iterations.first == 0 || !has_converged(state->convergence));
  }

  VOLFILT_ANYWHERE void read_probe(int probe) const {
    const int row = convergence.places[probe] / spline.x.voxels;
    const Knot& knot = spline.y.knots[row % spline.y.voxels];
    const Four curve = spline.curve(change, convergence.places[probe] % spline.x.voxels, knot.span,
                                    row / spline.y.voxels);
    convergence.ratios[probe] = BiasSummary::relative_change(blend(knot.value, curve));
  }

  /// Of the latest iteration, once the summary is whole and the probes are read.
  template <class Sum>
  VOLFILT_ANYWHERE double variation(const Sum& sum_of_probes) const {
    const auto real = [&](Counter sum) {
      return static_cast<double>(static_cast<std::int64_t>(sum)) / unit;
    };
    return convergence.of(real(state->summary.changes), real(state->summary.squares),
                          static_cast<std::int64_t>(state->voxels), sum_of_probes);
  }

  constexpr void start_point(int point) const {
    lattice[point] = coarser != nullptr ? spline.refined(coarser, point) : 0;
  }

  constexpr void conclude_point(FitSum sum, int point, float total) const {
    if (sum == FitSum::Weights) {
      point_weights[point] = total;
      return;
    }
    change[point] = change_of_point(total, point_weights[point]);
    lattice[point] += change[point];
  }
};

class BiasPlan {
 public:
  /// Throws `InvalidArgument` if the volume or the lattice is too large.
  static void check_extent(const BiasSettings& settings, Index3 size);

  BiasPlan(const BiasSettings& settings, Index3 size, bool has_confidence);

  std::int64_t bytes() const { return bytes_; }

  /// Lays the tables in `bytes()` of the executor's memory. Nothing below works before it.
  void place(void* memory);

  BiasSamples samples(const BiasFit& fit, const ConstView& input, std::int64_t frame) const;
  BiasRound level(int index) const;
  BiasRound last_level() const { return level(levels() - 1); }

  /// The last level's spline on the whole volume. Its tables replace those of the levels.
  Spline at_full_size() const;

  /// Each round has about `work` voxels times iterations, and the checkpoint comes between them.
  void for_each_round(std::int64_t work, const std::function<void(double)>& checkpoint,
                      const std::function<void(const BiasRound&)>& run) const;

  /// From copies on the host.
  FittedBias result(const BiasState& state, const float* lattice) const;

 private:
  int levels() const { return static_cast<int>(settings_.iterations.size()); }
  Spline spline_of(const std::array<SplineAxis, 3>& axes, int level) const;

  BiasSettings settings_;
  bool has_confidence_;
  Index3 first_;
  Index3 step_;
  std::array<SplineAxis, 3> sampled_ = {};
  std::array<SplineAxis, 3> full_ = {};
  BiasRound tables_ = {};
  std::array<float*, 2> lattices_ = {};
  std::int64_t bytes_ = 0;
};

}  // namespace volfilt::detail
