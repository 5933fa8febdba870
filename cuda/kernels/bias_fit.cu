// N4 on one volume: it takes the samples, runs the rounds of the fit, and divides by the field.

#include "kernels/bias_rounds.cuh"
#include "kernels/primitives.h"
#include "runtime/arrays.h"

namespace volfilt::gpu {
namespace {

using namespace bias;
using detail::BiasSamples;

constexpr std::int64_t kRoundWork = 1 << 30;  // Some hundredths of a second.

__device__ void add_count(unsigned own, Counter& total) {
  own = warp_sum(own);
  if (own_lane() == 0 && own > 0) atomicAdd(&total, Counter{own});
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
    left_out += samples.count_left_out<T>(
        box.begin + Index3{own_lane(), row % height, row / height}, kLanes);
  }
  add_count(left_out, round.state->left_out);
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

template <class T>
void correct_frame(const Queue& queue, const detail::BiasFit& op, const detail::BiasPlan& plan,
                   const BiasSamples& samples, const View& output, const View& field,
                   detail::Reading* reading) {
  const BiasRound last = plan.last_level();
  const Spline full = plan.at_full_size();
  queue.clear(last.state, sizeof(BiasState));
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
