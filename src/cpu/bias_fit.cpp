#include <mutex>
#include <vector>

#include "cpu/bias_field.h"
#include "cpu/filters.h"
#include "cpu/row_buffer.h"
#include "cpu/threads.h"
#include "volfilt/detail/bias_plan.h"

namespace volfilt::cpu {
namespace {

using detail::BiasRound;
using detail::BiasSummary;
using detail::Convergence;
using detail::Counter;
using detail::FitSum;
using detail::LogBins;
using detail::Spline;
using detail::Stretch;

constexpr std::int64_t kRoundWork = 1 << 23;  // About a twentieth of a second on one core.
constexpr int kProbeVoxels = 8;               // What a probe costs.
constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// What each column of a band adds to a summary.
class ColumnSummaries {
 public:
  explicit ColumnSummaries(int width)
      : sums_(width), squares_(width), lows_(width, kInfinity), highs_(width, -kInfinity) {}

  /// Also takes the change from the logarithms.
  void add_row(float* __restrict logs, const float* __restrict changes, Stretch part) {
    float* __restrict sums = sums_.data();
    float* __restrict squares = squares_.data();
    for (int x = part.first; x < part.end; ++x) {
      logs[x] -= changes[x];
      const float relative = BiasSummary::relative_change(changes[x]);
      const float counted = std::isnan(logs[x]) ? 0 : relative;
      sums[x] += counted;
      squares[x] += counted * counted;
    }
    float* __restrict lows = lows_.data();
    float* __restrict highs = highs_.data();
    for (int x = part.first; x < part.end; ++x) {
      lows[x] = logs[x] < lows[x] ? logs[x] : lows[x];
      highs[x] = logs[x] > highs[x] ? logs[x] : highs[x];
    }
  }

  void empty_into(BiasSummary& summary, Stretch part, float unit) {
    for (int x = part.first; x < part.end; ++x) {
      summary.include(BiasSummary::of(sums_[x], squares_[x], unit, lows_[x], highs_[x]));
      sums_[x] = squares_[x] = 0;
      lows_[x] = kInfinity;
      highs_[x] = -kInfinity;
    }
  }

 private:
  std::vector<float> sums_, squares_, lows_, highs_;
};

class Fit {
 public:
  explicit Fit(const BiasRound& first)
      : round_(first),
        state_(*first.state),
        parts_(static_cast<std::size_t>(first.spline.y.voxels) * first.spline.z.voxels),
        twiddles_(first.sharpening.length),
        room_(2 * twiddles_.size()),
        residuals_(first.sharpening.bins) {
    state_ = {};
    for (int i = 0; i < first.sharpening.length; ++i) twiddles_[i] = detail::Sharpening::twiddle(i);
  }

  template <class T>
  void take(const detail::BiasSamples& samples) {
    const Spline& spline = round_.spline;
    in_parallel(rows(), spline.x.voxels, [&](int first, int end) {
      BiasSummary summary = {};
      Counter voxels = 0;
      for (int row = first; row < end; ++row) {
        for (int x = 0; x < spline.x.voxels; ++x) {
          const Index3 place = samples.place_of(x, row % spline.y.voxels, row / spline.y.voxels);
          const float value = logs_of(row)[x] = samples.logarithm_at<T>(place);
          if (round_.weights != nullptr) weights_of(row)[x] = samples.weight_at(place);
          if (std::isnan(value)) continue;
          parts_[row] = {parts_[row].end > 0 ? parts_[row].first : x, x + 1};
          summary.include(BiasSummary::of(0, 0, 0, value, value));
          ++voxels;
        }
      }
      const std::lock_guard lock(mutex_);
      state_.summary.include(summary);
      state_.voxels += voxels;
    });
    place_probes();
    if (samples.mask.data == nullptr) return;
    const Box& box = samples.image.box;
    parallel_for(box.size.z, 1, [&](std::int64_t first, std::int64_t end) {
      Counter count = 0;
      for (std::int64_t z = first; z < end; ++z) {
        for (std::int64_t y = 0; y < box.size.y; ++y)
          count += samples.count_left_out<T>(box.begin + Index3{0, y, z}, 1);
      }
      const std::lock_guard lock(mutex_);
      state_.left_out += count;
    });
  }

