#include "volfilt/operations/linear.h"

#include <algorithm>
#include <cmath>

#include "volfilt/detail/check_views.h"
#include "volfilt/detail/checks.h"
#include "volfilt/detail/correlation.h"
#include "volfilt/detail/task.h"
#include "volfilt/detail/traits.h"

namespace volfilt {

using namespace detail;

namespace {

/// As wide as the widest Gaussian taps.
constexpr double kMaxRecursiveSigma = kMaxRadius / 4.0;

void check_kernel_size(Index3 size) {
  for (int axis = 0; axis < 3; ++axis) {
    if (size[axis] < 1) {
      throw InvalidArgument(text("the kernel is empty along ", axis_name(axis)));
    }
    if (size[axis] / 2 > kMaxRadius) {
      throw InvalidArgument(text("the kernel's radius along ", axis_name(axis), " is ",
                                 size[axis] / 2, " voxels, and the limit is ", kMaxRadius));
    }
  }
}

void check_weights(const std::vector<double>& weights) {
  if (!std::all_of(weights.begin(), weights.end(), [](double w) { return std::isfinite(w); })) {
    throw InvalidArgument("the kernel holds NaN or infinity");
  }
}

Reach kernel_reach(Index3 size, Boundary boundary) {
  return {{size.x / 2, size.y / 2, size.z / 2}, boundary == Boundary::Wrap};
}

void normalise_in_passes(const FusedBlur& blur, const Task& task) {
  Executor& executor = task.executor;
  const Buffer present = task.temporary(task.input.box);
  const Buffer weights = task.temporary(task.output.box);
  const Buffer converted = blur.presence.has_mask ? task.temporary(task.input.box) : Buffer{};
  if (blur.presence.has_mask) task.copy(blur.mask, converted.view);
  const ConstView inside = blur.presence.has_mask ? converted.view : task.input;

  executor.map(KeepPresent{blur.presence, true}, {task.input, inside}, present.view);
  executor.filter(blur.separable, present.view, weights.view);
  executor.map(KeepPresent{blur.presence, false}, {task.input, inside}, present.view);
  executor.filter(blur.separable, present.view, task.output);
  executor.map(DivideByWeight{blur.presence}, {task.input, inside, task.output, weights.view},
               task.output);
}

}  // namespace

void Separable::validate() const {
  check_kernel_size(tap_counts(taps));
  for (const Taps& axis_taps : taps) check_weights(axis_taps);
}

Reach Separable::reach() const {
  return kernel_reach(tap_counts(taps), boundary);
}

std::string Separable::describe() const {
  return text("separable, radius ", listed(reach().halo), ", ", to_string(boundary));
}

Traits Separable::traits() const {
  const Index3 counts = tap_counts(taps);
  return {Values::Mixes,      Types::narrower(),
          Nan::SpreadsNearby, {1, static_cast<double>(counts.x + counts.y + counts.z)},
          Cut::anywhere(),    Expects::anything()};
}

void Separable::enqueue(const Task& task) const {
  if (std::min(size_of(task.input.type), size_of(task.output.type)) > 2) return task.filter(*this);
  const FusedBlur fused{*this, task.saturation};
  if (task.executor.can_fuse(fused, task.input)) return task.filter(fused);
  task.in_arithmetic_type([&](const Task& real) { real.filter(*this); });
}

void Convolve::validate() const {
  check_kernel_size(kernel.size);
  if (kernel.size.product() != static_cast<std::int64_t>(kernel.weights.size())) {
    throw InvalidArgument(text("a ", to_string(kernel.size), " kernel needs ",
                               kernel.size.product(), " weights, not ", kernel.weights.size()));
  }
  check_weights(kernel.weights);
}

Reach Convolve::reach() const {
  return kernel_reach(kernel.size, boundary);
}

std::string Convolve::describe() const {
  const char* how = method == Method::Auto ? "" : method == Method::Fft ? " by FFT" : " directly";
  return text("convolve", how, ", kernel ", to_string(kernel.size), ", ", to_string(boundary));
}

Traits Convolve::traits() const {
  const Index3 size = kernel.size;
  Effort effort{1};
  (size.x == size.y && size.x <= 9 ? effort.square_fmas : effort.fmas) =
      static_cast<double>(size.product());
  if (method == Method::Fft) effort = {0, 0, 0, 1, size};
  return {Values::Mixes, Types::real(),   Nan::SpreadsNearby,
          effort,        Cut::anywhere(), Expects::anything()};
}

void Convolve::enqueue(const Task& task) const {
  if (method == Method::Fft) return task.filter(*this);
  task.filter_in_pieces(*this, static_cast<double>(kernel.size.product()));
}

void RecursiveGaussian::validate() const {
  if (axis < 0 || axis > 2) throw InvalidArgument(text("there is no axis ", axis));
  if (order < 0 || order > 2)
    throw InvalidArgument(text("the order must be 0, 1 or 2, not ", order));
  check_finite(gain, "the gain");
  if (!(sigma > 0 && sigma <= kMaxRecursiveSigma)) {
    throw InvalidArgument(text("a recursive Gaussian needs a sigma above 0 and up to ",
                               kMaxRecursiveSigma, " voxels, not ", sigma));
  }
}

Reach RecursiveGaussian::reach() const {
  Reach reach;
  reach.whole.at(axis) = true;
  return reach;
}

std::string RecursiveGaussian::describe() const {
  return text("recursive Gaussian along ", axis_name(axis), ", sigma ", sigma, " voxels",
              order == 0 ? "" : text(", order ", order));
}

Traits RecursiveGaussian::traits() const {
  return {Values::Mixes,
          Types::real(),
          Nan::SpreadsEverywhere,
          Effort::recursion(),
          Cut::not_through_a_recursion(),
          Expects::anything()};
}

void RecursiveGaussian::enqueue(const Task& task) const {
  task.filter(*this);
}

void MaskedBlur::validate() const {
  blur.validate();
  for (const Taps& taps : blur.taps) {
    if (*std::min_element(taps.begin(), taps.end()) < 0 || taps[taps.size() / 2] == 0) {
      throw InvalidArgument("a masked blur needs a positive centre tap, and no negative one");
    }
  }
  if (mask) check_view(mask->view, "mask");
}

std::string MaskedBlur::describe() const {
  return text(blur.describe(), mask ? ", in a mask" : "", ignore_nan ? ", ignoring NaN" : "");
}

Traits MaskedBlur::traits() const {
  return Traits(Values::Mixes, Types::narrower(), ignore_nan ? Nan::Ignored : Nan::SpreadsNearby,
                2 * blur.traits().effort + Effort{6}, Cut::anywhere(), Expects::anything())
      .reading(mask ? &*mask : nullptr);
}

void MaskedBlur::enqueue(const Task& task) const {
  if (mask && !to_mask && !mask->view.box.contains(task.volume)) {
    throw InvalidArgument(
        text("the mask, of ", to_string(mask->view.box.size), " voxels, does not cover the input"));
  }
  const ConstBuffer inside =
      mask ? task.fetch_mask({*mask, to_mask.value_or(Lattice{})}, task.input.box) : ConstBuffer{};
  const FusedBlur fused{blur, task.saturation, {mask.has_value(), ignore_nan}, inside.view};
  if (task.executor.can_fuse(fused, task.input)) return task.filter(fused);
  task.in_arithmetic_type([&](const Task& real) { normalise_in_passes(fused, real); });
}

}  // namespace volfilt
