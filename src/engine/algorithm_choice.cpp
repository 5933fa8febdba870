#include "engine/algorithm_choice.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "cpu/filters.h"
#include "engine/cost_model.h"
#include "gpu/backend.h"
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
  Index3 volume;
  VoxelType type;
  Device::Kind kind;

  Operation operator()(Separable op) const {
    for (int axis = 0; axis < 3; ++axis)
      op.taps[axis] = folded(op.taps[axis], volume[axis], op.boundary);
    return op;
  }

  Operation operator()(const Convolve& op) const {
    using Method = Convolve::Method;
    if (op.method == Method::Auto) {
      if (const auto factors = factorised(op, type)) return (*this)(*factors);
    }
    Operation direct = Convolve{op.kernel, op.boundary, Method::Direct};
    if (op.method == Method::Direct) return direct;

    Operation by_fft = Convolve{op.kernel, op.boundary, Method::Fft};
    const bool wanted = op.method == Method::Fft || seconds_for(by_fft, volume, type, kind) <
                                                        seconds_for(direct, volume, type, kind);
    // Asking loads the library, so it comes last.
    return wanted && (kind == Device::Kind::Cuda ? gpu::has_fft() : cpu::has_fft()) ? by_fft
                                                                                    : direct;
  }

  Operation operator()(MaskedBlur op) const {
    op.blur = std::get<Separable>((*this)(op.blur));
    return op;
  }

  Operation operator()(Deconvolve op) const {
    const Choice padded{volume + op.pad_before + op.pad_after, type, kind};
    if (const auto* dense = std::get_if<Convolve>(&op.blur)) {
      // Chosen under the wrap that the iteration uses, while the operation keeps its rule for
      // padding.
      const Boundary boundary = dense->boundary;
      const Operation chosen = padded(Convolve{dense->kernel, Boundary::Wrap, dense->method});
      if (const auto* separable = std::get_if<Separable>(&chosen)) {
        op.blur = Separable{separable->taps, boundary};
      } else {
        op.blur = Convolve{dense->kernel, boundary, std::get<Convolve>(chosen).method};
      }
    }
    return op;
  }

  template <class Op>
  Operation operator()(const Op& op) const {
    return op;
  }
};

}  // namespace

Operation choose_algorithm(const Operation& operation, Index3 volume, VoxelType type,
                           Device::Kind kind) {
  return std::visit(Choice{volume, type, kind}, operation);
}

}  // namespace volfilt::engine
