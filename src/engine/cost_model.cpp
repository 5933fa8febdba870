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
  double square_fmas;
  double transformed_voxels;  ///< Padded, transformed, multiplied and transformed back.
  double fft_setup_seconds;   ///< Plans, and loading the library, spread over a few calls.
  std::int64_t fft_block_voxels;
};

constexpr Rates rates_of(Device::Kind kind) {
  const bool gpu = kind == Device::Kind::Cuda;  // Or else one core.
  Rates rates{};
  rates.passed_voxels = gpu ? 3.3e11 : 1e9;
  rates.fmas = gpu ? 1.7e13 : 3.7e10;
  rates.square_fmas = gpu ? 2.6e13 : 3.7e10;
  rates.transformed_voxels = gpu ? 3.2e10 : 9e7;
  rates.fft_setup_seconds = gpu ? 2e-3 : 1e-3;
  rates.fft_block_voxels = gpu ? gpu::kFftBlockVoxels : cpu::kFftBlockVoxels;
  return rates;
}

constexpr double kBusBytes = 8e10;  // Both ways together.
constexpr double kCoreStagingBytes = 6e9;

double fft_seconds(Index3 kernel, Index3 size, const Rates& rates) {
  // The kernel's own transform counts as half a block.
  const auto blocks = detail::plan_fft_blocks(size, kernel, rates.fft_block_voxels);
  const double voxels = (static_cast<double>(blocks.count.product()) + 0.5) *
                        static_cast<double>(blocks.transform.product());
  return rates.fft_setup_seconds + voxels / rates.transformed_voxels;
}

}  // namespace

double seconds_for(const detail::Effort& effort, Index3 size, VoxelType type, Device::Kind kind) {
  const Rates rates = rates_of(kind);
  double seconds = static_cast<double>(size.product()) *
                   (effort.passes / rates.passed_voxels + effort.fmas / rates.fmas +
                    effort.square_fmas / rates.square_fmas);
  if (effort.ffts > 0) seconds += effort.ffts * fft_seconds(effort.fft_kernel, size, rates);
  return type == VoxelType::Float64 ? 2 * seconds : seconds;
}

double bus_seconds(std::int64_t bytes, int cores) {
  return static_cast<double>(bytes) / std::min(kBusBytes, cores * kCoreStagingBytes);
}

}  // namespace volfilt::engine
