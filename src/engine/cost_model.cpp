#include "engine/cost_model.h"

#include <algorithm>

#include "cpu/filters.h"
#include "gpu/backend.h"
#include "volfilt/detail/fft_blocks.h"

namespace volfilt::engine {
namespace {

/// For float32, in a second.
struct Rates {
  double passed_voxels;  ///< Read and written once.
  double fmas;
  double square_fmas;  ///< In a dense kernel that is square in x and y, with a side of up to 9.
  double transformed_voxels;  ///< Padded, transformed, multiplied and transformed back.
  double fft_setup_seconds;   ///< Plans, and loading the library, spread over a few calls.
  std::int64_t fft_block_voxels;
};

constexpr Rates kGpu{3.3e11, 1.7e13, 2.6e13, 3.2e10, 2e-3, gpu::kFftBlockVoxels};
constexpr Rates kCore{1e9, 3.7e10, 3.7e10, 9e7, 1e-3, cpu::kFftBlockVoxels};

constexpr double kBusBytes = 8e10;  // Both ways together.
constexpr double kCoreStagingBytes = 6e9;
constexpr double kRecursionFmas = 48;

double window_voxels(Index3 radius) {
  return static_cast<double>((radius + radius + Index3{1, 1, 1}).product());
}

struct Estimate {
  Rates rates;
  Index3 size;

  double per_voxel(double passes, double fmas) const {
    return static_cast<double>(size.product()) * (passes / rates.passed_voxels + fmas / rates.fmas);
  }

  double recursions(double count) const { return count * per_voxel(1.5, kRecursionFmas); }

  double operator()(const Separable& op) const {
    return per_voxel(
        1, static_cast<double>(op.taps[0].size() + op.taps[1].size() + op.taps[2].size()));
  }

  double operator()(const Convolve& op) const {
    if (op.method != Convolve::Method::Fft) {
      const Index3 taps = op.kernel.size;
      const double rate = taps.x == taps.y && taps.x <= 9 ? rates.square_fmas : rates.fmas;
      return per_voxel(1, static_cast<double>(taps.product()) * rates.fmas / rate);
    }
    // The kernel's own transform counts as half a block.
    const auto blocks = detail::plan_fft_blocks(size, op.kernel.size, rates.fft_block_voxels);
    const double voxels = (static_cast<double>(blocks.count.product()) + 0.5) *
                          static_cast<double>(blocks.transform.product());
    return rates.fft_setup_seconds + voxels / rates.transformed_voxels;
  }

  double operator()(const RecursiveGaussian& /*op*/) const { return recursions(1); }
  double operator()(const MaskedBlur& op) const { return 2 * (*this)(op.blur) + per_voxel(6, 0); }

  // The work of the filters below is counted in multiply-adds of the same time.
  double operator()(const Median& op) const {
    // Small windows go through a sorting network, and the others are read once for each bisection.
    const double window = window_voxels(op.radius);
    return per_voxel(1, (window <= 27 ? 25 : 100) * window);
  }
  double operator()(const Morphology& op) const {
    const Index3 radius = op.radius;
    const bool box = op.shape == Morphology::Shape::Box;
    const double passes = op.kind == Morphology::Kind::Close ? 2 : 1;
    return passes * per_voxel(1, box ? 6 * static_cast<double>(radius.x + radius.y + radius.z)
                                     : window_voxels(radius));
  }
  double operator()(const GradientMagnitude& /*op*/) const { return per_voxel(1, 20); }
  double operator()(const GaussianDerivative& /*op*/) const {
    return recursions(8) + per_voxel(2, 0);
  }
  double operator()(const Vesselness& op) const {
    return static_cast<double>(op.sigmas.size()) * (recursions(15) + per_voxel(4, 400));
  }
  double operator()(const Unsharp& /*op*/) const { return recursions(3) + per_voxel(1.5, 0); }
  double operator()(const Bilateral& op) const {
    return per_voxel(1, 30 * window_voxels(op.radius));
  }
  double operator()(const Diffusion& op) const {
    return static_cast<double>(op.iterations) * per_voxel(2, 200);
  }
  double operator()(const Deconvolve& op) const {
    return static_cast<double>(op.iterations) * (2 * std::visit(*this, op.blur) + per_voxel(3, 0));
  }
  double operator()(const Warp& /*op*/) const { return per_voxel(2.5, 300); }
  double operator()(const Convert& /*op*/) const { return per_voxel(0.5, 0); }
};

}  // namespace

double seconds_for(const Operation& operation, Index3 size, VoxelType type, Device::Kind kind) {
  const double width = type == VoxelType::Float64 ? 2 : 1;
  return width * std::visit(Estimate{kind == Device::Kind::Cuda ? kGpu : kCore, size}, operation);
}

double bus_seconds(std::int64_t bytes, int cores) {
  return static_cast<double>(bytes) / std::min(kBusBytes, cores * kCoreStagingBytes);
}

}  // namespace volfilt::engine
