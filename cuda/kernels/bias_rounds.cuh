#pragma once

#include <cooperative_groups.h>

#include "block/memory.cuh"
#include "kernels/bias_grid.cuh"
#include "kernels/launch.cuh"

// N4's fit. A round of iterations is one cooperative kernel, whose stages wait for each other at
// barriers of the whole grid. Integer sums go through atomics, and the others have the CPU's order.
namespace volfilt::gpu::bias {

using detail::Convergence;
using detail::FitSum;
using detail::LogBins;
using detail::plain::Complex;

constexpr int kColumnsPerBlock = 128;  // With few columns, latency counts, so they spread.
constexpr int kHistogramCopies = 16;
constexpr int kMinBlocks = 2;

struct EachInBlock {
  template <class Work>
  __device__ void operator()(int count, const Work& work) const {
    for (int i = threadIdx.x; i < count; i += kThreads) work(i);
    __syncthreads();
  }
};

/// A block's shared memory.
struct Shared {
  __device__ explicit Shared(const detail::Sharpening& sharpening)
      : twiddles(shared_memory<Complex>()),
        room(twiddles + sharpening.length),
        summaries(reinterpret_cast<BiasSummary*>(room + 2 * sharpening.length)),
        residuals(reinterpret_cast<float*>(summaries + kWarps)) {}

  static int bytes(const detail::Sharpening& sharpening) {
    return static_cast<int>(3 * sharpening.length * sizeof(Complex) + kWarps * sizeof(BiasSummary) +
                            sharpening.bins * sizeof(float));
  }

  Complex* twiddles;
  Complex* room;  ///< For the transforms, and before them for the copies of the histogram.
  BiasSummary* summaries;
  float* residuals;
};
static_assert(kHistogramCopies * sizeof(unsigned) <= 4 * sizeof(Complex));

__device__ inline void count(const BiasRound& round, const LogBins& bins, const Shared& shared) {
  // A copy's bin then stays within 32 bits.
  constexpr std::int64_t kMostForThread = 1 << 15;
  auto* copies = reinterpret_cast<unsigned*>(shared.room);
  const int stride = warps_in_grid() * kLanes;
  const int voxels = round.spline.voxels();
  for (std::int64_t first = 0; first < voxels; first += kMostForThread * stride) {
    EachInBlock{}(bins.count * kHistogramCopies, [&](int i) { copies[i] = 0; });
    const Stretch part{
        static_cast<int>(first) + warp_in_grid() * kLanes + own_lane(),
        static_cast<int>(std::min<std::int64_t>(voxels, first + kMostForThread * stride))};
    march(
        part, stride, [&](int i) { return round.logs[i]; },
        [&](int /*i*/, float value) {
          if (isnan(value)) return;
          const LogBins::Between at = bins.place(value);
          unsigned* cell = copies + at.bin * kHistogramCopies + threadIdx.x % kHistogramCopies;
          atomicAdd(cell, LogBins::kUnit - at.next_share());
          atomicAdd(cell + kHistogramCopies, at.next_share());
        });
    __syncthreads();
    EachInBlock{}(bins.count, [&](int bin) {
      Counter total = 0;
      for (int i = 0; i < kHistogramCopies; ++i)
        total += copies[bin * kHistogramCopies + (i + bin / 2) % kHistogramCopies];
      if (total > 0) atomicAdd(&round.state->histogram[bin], total);
    });
  }
}

template <FitSum Sum>
__device__ void sum_along_y(const BiasRound& round, const LogBins& bins, const float* residuals) {
  const Spline& spline = round.spline;
  for_each_in_grid(spline.columns(), [&](int index) {
    const Column column(spline, index);
    Four sums = {};
    march(
        column.rows, 1, [&](int y) { return round.logs[column.sample(spline, y)]; },
        [&](int y, float value) {
          if (isnan(value)) return;
          float term = Sum == FitSum::Weights ? 1 : bins.look_up(residuals, value);
          if (round.weights != nullptr) term *= round.weights[column.sample(spline, y)];
          const Four weights = spline.y.knots[y].in(Sum);
#pragma unroll
          for (int j = 0; j < 4; ++j) sums[j] += weights[j] * term;
        });
#pragma unroll
    for (int j = 0; j < 4; ++j)
      round.slices[4 * (index - column.x) + j * spline.x.voxels + column.x] = sums[j];
  });
}

__device__ inline void sum_along_z(const BiasRound& round, FitSum sum) {
  const Spline& spline = round.spline;
  const int plane = spline.plane();
  for_each_in_grid(plane * spline.z.points(), [&](int index) {
    const int point = index / plane;
    const float* line = round.slices + index % plane;
    float total = 0;
    march(
        spline.z.voxels_of(point), 1,
        [&](int z) {
          return float2{spline.z.knots[z].in(sum)[point % 4], line[z * plane]};
        },
        [&](int /*z*/, float2 factors) { total += factors.x * factors.y; });
    round.planes[index] = total;
  });
}

__device__ inline void sum_along_x(const BiasRound& round, FitSum sum) {
  const Spline& spline = round.spline;
  for (int point = warp_in_grid(); point < spline.points(); point += warps_in_grid()) {
    const std::array<int, 3> place = spline.place_of(point);
    const Stretch part = spline.x.voxels_of(place[0]);
    float total = 0;
    for (int x = part.first + own_lane(); x < part.end; x += kLanes)
      total += spline.share(round.planes, sum, place, x);
    total = warp_sum(total);
    if (own_lane() == 0) round.conclude_point(sum, point, total);
  }
}

__device__ inline void correct(const BiasRound& round, const Shared& shared) {
  const Spline& spline = round.spline;
  BiasSummary summary = {};
  for_each_in_grid(spline.columns(), [&](int index) {
    const Column column(spline, index);
    const Four curve = column.curve(spline, round.change);
    float sum = 0;
    float squares = 0;
    float low = kInfinity;
    float high = -kInfinity;
    march(
        column.rows, 1, [&](int y) { return round.logs[column.sample(spline, y)]; },
        [&](int y, float value) {
          if (isnan(value)) return;
          const float change = detail::blend(spline.y.knots[y].value, curve);
          round.logs[column.sample(spline, y)] = value -= change;
          const float relative = BiasSummary::relative_change(change);
          sum += relative;
          squares += relative * relative;
          low = fminf(low, value);
          high = fmaxf(high, value);
        });
    summary.include(BiasSummary::of(sum, squares, round.unit, low, high));
  });
  for_each_in_grid(round.convergence.probes(), [&](int probe) { round.read_probe(probe); });
  publish(summary, shared.summaries, round.state->summary);
}

struct SumOfProbes {
  template <class Term>
  __device__ int operator()(const Term& term) const {
    int total = 0;
#pragma unroll
    for (int i = 0; i < Convergence::kProbes; i += kLanes) total += term(i + own_lane());
    return __shfl_sync(kWholeWarp, warp_sum(total), 0);
  }
};

/// Every block finds the same, so all leave together.
__device__ inline bool has_converged(const BiasRound& round) {
  bool has = false;
  if (threadIdx.x < kLanes) {
    const double variation = round.variation(SumOfProbes{});
    if (blockIdx.x == 0 && threadIdx.x == 0) round.state->convergence = variation;
    has = round.has_converged(variation);
  }
  return __syncthreads_or(has);
}

static __global__ void __launch_bounds__(kThreads, kMinBlocks)
    iterate(const __grid_constant__ BiasRound round) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  const Spline& spline = round.spline;
  const Shared shared(round.sharpening);
  BiasState& state = *round.state;
  EachInBlock{}(round.sharpening.length,
                [&](int i) { shared.twiddles[i] = detail::Sharpening::twiddle(i); });

