#include "engine/algorithm_choice.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "cpu/filters.h"
#include "engine/cost_model.h"
#include "gpu/backend.h"
#include "volfilt/detail/filter_bank.h"
#include "volfilt/detail/resample.h"
#include "volfilt/detail/text.h"
#include "volfilt/error.h"
#include "volfilt/view.h"

namespace volfilt::engine {
namespace {

/// Taps that reach past the whole axis read what nearer ones do, so they are added to those.
Taps folded(const Taps& taps, std::int64_t length, Boundary boundary) {
  const auto centre = static_cast<std::int64_t>(taps.size() / 2);
  if (centre < length) return taps;

  const std::int64_t period = boundary == Boundary::Wrap      ? length
                              : boundary == Boundary::Reflect ? 2 * length
                                                              : 2 * length - 2;
  const bool repeats = length > 1 && boundary != Boundary::Clamp && boundary != Boundary::Zero;
  const std::int64_t radius = repeats ? period / 2 : length - 1;
  Taps near(repeats ? period : 2 * radius + 1);
  for (std::int64_t j = 0; j < static_cast<std::int64_t>(taps.size()); ++j) {
    const std::int64_t place =
        source_index(j - centre + radius, static_cast<std::int64_t>(near.size()),
                     repeats                      ? Boundary::Wrap
                     : boundary == Boundary::Zero ? Boundary::Zero
                                                  : Boundary::Clamp);
    if (place >= 0) near[place] += taps[j];
  }
  return near;
}

/// The kernel as taps along each axis, if their product differs from it by less than the rounding
/// of weights that were stored as `type`.
std::optional<Separable> factorised(const Convolve& op, VoxelType type) {
  const std::vector<double>& weights = op.kernel.weights;
  const Index3 size = op.kernel.size;
  const auto largest = std::max_element(
      weights.begin(), weights.end(), [](double a, double b) { return std::abs(a) < std::abs(b); });
  if (*largest == 0) return std::nullopt;

  // A kernel of rank one is the product of the three lines through any weight that is not zero.
  const std::int64_t offset = largest - weights.begin();
  const Index3 pivot{offset % size.x, offset / size.x % size.y, offset / size.x / size.y};
  const ConstView kernel = view_of(weights.data(), size);
  Separable factors{{Taps{}, Taps{}, Taps{}}, op.boundary};
  for (int axis = 0; axis < 3; ++axis) {
    Index3 at = pivot;
    for (at[axis] = 0; at[axis] < size[axis]; ++at[axis]) {
      factors.taps[axis].push_back(*kernel.at<double>(at) / (axis == 0 ? 1 : *largest));
    }
  }

  double error = 0;
  double magnitude = 0;
  auto weight = weights.begin();
  for (const double z : factors.taps[2]) {
    for (const double y : factors.taps[1]) {
      for (const double x : factors.taps[0]) {
        error += std::abs(*weight - x * y * z);
        magnitude += std::abs(*weight++);
      }
    }
  }
  const double tolerance = type == VoxelType::Float32 ? 3e-7 : 1e-14;
  if (error > tolerance * magnitude) return std::nullopt;
  return factors;
}

struct Choice {
  using Blur = decltype(Deconvolve::blur);

  Index3 volume;
  VoxelType type;
  Device::Kind kind;

  bool has_fft() const { return kind == Device::Kind::Cuda ? gpu::has_fft() : cpu::has_fft(); }

  void check_fits(const std::vector<double>& weights) const {
    for (const double weight : weights) {
      if (type != VoxelType::Float32 || std::abs(weight) <= std::numeric_limits<float>::max())
        continue;
      throw InvalidArgument(
          detail::text("a weight of ", weight, " does not fit float32; make the output float64"));
    }
  }

  Separable operator()(Separable op) const {
    for (int axis = 0; axis < 3; ++axis) {
      check_fits(op.taps[axis]);
      op.taps[axis] = folded(op.taps[axis], volume[axis], op.boundary);
    }
    return op;
  }

  Blur operator()(Convolve op) const {
    using Method = Convolve::Method;
    check_fits(op.kernel.weights);
    const Method asked = op.method;
    if (asked == Method::Direct) return op;
    if (asked == Method::Auto) {
      if (const auto factors = factorised(op, type)) return (*this)(*factors);
    }
    const auto seconds = [&](Method method) {
      op.method = method;
      return seconds_for(op.traits().effort, volume, type, kind);
    };
    const bool wanted =
        asked == Method::Fft || (op.kernel.size.product() > Convolve::kAlwaysDirectWeights &&
                                 seconds(Method::Fft) < seconds(Method::Direct));
    // Asking loads the library, so it comes last.
    const bool by_fft = wanted && has_fft();
    op.method = by_fft ? Method::Fft : Method::Direct;
    return op;
  }

  MaskedBlur operator()(MaskedBlur op) const {
    op.blur = (*this)(op.blur);
    return op;
  }

  Deconvolve operator()(Deconvolve op) const {
    if (const auto* dense = std::get_if<Convolve>(&op.blur)) {
      // Chosen under the wrap that the iteration uses, while the operation keeps its rule for
      // padding.
      const Boundary boundary = dense->boundary;
      const Choice padded{volume + op.pad_before + op.pad_after, type, kind};
      op.blur = padded(Convolve{dense->kernel, Boundary::Wrap, dense->method});
      std::visit([&](auto& blur) { blur.boundary = boundary; }, op.blur);
    }
    return op;
  }
};

}  // namespace

detail::AnyOperation choose_algorithm(const detail::AnyOperation& operation, Index3 volume,
                                      VoxelType type, Device::Kind kind) {
  const Choice choose{volume, type, kind};
  if (const auto* op = operation.as<Separable>()) return choose(*op);
  if (const auto* op = operation.as<detail::SplinePrefilter>()) return choose(op->taps_for(type));
  if (const auto* op = operation.as<MaskedBlur>()) return choose(*op);
  if (const auto* op = operation.as<Deconvolve>()) return choose(*op);
  if (const auto* op = operation.as<detail::FilterBank>()) {
    detail::FilterBank bank = *op;
    for (detail::Operations& cascade : bank.filters) {
      for (detail::AnyOperation& each : cascade) each = choose_algorithm(each, volume, type, kind);
    }
    return bank;
  }
  if (operation.as<detail::Spectral>() != nullptr && !choose.has_fft()) {
    throw InvalidArgument(detail::text(
        "a filter in frequency needs ",
        kind == Device::Kind::Cuda ? "cuFFT, which did not load" : "FFTW, which this build lacks"));
  }
  if (const auto* op = operation.as<Convolve>()) {
    return std::visit([](auto blur) { return detail::AnyOperation(std::move(blur)); }, choose(*op));
  }
  return operation;
}

}  // namespace volfilt::engine
