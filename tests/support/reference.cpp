#include "support/reference.h"

#include <algorithm>
#include <cmath>

#include "support/family_reference.h"

namespace volfilt::test {
namespace {

using family::filtered;
using family::gain;
using family::magnitude;
using family::recursive_response;

/// Folds `index` into [0, size) one face at a time. Negative where the value is zero.
std::int64_t fold(std::int64_t index, std::int64_t size, Boundary boundary) {
  while (index < 0 || index >= size) {
    const bool below = index < 0;
    if (boundary == Boundary::Zero) return -1;
    if (boundary == Boundary::Clamp || size == 1) return below ? 0 : size - 1;
    if (boundary == Boundary::Wrap) index += below ? size : -size;
    if (boundary == Boundary::Reflect) index = below ? -1 - index : 2 * size - 1 - index;
    if (boundary == Boundary::Mirror) index = below ? -index : 2 * size - 2 - index;
  }
  return index;
}

Volume<double> filtered(const Convolve& op, const Volume<double>& input) {
  const Index3 size = input.box.size;
  const Index3 taps = op.kernel.size;
  // sources[axis][i + taps - 1 - j] is the voxel that tap j reads for output i.
  std::array<std::vector<std::int64_t>, 3> sources;
  for (int axis = 0; axis < 3; ++axis) {
    for (std::int64_t i = 1 - taps[axis]; i < size[axis]; ++i) {
      sources[axis].push_back(fold(i + taps[axis] / 2, size[axis], op.boundary));
    }
  }

  Volume<double> output(input.box);
  for_each_position({{}, size}, [&](Index3 position) {
    double sum = 0;
    const double* weight = op.kernel.weights.data();
    for_each_position({{}, taps}, [&](Index3 tap) {
      const Index3 entry = position + taps - Index3{1, 1, 1} - tap;
      const Index3 from{sources[0][entry.x], sources[1][entry.y], sources[2][entry.z]};
      if (from.x >= 0 && from.y >= 0 && from.z >= 0) {
        sum += *weight * input.voxels[from.x + size.x * (from.y + size.y * from.z)];
      }
      ++weight;
    });
    output[input.box.begin + position] = sum;
  });
  return output;
}

Volume<double> filtered(const Separable& op, Volume<double> volume) {
  for (int axis = 0; axis < 3; ++axis) {
    Kernel line{{1, 1, 1}, op.taps[axis]};
    line.size[axis] = static_cast<std::int64_t>(line.weights.size());
    volume = filtered(Convolve{line, op.boundary}, volume);
  }
  return volume;
}

Volume<double> filtered(const RecursiveGaussian& op, const Volume<double>& volume) {
  Separable line;
  line.taps[op.axis] = recursive_response(op);
  return filtered(line, volume);
}

Volume<double> filtered(const MaskedBlur& op, Volume<double> volume) {
  const Volume<double> mask = op.mask ? as_float64(op.mask->view) : Volume<double>(volume.box, 1);
  const auto is_inside = [&](Index3 at) { return std::abs(mask[at]) > 0; };
  Volume<double> weights(volume.box, 1);
  for_each_position(volume.box, [&](Index3 at) {
    if (!is_inside(at) || (op.ignore_nan && std::isnan(volume[at]))) weights[at] = volume[at] = 0;
  });
  Volume<double> result = filtered(op.blur, volume);
  const Volume<double> total = filtered(op.blur, weights);
  for_each_position(volume.box, [&](Index3 at) {
    result[at] = weights[at] > 0 ? result[at] / total[at] : is_inside(at) ? NAN : 0;
  });
  return result;
}

Volume<double> filtered(const Convert& op, Volume<double> volume) {
  visit_type(op.type, [&](auto zero) {
    using T = decltype(zero);
    const auto lowest = static_cast<double>(std::numeric_limits<T>::lowest());
    const auto highest = static_cast<double>(std::numeric_limits<T>::max());
    for (double& voxel : volume.voxels) {
      voxel = is_integer(op.type) ? std::clamp(std::nearbyint(voxel), lowest, highest)
                                  : static_cast<double>(static_cast<T>(voxel));
    }
  });
  return volume;
}

double gain(const Separable& op) {
  return magnitude(op.taps[0]) * magnitude(op.taps[1]) * magnitude(op.taps[2]);
}
double gain(const Convolve& op) {
  return magnitude(op.kernel.weights);
}
double gain(const RecursiveGaussian& op) {
  return magnitude(recursive_response(op));
}
double gain(const MaskedBlur& /*op*/) {
  return 1;
}
double gain(const Convert& /*op*/) {
  return 1;
}

}  // namespace

Volume<double> as_float64(const ConstView& view) {
  Volume<double> volume(view.box);
  visit_type(view.type, [&](auto zero) {
    double* next = volume.voxels.data();
    for_each_position(view.box, [&](Index3 position) {
      *next++ = static_cast<double>(*view.at<decltype(zero)>(position));
    });
  });
  return volume;
}

Volume<double> reference(const Pipeline& pipeline, const ConstView& input) {
  Volume<double> volume = as_float64(input);
  for (const Operation& operation : pipeline) {
    volume = std::visit([&](const auto& op) { return filtered(op, volume); }, operation);
  }
  return volume;
}

double tolerance(const Pipeline& pipeline, const ConstView& input, VoxelType output) {
  double scale = 0;
  for (const double voxel : as_float64(input).voxels) {
    if (std::isfinite(voxel)) scale = std::max(scale, std::abs(voxel));
  }
  for (const Operation& operation : pipeline) {
    scale *= std::visit([](const auto& op) { return gain(op); }, operation);
  }
  const bool single =
      output == VoxelType::Float32 || arithmetic_type(input.type, output) == VoxelType::Float32;
  return scale * (single ? 2e-6 : 1e-12) + (is_integer(output) ? 0.5 : 0);
}

::testing::AssertionResult is_near(const ConstView& actual, const ConstView& expected,
                                   double bound) {
  if (!expected.box.contains(actual.box)) {
    return ::testing::AssertionFailure() << "the expected volume does not cover the actual one";
  }
  const Volume<double> got = as_float64(actual);
  const Volume<double> wanted = as_float64(expected.cropped(actual.box));
  std::int64_t wrong = 0;
  Index3 first;
  for_each_position(actual.box, [&](Index3 position) {
    const double a = got[position];
    const double b = wanted[position];
    if (a == b || std::abs(a - b) <= bound || (std::isnan(a) && std::isnan(b))) return;
    if (wrong++ == 0) first = position;
  });
  if (wrong == 0) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << wrong << " of " << to_string(actual.box.size) << " voxels are off by more than "
         << bound << "; the first, at " << first.x << "," << first.y << "," << first.z << ", is "
         << got[first] << " and should be " << wanted[first];
}

::testing::AssertionResult matches_reference(const Pipeline& pipeline, const ConstView& input,
                                             const ConstView& output) {
  ::testing::AssertionResult result =
      is_near(output, reference(pipeline, input).view(), tolerance(pipeline, input, output.type));
  if (!result) {
    for (const Operation& operation : pipeline) result << " [" << describe(operation) << "]";
  }
  return result;
}

}  // namespace volfilt::test