  void run(const BiasRound& round) {
    round_ = round;
    if (round.iterations.first == 0) start_level();
    if (!round.has_work()) return;
    for (int i = round.iterations.first; i < round.iterations.end; ++i) {
      const LogBins bins = state_.summary.bins(round.sharpening.bins);
      count(bins);
      round.sharpening.find_residuals(bins, state_.histogram.data(), twiddles_.data(), room_.data(),
                                      residuals_.data(), [](int length, const auto& work) {
                                        for (int j = 0; j < length; ++j) work(j);
                                      });
      sum_for_points(FitSum::Residuals, bins);
      correct();
      state_.iterations[round.level] = i + 1;
      state_.convergence = variation();
      if (round.has_converged(state_.convergence)) return;
    }
  }

 private:
  int rows() const { return static_cast<int>(parts_.size()); }
  float* logs_of(std::int64_t row) const { return round_.logs + row * round_.spline.x.voxels; }
  float* weights_of(std::int64_t row) const {
    return round_.weights + row * round_.spline.x.voxels;
  }

  void place_probes() const {
    const Convergence& convergence = round_.convergence;
    const int samples = round_.spline.voxels();
    in_parallel(convergence.pieces(samples), convergence.piece, [&](int first, int end) {
      for (int i = first; i < end; ++i) convergence.count_piece(i, round_.logs, samples);
    });
    in_parallel(convergence.probes(), convergence.piece, [&](int first, int end) {
      for (int i = first; i < end; ++i)
        convergence.place_probe(i, round_.logs, static_cast<std::int64_t>(state_.voxels));
    });
  }

  double variation() const {
    in_parallel(round_.convergence.probes(), kProbeVoxels, [&](int first, int end) {
      for (int i = first; i < end; ++i) round_.read_probe(i);
    });
    return round_.variation([](const auto& term) {
      int total = 0;
      for (int i = 0; i < Convergence::kProbes; ++i) total += term(i);
      return total;
    });
  }

  void start_level() {
    tabulate(round_.spline);
    for (int point = 0; point < round_.spline.points(); ++point) round_.start_point(point);
    sum_for_points(FitSum::Weights, {2, 0, 0});
  }

  void count(const LogBins& bins) {
    state_.histogram = {};
    in_parallel(rows(), round_.spline.x.voxels, [&](int first, int end) {
      // Neighbours tend to share a bin, so they take turns at two copies.
      std::array<decltype(state_.histogram), 2> copies = {};
      for (int row = first; row < end; ++row) {
        const float* logs = logs_of(row);
        for (int x = parts_[row].first; x < parts_[row].end; ++x) {
          if (std::isnan(logs[x])) continue;
          const LogBins::Between at = bins.place(logs[x]);
          copies[x % 2][at.bin] += LogBins::kUnit - at.next_share();
          copies[x % 2][at.bin + 1] += at.next_share();
        }
      }
      const std::lock_guard lock(mutex_);
      for (int bin = 0; bin < bins.count; ++bin)
        state_.histogram[bin] += copies[0][bin] + copies[1][bin];
    });
  }

  void sum_for_points(FitSum sum, const LogBins& bins) {
    sum_along_y(sum, bins);
    sum_along_z(sum);
    sum_along_x(sum);
  }

  static void add_scaled(float* __restrict sums, const float* __restrict values, float weight,
                         Stretch part) {
    for (int x = part.first; x < part.end; ++x) sums[x] += weight * values[x];
  }

  void find_terms(FitSum sum, LogBins bins, int row, float* __restrict terms) const {
    const float* logs = logs_of(row);
    const Stretch part = parts_[row];
    for (int x = part.first; x < part.end; ++x) {
      terms[x] = std::isnan(logs[x])      ? 0
                 : sum == FitSum::Weights ? 1
                                          : bins.look_up(residuals_.data(), logs[x]);
    }
    if (round_.weights == nullptr) return;
    for (int x = part.first; x < part.end; ++x) terms[x] *= weights_of(row)[x];
  }

  void sum_along_y(FitSum sum, const LogBins& bins) const {
    const Spline& spline = round_.spline;
    const std::int64_t width = spline.x.voxels;
    for_bands(spline, [&](int first, int end) {
      std::vector<float> terms(width);
      for (int i = first; i < end; ++i) {
        float* sums = round_.slices + 4 * width * i;
        std::fill_n(sums, 4 * width, 0.0F);
        const Stretch band = spline.rows_of(i % spline.bands());
        for (int y = band.first; y < band.end; ++y) {
          const int row = i / spline.bands() * spline.y.voxels + y;
          find_terms(sum, bins, row, terms.data());
          for (int j = 0; j < 4; ++j)
            add_scaled(sums + j * width, terms.data(), spline.y.knots[y].in(sum)[j], parts_[row]);
        }
      }
    });
  }

