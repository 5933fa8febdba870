#include "volfilt/resample_kernel.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "volfilt/detail/text.h"
#include "volfilt/error.h"

namespace volfilt {
namespace {

using detail::text;

bool differs(std::int64_t size, double from, double to) {
  return size > 1 && !(std::abs(from - to) <= 1e-3 * to);
}

/// The odd count of new voxels that covers `size` old ones, each `ratio` new voxels wide.
double covering_size(std::int64_t size, double ratio) {
  constexpr double kSliver = 1e-4;  // Spacings are stored as floats, which must not add a layer.
  const std::int64_t centre = size / 2;
  return 2 * std::ceil((static_cast<double>(centre) + 0.5) * ratio - 0.5 - kSliver) + 1;
}

Kernel resample_axis(const Kernel& kernel, int axis, double ratio) {
  const std::int64_t old_count = kernel.size[axis];
  const std::int64_t count = std::llround(covering_size(old_count, ratio));
  Kernel result{kernel.size, {}};
  result.size[axis] = count;
  result.weights.resize(result.size.product());

  const std::int64_t inner = Index3{1, kernel.size.x, kernel.size.x * kernel.size.y}[axis];
  const std::int64_t outer = kernel.size.product() / old_count / inner;
  // Where an old voxel begins, on a scale where new voxel i runs from i to i + 1.
  const auto edge = [&](std::int64_t index) {
    const std::int64_t offset = index - old_count / 2;
    const auto length = static_cast<double>(count);
    return (static_cast<double>(offset) - 0.5) * ratio + length / 2;
  };
  for (std::int64_t from = 0; from < old_count; ++from) {
    const double begin = std::max(edge(from), 0.0);
    const double end = std::min(edge(from + 1), static_cast<double>(count));
    // A voxel within the sliver that was cut off goes whole to the outermost one.
    const auto first = std::min(static_cast<std::int64_t>(begin), count - 1);
    const auto last = std::max(static_cast<std::int64_t>(std::ceil(end)) - 1, first);
    for (std::int64_t to = first; to <= last; ++to) {
      const auto place = static_cast<double>(to);
      const double overlap = std::min(end, place + 1) - std::max(begin, place);
      const double share = first == last ? 1 : overlap / (end - begin);
      for (std::int64_t line = 0; line < outer; ++line) {
        const double* source = &kernel.weights[(line * old_count + from) * inner];
        double* target = &result.weights[(line * count + to) * inner];
        for (std::int64_t i = 0; i < inner; ++i) target[i] += share * source[i];
      }
    }
  }
  return result;
}

double magnitude(const Kernel& kernel) {
  double sum = 0;
  for (const double weight : kernel.weights) sum += std::abs(weight);
  return sum;
}

}  // namespace

bool needs_resampling(const Kernel& kernel, const Spacing& from, const Spacing& to) {
  for (int axis = 0; axis < 3; ++axis) {
    if (differs(kernel.size[axis], from[axis], to[axis])) return true;
  }
  return false;
}

ResampledKernel resample_kernel(const Kernel& kernel, const Spacing& from, const Spacing& to) {
  Convolve{kernel}.validate();
  std::vector<int> axes;
  std::array<double, 3> ratio = {};
  std::array<double, 3> size = {};
  for (int axis = 0; axis < 3; ++axis) {
    size[axis] = static_cast<double>(kernel.size[axis]);
    if (!differs(kernel.size[axis], from[axis], to[axis])) continue;
    ratio[axis] = from[axis] / to[axis];
    if (!(from[axis] > 0 && ratio[axis] > 0)) {
      throw InvalidArgument(
          text("cannot resample from a spacing of ", from[axis], " to ", to[axis]));
    }
    size[axis] = covering_size(kernel.size[axis], ratio[axis]);
    // Axes that shrink go first, so that nothing in between is much larger than both ends.
    axes.insert(ratio[axis] < 1 ? axes.begin() : axes.end(), axis);
  }
  if (!axes.empty() && size[0] * size[1] * size[2] > kMaxResampledWeights) {
    throw InvalidArgument(text("resampled, the kernel would have ", size[0], "x", size[1], "x",
                               size[2], " weights, and the limit is ", kMaxResampledWeights,
                               "; check the unit of its spacing"));
  }

  ResampledKernel result{kernel, {}};
  for (const int axis : axes) result.kernel = resample_axis(result.kernel, axis, ratio[axis]);

  const double before = magnitude(kernel);
  const double after = magnitude(result.kernel);
  if (after < std::numeric_limits<float>::epsilon() * before) {
    throw InvalidArgument("resampled, the kernel's weights cancel to 0: the voxels are too coarse");
  }
  if (after < 0.9 * before) {
    result.warnings.push_back(
        text("resampling cancels ", std::lround(100 * (1 - after / before)),
             "% of the kernel's weights, which changes its response to edges"));
  }
  return result;
}

}  // namespace volfilt
