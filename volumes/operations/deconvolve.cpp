#include <algorithm>
#include <numeric>
#include <utility>

#include "volfilt/detail/checks.h"
#include "volfilt/detail/task.h"
#include "volfilt/detail/traits.h"
#include "volfilt/operations/restoring.h"

namespace volfilt {

using namespace detail;

namespace {

/// A hundred times the level below which the iteration takes a blurred value for 0.
constexpr double kLeastBlurredPeak = 1e-3;

double gain_of(const Convolve& blur) {
  return std::accumulate(blur.kernel.weights.begin(), blur.kernel.weights.end(), 0.0);
}

double gain_of(const Separable& blur) {
  double gain = 1;
  for (const Taps& taps : blur.taps) gain *= std::accumulate(taps.begin(), taps.end(), 0.0);
  return gain;
}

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
  Executor& executor = task.executor;
  const Box padded{task.input.box.begin - op.pad_before,
                   task.input.box.size + op.pad_before + op.pad_after};
  const Buffer observed = task.temporary(padded);
  executor.filter(Rearrange{task.input.box, std::exchange(blur.boundary, Boundary::Wrap)},
                  task.input, observed.view);

  const Primitive forward = blur;
  const Primitive backward = adjoint(blur);
  const Buffer estimate = task.temporary(padded);
  const Buffer ratio = task.temporary(padded);
  const Buffer correction = task.temporary(padded);
  task.copy(observed.view, estimate.view);
  for (std::int64_t i = 0; i < op.iterations; ++i) {
    task.pass(i, op.iterations);
    executor.filter(forward, estimate.view, ratio.view);
    executor.map(RatioToBlur{}, {observed.view, ratio.view}, ratio.view);
    executor.filter(backward, ratio.view, correction.view);
    executor.map(Product{}, {estimate.view, correction.view}, estimate.view);
  }
  task.copy(estimate.view.cropped(task.output.box), task.output);
}

}  // namespace

void Deconvolve::validate() const {
  std::visit([](const auto& op) { op.validate(); }, blur);
  check_count(iterations, 0, "the number of iterations");
  for (int axis = 0; axis < 3; ++axis) {
    check_count(pad_before[axis], 0, "the padding");
    check_count(pad_after[axis], 0, "the padding");
  }
}

std::string Deconvolve::describe() const {
  return text("deconvolve, ", iterations,
              " iterations of: ", std::visit([](const auto& op) { return op.describe(); }, blur));
}

Traits Deconvolve::traits() const {
  const Effort once = std::visit([](const auto& op) { return op.traits().effort; }, blur);
  const double gain = std::visit([](const auto& op) { return gain_of(op); }, blur);
  return {Values::Mixes,
          Types::real(),
          Nan::SpreadsEverywhere,
          static_cast<double>(iterations) * (2 * once + Effort{3}),
          {"its iteration is circular on the padded volume"},
          Expects::counts(kLeastBlurredPeak / gain)};
}

void Deconvolve::enqueue(const Task& task) const {
  std::visit([&](const auto& op) { deconvolve(*this, op, task); }, blur);
}

}  // namespace volfilt