  void sum_along_z(FitSum sum) const {
    const Spline& spline = round_.spline;
    const std::int64_t plane = spline.plane();
    const int length = 4 * spline.x.voxels;
    in_parallel(spline.bands(), spline.x.voxels * spline.z.voxels, [&](int first, int end) {
      const Stretch part{first * length, end * length};
      for (int cz = 0; cz < spline.z.points(); ++cz) {
        float* sums = round_.planes + cz * plane;
        std::fill(sums + part.first, sums + part.end, 0.0F);
        const Stretch slices = spline.z.voxels_of(cz);
        for (int z = slices.first; z < slices.end; ++z)
          add_scaled(sums, round_.slices + z * plane, spline.z.knots[z].in(sum)[cz % 4], part);
      }
    });
  }

  void sum_along_x(FitSum sum) const {
    const Spline& spline = round_.spline;
    in_parallel(spline.points(), Spline::kLanes, [&](int first, int end) {
      for (int point = first; point < end; ++point) {
        const std::array<int, 3> place = spline.place_of(point);
        const Stretch part = spline.x.voxels_of(place[0]);
        std::array<float, Spline::kLanes> lanes = {};
        for (int x = part.first; x < part.end; ++x)
          lanes[(x - part.first) % Spline::kLanes] += spline.share(round_.planes, sum, place, x);
        for (int gap = Spline::kLanes / 2; gap > 0; gap /= 2) {
          for (int lane = 0; lane < gap; ++lane) lanes[lane] += lanes[lane + gap];
        }
        round_.conclude_point(sum, point, lanes[0]);
      }
    });
  }

  /// The stretch of x that holds the voxels of some rows.
  Stretch hull_of(const Stretch* first, const Stretch* end) const {
    Stretch hull{round_.spline.x.voxels, 0};
    for (const Stretch* part = first; part < end; ++part) {
      if (part->end > 0) hull = {std::min(hull.first, part->first), std::max(hull.end, part->end)};
    }
    return hull;
  }

  void correct() {
    const Spline& spline = round_.spline;
    state_.summary = {};
    for_bands(spline, [&](int first, int end) {
      BandCurves curves(spline);
      ColumnSummaries columns(spline.x.voxels);
      std::vector<float> changes(spline.x.voxels);
      BiasSummary summary = {};
      for (int i = first; i < end; ++i) {
        const Stretch band = spline.rows_of(i % spline.bands());
        if (band.first >= band.end) continue;
        const int z = i / spline.bands();
        const int top = z * spline.y.voxels;
        const Stretch hull = hull_of(&parts_[top] + band.first, &parts_[top] + band.end);
        if (hull.end == 0) continue;
        curves.load(round_.change, i % spline.bands(), z, hull);
        for (int y = band.first; y < band.end; ++y) {
          curves.evaluate(y, parts_[top + y], changes.data());
          columns.add_row(logs_of(top + y), changes.data(), parts_[top + y]);
        }
        columns.empty_into(summary, hull, round_.unit);
      }
      const std::lock_guard lock(mutex_);
      state_.summary.include(summary);
    });
  }

  BiasRound round_;
  detail::BiasState& state_;
  std::vector<Stretch> parts_;  ///< Of each row, from its first voxel in the fit to its last.
  std::vector<detail::plain::Complex> twiddles_;
  std::vector<detail::plain::Complex> room_;
  std::vector<float> residuals_;
  std::mutex mutex_;
};

}  // namespace

void filter(const detail::BiasFit& operation, const ConstView& input, const View& output) {
  detail::BiasPlan plan(operation.settings, input.box.size, operation.confidence.data != nullptr);
  const RowBuffer<std::uint8_t> memory(plan.bytes(), 1);
  plan.place(memory[0]);
  const BiasRound last = plan.last_level();

  Fit fit(plan.level(0));
  visit_real_type(input.type,
                  [&](auto zero) { fit.take<decltype(zero)>(plan.samples(operation, input, 0)); });
  plan.for_each_round(kRoundWork * thread_count(), operation.checkpoint,
                      [&](const BiasRound& round) { fit.run(round); });
  visit_real_type(input.type, [&](auto zero) {
    divide_by_field<decltype(zero)>(plan.at_full_size(), last.lattice, input, output,
                                    operation.field);
  });
  if (operation.reading != nullptr) *operation.reading = last.state->reading();
  if (operation.fitted != nullptr) *operation.fitted = plan.result(*last.state, last.lattice);
}

}  // namespace volfilt::cpu