  if (round.iterations.first == 0) {
    const Convergence& convergence = round.convergence;
    const bool places_probes = round.level == 0;
    for_each_in_grid(places_probes ? convergence.pieces(spline.voxels()) : 0,
                     [&](int i) { convergence.count_piece(i, round.logs, spline.voxels()); });
    for_each_in_grid(spline.table_size(), [&](int i) { spline.tabulate(i); });
    for_each_in_grid(spline.points(), [&](int point) { round.start_point(point); });
    grid.sync();
    for_each_in_grid(places_probes ? convergence.probes() : 0,
                     [&](int i) { convergence.place_probe(i, round.logs, state.voxels); });
    sum_along_y<FitSum::Weights>(round, {2, 0, 0}, nullptr);
    grid.sync();
    sum_along_z(round, FitSum::Weights);
    grid.sync();
    sum_along_x(round, FitSum::Weights);
  }

  if (!round.has_work()) return;
  for (int i = round.iterations.first; i < round.iterations.end; ++i) {
    const LogBins bins = state.summary.bins(round.sharpening.bins);
    count(round, bins, shared);
    grid.sync();
    // Each block sharpens for itself, which is quicker than one more barrier.
    round.sharpening.find_residuals(bins, state.histogram.data(), shared.twiddles, shared.room,
                                    shared.residuals, EachInBlock{});
    sum_along_y<FitSum::Residuals>(round, bins, shared.residuals);
    grid.sync();
    for_each_in_grid(bins.count, [&](int bin) { state.histogram[bin] = 0; });
    for_each_in_grid(1, [&](int /*only*/) {
      state.summary = {};
      state.iterations[round.level] = i + 1;
    });
    sum_along_z(round, FitSum::Residuals);
    grid.sync();
    sum_along_x(round, FitSum::Residuals);
    grid.sync();
    correct(round, shared);
    grid.sync();
    if (has_converged(round)) return;
  }
}

inline void run_round(const Queue& queue, BiasRound round) {
  const int shared_bytes = Shared::bytes(round.sharpening);
  const std::int64_t resident = Launcher(queue, iterate, kThreads, shared_bytes).resident_blocks();
  // A second block on a multiprocessor sharpens again, so it pays only if it has columns.
  const int columns = round.spline.columns();
  const int multiprocessors = queue.limits.multiprocessors;
  const auto blocks =
      static_cast<unsigned>(columns > multiprocessors * kThreads
                                ? resident
                                : std::min(multiprocessors, divide_up(columns, kColumnsPerBlock)));
  void* arguments[] = {&round};
  check(cudaLaunchCooperativeKernel(iterate, blocks, kThreads, arguments,
                                    shared_bytes + kReservedSharedBytes, queue.stream),
        "launch a kernel");
}

}  // namespace volfilt::gpu::bias
