// Operations that iterate on the whole volume.

#include <algorithm>
#include <utility>

#include "engine/apply.h"

namespace volfilt::engine {
namespace {

using detail::Buffer;

// The adjoint of a convolution has its weights mirrored about their centre. Along an even axis that
// centre is not the middle, so the axis gains a zero.

Separable adjoint(Separable op) {
  for (Taps& taps : op.taps) {
    if (taps.size() % 2 == 0) taps.push_back(0);
    std::reverse(taps.begin(), taps.end());
  }
  return op;
}

Convolve adjoint(const Convolve& op) {
  const Index3 size = op.kernel.size;
  const Index3 odd{size.x | 1, size.y | 1, size.z | 1};
  Convolve mirrored{{odd, std::vector<double>(odd.product())}, op.boundary, op.method};
  for (std::int64_t row = 0; row < size.y * size.z; ++row) {
    const std::int64_t place = (row % size.y + row / size.y * odd.y) * odd.x;
    std::copy_n(op.kernel.weights.begin() + row * size.x, size.x,
                mirrored.kernel.weights.rbegin() + place);
  }
  return mirrored;
}

template <class Blur>
void deconvolve(const Deconvolve& op, Blur blur, const Task& task) {
  detail::Executor& executor = task.executor;
  const Box padded{task.input.box.begin - op.pad_before,
                   task.input.box.size + op.pad_before + op.pad_after};
  const Buffer observed = task.temporary(padded);
  executor.filter(detail::Pad{std::exchange(blur.boundary, Boundary::Wrap)}, task.input,
                  observed.view);

  const detail::Primitive forward = blur;
  const detail::Primitive backward = adjoint(blur);
  const Buffer estimate = task.temporary(padded);
  const Buffer ratio = task.temporary(padded);
  const Buffer correction = task.temporary(padded);
  task.copy(observed.view, estimate.view);
  for (std::int64_t i = 0; i < op.iterations; ++i) {
    task.pass(i, op.iterations);
    executor.filter(forward, estimate.view, ratio.view);
    executor.map(detail::RatioToBlur{}, {observed.view, ratio.view}, ratio.view);
    executor.filter(backward, ratio.view, correction.view);
    executor.map(detail::Product{}, {estimate.view, correction.view}, estimate.view);
  }
  task.copy(estimate.view.cropped(task.output.box), task.output);
}

}  // namespace

void enqueue(const Diffusion& op, const Task& task) {
  const Box& volume = task.input.box;
  Buffer latest;
  ConstView current = task.input;
  for (std::int64_t i = 0; i < op.iterations; ++i) {
    task.pass(i, op.iterations);
    const bool finishes = i + 1 == op.iterations && task.output.box == volume;
    Buffer next = finishes ? Buffer{nullptr, task.output} : task.temporary(volume);
    task.executor.filter(detail::DiffusionStep{op}, current, next.view);
    if (finishes) return;
    latest = std::move(next);
    current = latest.view;
  }
  task.copy(current.cropped(task.output.box), task.output);
}

void enqueue(const Deconvolve& op, const Task& task) {
  std::visit([&](const auto& blur) { deconvolve(op, blur, task); }, op.blur);
}

}  // namespace volfilt::engine
