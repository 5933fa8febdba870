// N4. A round of iterations is one cooperative kernel, whose stages wait for each other at barriers
// of the whole grid. Integer sums go through atomics, and the others have the CPU's order.

#include <cooperative_groups.h>

#include "block/memory.cuh"
#include "kernels/launch.cuh"
#include "kernels/primitives.h"
#include "runtime/arrays.h"
#include "volfilt/detail/bias_plan.h"

namespace volfilt::gpu {
namespace {

using detail::BiasRound;
using detail::BiasSamples;
using detail::BiasState;
using detail::BiasSummary;
using detail::Convergence;
using detail::Counter;
using detail::FitSum;
using detail::Four;
using detail::LogBins;
using detail::Spline;
using detail::Stretch;
using detail::plain::Complex;

constexpr int kThreads = 512;
constexpr int kWarps = kThreads / kLanes;
constexpr unsigned kEveryLane = ~0U;
constexpr int kInFlight = 8;                  // Loads that a thread starts before it uses one.
constexpr std::int64_t kRoundWork = 1 << 30;  // Some hundredths of a second.
constexpr int kColumnsPerBlock = 128;         // With few columns, latency counts, so they spread.
constexpr int kHistogramCopies = 16;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

static_assert(Spline::kLanes == kLanes);

/// Warps are dealt to the blocks in turn, so that little work still uses them all.
__device__ int warp_in_grid() {
  return threadIdx.x / kLanes * gridDim.x + blockIdx.x;
}
__device__ int warps_in_grid() {
  return gridDim.x * kWarps;
}
__device__ int lane() {
  return threadIdx.x % kLanes;
}

template <class Work>
__device__ void for_each_in_grid(int count, const Work& work) {
  for (int i = warp_in_grid() * kLanes + lane(); i < count; i += warps_in_grid() * kLanes) work(i);
}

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

/// The result is in the first lane.
template <class T>
__device__ T sum_of_warp(T value) {
  for (int gap = kLanes / 2; gap > 0; gap /= 2) value += __shfl_down_sync(kEveryLane, value, gap);
  return value;
}

__device__ BiasSummary merged_in_warp(BiasSummary own) {
  for (int gap = kLanes / 2; gap > 0; gap /= 2) {
    own.include({__shfl_xor_sync(kEveryLane, own.changes, gap),
                 __shfl_xor_sync(kEveryLane, own.squares, gap),
                 __shfl_xor_sync(kEveryLane, own.least, gap),
                 __shfl_xor_sync(kEveryLane, own.greatest, gap)});
  }
  return own;
}

/// `of_warps` must not be written again before the block's next barrier.
__device__ void publish(BiasSummary own, BiasSummary* of_warps, BiasSummary& total) {
  own = merged_in_warp(own);
  if (lane() == 0) of_warps[threadIdx.x / kLanes] = own;
  __syncthreads();
  if (threadIdx.x >= kLanes) return;
  own = merged_in_warp(threadIdx.x < kWarps ? of_warps[threadIdx.x] : BiasSummary{});
  if (threadIdx.x > 0) return;
  atomicAdd(&total.changes, own.changes);
  atomicAdd(&total.squares, own.squares);
  atomicMax(&total.least, own.least);
  atomicMax(&total.greatest, own.greatest);
}

__device__ void add_count(unsigned own, Counter& total) {
  own = sum_of_warp(own);
  if (lane() == 0 && own > 0) atomicAdd(&total, Counter{own});
}

struct Column {
  __device__ Column(const Spline& spline, int index)
      : x(index % spline.x.voxels),
        band(index / spline.x.voxels % spline.bands()),
        z(index / spline.x.voxels / spline.bands()),
        rows(spline.rows_of(band)) {}

  __device__ int sample(const Spline& spline, int y) const {
    return (z * spline.y.voxels + y) * spline.x.voxels + x;
  }

  __device__ Four curve(const Spline& spline, const float* lattice) const {
    return spline.curve(lattice, x, spline.span_of(band), z);
  }

