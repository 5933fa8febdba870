#include "engine/cost_model.h"

#include <algorithm>

#include "cpu/filters.h"
#include "gpu/backend.h"
#include "volfilt/detail/fft_blocks.h"

namespace volfilt::engine {
namespace {

/// In a second.
struct Rates {
  double passed_voxels;  ///< Read and written once.
  double fmas;
  double square_fmas;
  double transformed_voxels;  ///< Padded, transformed, multiplied and transformed back.
  double fft_setup_seconds;   ///< Plans, and loading the library, spread over a few calls.

  /// With memory and arithmetic quicker by these factors. A transform waits for the slower.
  Rates scaled(double memory, double arithmetic) const {
    return {passed_voxels * memory, fmas * arithmetic, square_fmas * arithmetic,
            transformed_voxels * std::min(memory, kTransformHeadroom * arithmetic),
            fft_setup_seconds};
  }

  /// An H100 has this many times the arithmetic that its transforms need, at about 100
  /// instructions for each voxel.
  static constexpr double kTransformHeadroom = 5;
};

// In float32.
constexpr Rates kCoreRates{1e9, 3.7e10, 3.7e10, 9e7, 1e-3};
constexpr Rates kH100Rates{3.3e11, 1.7e13, 2.6e13, 3.2e10, 2e-3};
constexpr gpu::Throughput kH100{132, 128, 1.98e9, 3.35e12, 2};

constexpr double kBusBytes = 8e10;  // Both ways together.
constexpr double kCoreStagingBytes = 6e9;

/// `blocks_of(size, kernel)` cuts a convolution by FFT.
template <class BlocksOf>
double seconds_at(const Rates& rates, const detail::Effort& effort, Index3 size,
                  const BlocksOf& blocks_of) {
  const double seconds = static_cast<double>(size.product()) *
                         (effort.passes / rates.passed_voxels + effort.fmas / rates.fmas +
                          effort.square_fmas / rates.square_fmas);
  if (effort.ffts == 0) return seconds;
  const double transforms = blocks_of(size, effort.fft_kernel).work() / rates.transformed_voxels;
  return seconds + effort.ffts * (rates.fft_setup_seconds + transforms);
}

detail::FftBlocks cpu_fft_blocks(Index3 output, Index3 kernel) {
  return detail::plan_fft_blocks(output, kernel, cpu::kFftBlockVoxels);
}

}  // namespace

double seconds_for(const detail::Effort& effort, Index3 size, VoxelType type, Device::Kind kind) {
  if (kind == Device::Kind::Cuda)
    return seconds_for(effort, size, type, gpu::current_throughput().value_or(kH100));
  const double seconds = seconds_at(kCoreRates, effort, size, cpu_fft_blocks);
  return type == VoxelType::Float64 ? 2 * seconds : seconds;
}

double seconds_for(const detail::Effort& effort, Index3 size, VoxelType type,
                   const gpu::Throughput& card) {
  const bool is_known =
      card.fmas_per_second() > 0 && card.bytes_per_second > 0 && card.float64_slowdown > 0;
  const gpu::Throughput& peak = is_known ? card : kH100;
  const bool wide = type == VoxelType::Float64;
  const double memory = peak.bytes_per_second / kH100.bytes_per_second / (wide ? 2 : 1);
  const double arithmetic =
      peak.fmas_per_second() / kH100.fmas_per_second() / (wide ? peak.float64_slowdown : 1);
  return seconds_at(kH100Rates.scaled(memory, arithmetic), effort, size, gpu::fft_blocks);
}

double bus_seconds(std::int64_t bytes, int cores) {
  return static_cast<double>(bytes) / std::min(kBusBytes, cores * kCoreStagingBytes);
}

}  // namespace volfilt::engine
