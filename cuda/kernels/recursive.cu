// The recursive Gaussian along one axis. A thread owns a line. It first sweeps the line backwards
// and keeps only the state at the end of each chunk. Then it goes forwards, and runs both
// directions over each chunk in registers. So the volume is read twice and written once.

#include "block/memory.cuh"
#include "kernels/launch.cuh"
#include "kernels/primitives.h"
#include "volfilt/detail/recursion.h"

namespace volfilt::gpu {
namespace {

constexpr int kChunk = kLanes;
constexpr int kThreads = 128;

/// Where a volume's lines lie in memory. They are numbered along the faster of the other two axes.
template <class Pointer>
struct Lines {
  Pointer data;
  std::int64_t along;
  std::int64_t fast;
  std::int64_t slow;
  std::int64_t frame;
};

template <class T>
struct Sweep {
  Lines<const T*> input;
  Lines<T*> output;  ///< From the input's first sample, of which only some are stored.
  std::int64_t lines;
  int lines_across;
  int length;
  int first_output;
  int last_output;

  /// A thread past the last line repeats it, and stores nothing.
  template <class Pointer>
  __device__ Pointer start(const Lines<Pointer>& of, std::int64_t line) const {
    line = min(line, lines - 1);
    return of.data + blockIdx.y * of.frame + line % lines_across * of.fast +
           line / lines_across * of.slow;
  }
};

// Both kinds of access repeat the last sample past the end, which is the clamp.

/// Along y or z, neighbouring threads' samples are neighbours in memory.
template <class T>
class DirectAccess {
 public:
  __device__ DirectAccess(const Sweep<T>& sweep, std::int64_t line)
      : sweep_(sweep),
        input_(sweep.start(sweep.input, line)),
        output_(sweep.start(sweep.output, line)),
        last_output_(line < sweep.lines ? sweep.last_output : 0) {}

  __device__ void load(int first, T (&values)[kChunk]) const {
    const T* from = input_ + first * sweep_.input.along;
    const int last = sweep_.length - 1 - first;
#pragma unroll
    for (int i = 0; i < kChunk; ++i) values[i] = from[min(i, last) * sweep_.input.along];
  }

  __device__ void store(int first, const T (&values)[kChunk]) const {
    T* to = output_ + first * sweep_.output.along;
#pragma unroll
    for (int i = 0; i < kChunk; ++i, to += sweep_.output.along) {
      if (first + i >= sweep_.first_output && first + i < last_output_) stream_out(values[i], to);
    }
  }

 private:
  const Sweep<T>& sweep_;
  const T* input_;
  T* output_;
  int last_output_;
};

/// Along x, a warp moves its 32 lines a row at a time, and transposes them in shared memory.
template <class T>
class TransposedAccess {
  struct Warp {
    T tile[kLanes][kChunk + 1];  // The odd pitch staggers the banks.
    const T* input[kLanes];
    T* output[kLanes];
  };

 public:
  static constexpr int kSharedBytes = kThreads / kLanes * sizeof(Warp);

  __device__ TransposedAccess(const Sweep<T>& sweep, std::int64_t line)
      : sweep_(sweep),
        warp_(shared_memory<Warp>()[threadIdx.x / kLanes]),
        lane_(threadIdx.x % kLanes),
        rows_(static_cast<int>(min(sweep.lines - (line - lane_), std::int64_t{kLanes}))) {
    warp_.input[lane_] = sweep.start(sweep.input, line);
    warp_.output[lane_] = sweep.start(sweep.output, line);
    __syncwarp();
  }

  __device__ void load(int first, T (&values)[kChunk]) const {
    const int x = min(first + lane_, sweep_.length - 1);
#pragma unroll
    for (int row = 0; row < kLanes; ++row) values[row] = __ldg(warp_.input[row] + x);
    transpose(values);
  }

  __device__ void store(int first, T (&values)[kChunk]) const {
    transpose(values);
    const int x = first + lane_;
    const int rows = x >= sweep_.first_output && x < sweep_.last_output ? rows_ : 0;
#pragma unroll
    for (int row = 0; row < kLanes; ++row) {
      if (row < rows) stream_out(values[row], warp_.output[row] + x);
    }
  }

 private:
  __device__ void transpose(T (&values)[kChunk]) const {
#pragma unroll
    for (int i = 0; i < kChunk; ++i) warp_.tile[i][lane_] = values[i];
    __syncwarp();
#pragma unroll
    for (int i = 0; i < kChunk; ++i) values[i] = warp_.tile[lane_][i];
    __syncwarp();
  }