  int x, band, z;
  Stretch rows;
};

/// Calls `use(i, load(i))` in order, at every `stride`th index of a stretch.
template <class Load, class Use>
__device__ void march(Stretch stretch, int stride, const Load& load, const Use& use) {
  for (int first = stretch.first; first < stretch.end; first += kInFlight * stride) {
    decltype(load(0)) loaded[kInFlight] = {};
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      if (first + i * stride < stretch.end) loaded[i] = load(first + i * stride);
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      if (first + i * stride < stretch.end) use(first + i * stride, loaded[i]);
    }
  }
}

template <class T>
__global__ void __launch_bounds__(kThreads) take_samples(BiasSamples samples, BiasRound round) {
  const Spline& spline = round.spline;
  float low = kInfinity;
  float high = -kInfinity;
  unsigned voxels = 0;
  for_each_in_grid(spline.voxels(), [&](int i) {
    const int row = i / spline.x.voxels;
    const Index3 place =
        samples.place_of(i % spline.x.voxels, row % spline.y.voxels, row / spline.y.voxels);
    const float value = round.logs[i] = samples.logarithm_at<T>(place);
    if (round.weights != nullptr) round.weights[i] = samples.weight_at(place);
    low = fminf(low, value);
    high = fmaxf(high, value);
    voxels += isnan(value) ? 0 : 1;
  });
  add_count(voxels, round.state->voxels);
  publish(BiasSummary::of(0, 0, 0, low, high), shared_memory<BiasSummary>(), round.state->summary);
  if (samples.mask.data == nullptr) return;

  const Box& box = samples.image.box;
  const auto height = static_cast<int>(box.size.y);
  unsigned left_out = 0;
  for (int row = warp_in_grid(); row < height * box.size.z; row += warps_in_grid()) {
    left_out +=
        samples.count_left_out<T>(box.begin + Index3{lane(), row % height, row / height}, kLanes);
  }
  add_count(left_out, round.state->left_out);
}

__device__ void count(const BiasRound& round, const LogBins& bins, const Shared& shared) {
  // A copy's bin then stays within 32 bits.
  constexpr std::int64_t kMostForThread = 1 << 15;
  auto* copies = reinterpret_cast<unsigned*>(shared.room);
  const int stride = warps_in_grid() * kLanes;
  const int voxels = round.spline.voxels();
  for (std::int64_t first = 0; first < voxels; first += kMostForThread * stride) {
    EachInBlock{}(bins.count * kHistogramCopies, [&](int i) { copies[i] = 0; });
    const Stretch part{
        static_cast<int>(first) + warp_in_grid() * kLanes + lane(),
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

__device__ void sum_along_z(const BiasRound& round, FitSum sum) {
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

__device__ void sum_along_x(const BiasRound& round, FitSum sum) {
  const Spline& spline = round.spline;
  for (int point = warp_in_grid(); point < spline.points(); point += warps_in_grid()) {
    const std::array<int, 3> place = spline.place_of(point);
    const Stretch part = spline.x.voxels_of(place[0]);
    float total = 0;
    for (int x = part.first + lane(); x < part.end; x += kLanes)
      total += spline.share(round.planes, sum, place, x);
    total = sum_of_warp(total);
    if (lane() == 0) round.conclude_point(sum, point, total);
  }
}

__device__ void correct(const BiasRound& round, const Shared& shared) {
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
    for (int i = 0; i < Convergence::kProbes; i += kLanes) total += term(i + lane());
    return __shfl_sync(kEveryLane, sum_of_warp(total), 0);
  }
};

/// Every block finds the same, so all leave together.
__device__ bool has_converged(const BiasRound& round) {
  bool has = false;
  if (threadIdx.x < kLanes) {
    const double variation = round.variation(SumOfProbes{});
    if (blockIdx.x == 0 && threadIdx.x == 0) round.state->convergence = variation;
    has = round.has_converged(variation);
  }
  return __syncthreads_or(has);
}

__global__ void __launch_bounds__(kThreads, 2) iterate(const __grid_constant__ BiasRound round) {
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

__global__ void __launch_bounds__(kThreads)
    conclude_fit(Spline spline, const BiasState* state, detail::Reading* reading) {
  for_each_in_grid(spline.table_size(), [&](int i) { spline.tabulate(i); });
  for_each_in_grid(reading != nullptr ? 1 : 0, [&](int /*only*/) { *reading = state->reading(); });
}

template <class T>
__global__ void __launch_bounds__(kThreads)
    divide(Spline spline, const float* lattice, ConstView input, View output, View field) {
  for_each_in_grid(spline.columns(), [&](int index) {
    const Column column(spline, index);
    const Four curve = column.curve(spline, lattice);
    const auto place = [&](int y) { return input.box.begin + Index3{column.x, y, column.z}; };
    march(
        column.rows, 1, [&](int y) { return *input.at<T>(place(y)); },
        [&](int y, T value) {
          const float factor = detail::plain::exp(detail::blend(spline.y.knots[y].value, curve));
          *output.at<T>(place(y)) = value / factor;
          if (field.data != nullptr) *field.at<float>(place(y)) = factor;
        });
  });
}

/// Enough blocks to give each thread an item, of those that the device runs at once.
template <class... Parameters>
std::int64_t blocks_for(const Launcher<Parameters...>& launch, std::int64_t items) {
  return std::min(launch.resident_blocks(), divide_up<std::int64_t>(items, kThreads));
}

void run_round(const Queue& queue, BiasRound round) {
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

template <class T>
void correct_frame(const Queue& queue, const detail::BiasFit& op, const detail::BiasPlan& plan,
                   const BiasSamples& samples, const View& output, const View& field,
                   detail::Reading* reading) {
  const BiasRound last = plan.last_level();
  const Spline full = plan.at_full_size();
  check(cudaMemsetAsync(last.state, 0, sizeof(BiasState), queue.stream), "clear a table");
  const Launcher take(queue, take_samples<T>, kThreads, kWarps * sizeof(BiasSummary));
  take(blocks_for(take, full.voxels()), samples, last);
  plan.for_each_round(kRoundWork, op.checkpoint,
                      [&](const BiasRound& round) { run_round(queue, round); });
  Launcher(queue, conclude_fit, kThreads)(1, full, last.state, reading);
  const Launcher finish(queue, divide<T>, kThreads);
  finish(blocks_for(finish, full.columns()), full, last.lattice, samples.image, output, field);
}

detail::BiasPlan plan_for(const detail::BiasFit& op, const ConstView& input) {
  return {op.settings, input.box.size, op.confidence.data != nullptr};
}

}  // namespace

std::int64_t scratch_bytes(const Limits& /*limits*/, const detail::BiasFit& op,
                           const ConstView& input, const View& /*output*/) {
  return plan_for(op, input).bytes();
}

// The frames of a batch take turns, each with its own reading and field.
void filter(const Queue& queue, const detail::BiasFit& op, const ConstView& input,
            const View& output) {
  detail::BiasPlan plan = plan_for(op, input);
  const std::shared_ptr<void> memory = queue.allocate(plan.bytes());
  plan.place(memory.get());
  for (int i = 0; i < queue.batch; ++i) {
    visit_real_type(input.type, [&](auto zero) {
      correct_frame<decltype(zero)>(
          queue.for_one_frame(), op, plan, plan.samples(op, input, i), output.frame(i),
          op.field.data != nullptr ? op.field.frame(i) : View{},
          op.reading != nullptr ? op.reading + i * queue.reading_pitch : nullptr);
    });
  }
  if (op.fitted == nullptr) return;
  const BiasRound last = plan.last_level();
  *op.fitted = plan.result(download(queue, last.state, 1)[0],
                           download(queue, last.lattice, last.spline.points()).data());
}

}  // namespace volfilt::gpu
