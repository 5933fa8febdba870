#include "volfilt/operations/restoring.h"

#include <cmath>
#include <utility>

#include "volfilt/detail/checks.h"
#include "volfilt/detail/task.h"
#include "volfilt/detail/traits.h"

namespace volfilt {

using namespace detail;

namespace {

double bell(double sigmas) {
  return std::exp(-0.5 * sigmas * sigmas);
}

}  // namespace

void Unsharp::validate() const {
  for (int axis = 0; axis < 3; ++axis) {
    if (sigma[axis] != 0) RecursiveGaussian{axis, sigma[axis]}.validate();
  }
  check_finite(amount, "the amount");
  check_not_negative(threshold, "the threshold");
}

Reach Unsharp::reach() const {
  return {{}, false, {sigma[0] != 0, sigma[1] != 0, sigma[2] != 0}};
}

std::string Unsharp::describe() const {
  return text("unsharp mask, sigma ", listed(sigma), " voxels, amount ", amount);
}

Traits Unsharp::traits() const {
  return {Values::Mixes,
          Types::real(),
          sigma == PerAxis{} ? Nan::SpreadsNearby : Nan::SpreadsEverywhere,
          3 * Effort::recursion() + Effort{1.5},
          Cut::not_through_a_recursion(),
          Expects::anything()};
}

void Unsharp::enqueue(const Task& task) const {
  Buffer blur;
  ConstView blurred = task.input;
  for (int axis = 0; axis < 3; ++axis) {
    if (sigma[axis] == 0) continue;
    const Box& region = task.output.box;
    const Box box = blurred.box.with_range(axis, region.begin[axis], region.end()[axis]);
    if (blur.view.box.empty()) blur = task.temporary(box);
    task.executor.filter(RecursiveGaussian{axis, sigma[axis]}, blurred, blur.view.cropped(box));
    blurred = blur.view.cropped(box);
  }
  task.executor.map(Sharpen{amount, threshold}, {task.input, blurred}, task.output);
}

Taps Bilateral::distance_weights(int axis) const {
  Taps weights;
  for (std::int64_t offset = -radius[axis]; offset <= radius[axis]; ++offset) {
    weights.push_back(offset == 0 ? 1 : bell(static_cast<double>(offset) / sigma[axis]));
  }
  return weights;
}

Taps Bilateral::range_weights() const {
  Taps weights;
  for (std::int64_t stair = 0; stair < range_steps; ++stair) {
    weights.push_back(
        bell(kRangeSigmas * static_cast<double>(stair) / static_cast<double>(range_steps)));
  }
  return weights;
}

void Bilateral::validate() const {
  check_window(radius);
  for (const double width : sigma) check_not_negative(width, "sigma");
  check_positive(range_sigma, "the range sigma");
  check_count(range_steps, 1, "the number of range steps");
}

std::string Bilateral::describe() const {
  return text("bilateral, radius ", listed(radius), ", range sigma ", range_sigma);
}

Traits Bilateral::traits() const {
  // A NaN is unlike every value, so it has no weight.
  return {Values::Mixes,   Types::real(),      Nan::Stays, {1, 30 * window_voxels(radius)},
          Cut::anywhere(), Expects::anything()};
}

void Bilateral::enqueue(const Task& task) const {
  task.filter_in_pieces(*this, traits().effort.fmas);
}

void Diffusion::validate() const {
  check_count(iterations, 0, "the number of iterations");
  check_positive(time_step, "the time step");
  check_not_negative(conductance, "the conductance");
  check_not_negative(typical_gradient.value_or(0), "the typical gradient");
  for (const double factor : scale) check_not_negative(factor, "the scale of a difference");
  if (time_step > largest_time_step()) {
    throw InvalidArgument(text("a time step of ", time_step,
                               " is unstable at this spacing; use at most ", largest_time_step()));
  }
}

std::string Diffusion::describe() const {
  return text("diffusion, ", iterations, " steps of ", time_step, ", conductance ", conductance);
}

Traits Diffusion::traits() const {
  return {Values::Mixes,
          Types::real(),
          Nan::SpreadsEverywhere,
          static_cast<double>(iterations) * Effort{2, 200},
          {"each iteration scales the conductance by the volume's mean gradient"},
          Expects::anything()};
}

void Diffusion::enqueue(const Task& task) const {
  const Box& volume = task.input.box;
  Buffer latest;
  ConstView current = task.input;
  for (std::int64_t i = 0; i < iterations; ++i) {
    task.pass(i, iterations);
    const bool finishes = i + 1 == iterations && task.output.box == volume;
    Buffer next = finishes ? Buffer{nullptr, task.output} : task.temporary(volume);
    task.executor.filter(DiffusionStep{*this}, current, next.view);
    if (finishes) return;
    latest = std::move(next);
    current = latest.view;
  }
  task.copy(current.cropped(task.output.box), task.output);
}

}  // namespace volfilt