  const Sweep<T>& sweep_;
  Warp& warp_;
  int lane_;
  int rows_;
};

template <class T>
struct alignas(16) Checkpoint {
  typename detail::Recursion<T>::State state;
};

template <class T, class Access>
__global__ void __launch_bounds__(kThreads)
    recursive_gaussian(const __grid_constant__ Sweep<T> sweep, const detail::Recursion<T> recursion,
                       Checkpoint<T>* checkpoints) {
  const std::int64_t line = std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
  const std::int64_t threads = std::int64_t{gridDim.x} * kThreads;
  const int chunks = divide_up(sweep.length, kChunk);
  checkpoints += blockIdx.y * threads * chunks;
  const Access access(sweep, line);
  T values[kChunk];

  // Backwards, for the state that each chunk starts from.
  typename detail::Recursion<T>::State state{};
  for (int chunk = chunks - 1; chunk >= 0; --chunk) {
    access.load(chunk * kChunk, values);
    if (chunk == chunks - 1) state = recursion.start(values[kChunk - 1]);
    checkpoints[chunk * threads + line] = {state};
#pragma unroll
    for (int i = kChunk - 1; i >= 0; --i) recursion.take(state, values[i]);
  }

  // Forwards.
  auto forward = recursion.start(values[0]);
  for (int chunk = 0; chunk * kChunk < sweep.last_output; ++chunk) {
    auto backward = checkpoints[chunk * threads + line].state;
    if (chunk > 0) access.load(chunk * kChunk, values);
    T sums[kChunk];
#pragma unroll
    for (int i = kChunk - 1; i >= 0; --i) {
      sums[i] = recursion.output(recursion.backward_gain, backward, recursion.centre * values[i]);
      recursion.take(backward, values[i]);
    }
#pragma unroll
    for (int i = 0; i < kChunk; ++i) {
      sums[i] = recursion.output(recursion.gain, forward, sums[i]);
      recursion.take(forward, values[i]);
    }
    access.store(chunk * kChunk, sums);
  }
}

std::int64_t blocks_for(int axis, const Box& output) {
  return divide_up<std::int64_t>(output.voxels() / output.size[axis], kThreads);
}

template <class T>
void launch(const Queue& queue, const RecursiveGaussian& op, const ConstView& input,
            const View& output) {
  const int axis = op.axis;
  const int fast = axis == 0 ? 1 : 0;
  const int slow = axis == 2 ? 1 : 2;
  Index3 corner = output.box.begin;
  corner[axis] = input.box.begin[axis];
  const Index3 from{1, input.row_pitch, input.slice_pitch};
  const Index3 to{1, output.row_pitch, output.slice_pitch};
  const Sweep<T> sweep{{input.at<T>(corner), from[axis], from[fast], from[slow], input.frame_pitch},
                       {output.at<T>(corner), to[axis], to[fast], to[slow], output.frame_pitch},
                       output.box.size[fast] * output.box.size[slow],
                       static_cast<int>(output.box.size[fast]),
                       static_cast<int>(input.box.size[axis]),
                       static_cast<int>(output.box.begin[axis] - corner[axis]),
                       static_cast<int>(output.box.end()[axis] - corner[axis])};

  const auto checkpoints =
      queue.allocate(queue.frames() * scratch_bytes(queue.limits, op, input, output));
  const auto launcher = axis == 0
                            ? Launcher(queue, recursive_gaussian<T, TransposedAccess<T>>, kThreads,
                                       TransposedAccess<T>::kSharedBytes)
                            : Launcher(queue, recursive_gaussian<T, DirectAccess<T>>, kThreads);
  launcher(blocks_for(axis, output.box), sweep, detail::gaussian_recursion<T>(op),
           static_cast<Checkpoint<T>*>(checkpoints.get()));
}

}  // namespace

void filter(const Queue& queue, const RecursiveGaussian& op, const ConstView& input,
            const View& output) {
  visit_real_type(input.type, [&](auto zero) { launch<decltype(zero)>(queue, op, input, output); });
}

std::int64_t scratch_bytes(const Limits& /*limits*/, const RecursiveGaussian& op,
                           const ConstView& input, const View& output) {
  const std::int64_t checkpoint =
      visit_real_type(input.type, [](auto zero) { return sizeof(Checkpoint<decltype(zero)>); });
  return blocks_for(op.axis, output.box) * kThreads * checkpoint *
         divide_up<std::int64_t>(input.box.size[op.axis], kChunk);
}

}  // namespace volfilt::gpu
