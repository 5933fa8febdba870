#include "cli/deconvolution_scan.h"

#include <algorithm>
#include <numeric>

namespace volfilt::cli {
namespace {

/// A hundred times the level below which the iteration takes a blurred value for 0.
constexpr double kLeastPeak = 1e-3;

std::pair<double, double> range_with_zero(const ConstView& frame) {
  return visit_type(frame.type, [&](auto low) {
    auto high = low;
    const auto* voxels = static_cast<const decltype(low)*>(frame.data);
    for (std::int64_t i = 0, count = frame.box.voxels(); i < count; ++i) {
      low = std::min(low, voxels[i]);
      high = std::max(high, voxels[i]);
    }
    return std::pair(static_cast<double>(low), static_cast<double>(high));
  });
}

}  // namespace

std::string deconvolution_warning(const Pipeline& pipeline, const ConstView& frame) {
  for (const Operation& operation : pipeline) {
    const auto* deconvolve = std::get_if<Deconvolve>(&operation);
    const auto* blur = deconvolve != nullptr ? std::get_if<Convolve>(&deconvolve->blur) : nullptr;
    if (blur == nullptr) continue;
    const auto [low, high] = range_with_zero(frame);
    const double gain =
        std::accumulate(blur->kernel.weights.begin(), blur->kernel.weights.end(), 0.0);
    if (low < 0) return "it holds negative values, for which deconvolve gives nonsense";
    if (high > 0 && high * gain < kLeastPeak) {
      return "deconvolve takes blurred values below 1e-5 for 0; scale up the image or the kernel";
    }
  }
  return {};
}

}  // namespace volfilt::cli
