#include "engine/device_choice.h"

#include <tbb/task_arena.h>

#include <algorithm>
#include <mutex>

#include "gpu/backend.h"
#include "volfilt/error.h"

namespace volfilt::engine {
namespace {

// Rough rates, a second. Near the crossover both choices cost the same, so they need not be exact.
constexpr double kCoreFmas = 2e10;
constexpr double kCoreBytes = 5e9;
constexpr double kHostBytes = 8e10;
constexpr double kGpuFmas = 5e12;
constexpr double kBusBytes = 3e10;
constexpr double kGpuCallSeconds = 2e-4;
constexpr double kGpuStartSeconds = 0.5;

double fmas_per_voxel(const Separable& op) {
  return static_cast<double>(op.taps[0].size() + op.taps[1].size() + op.taps[2].size());
}

double fmas_per_voxel(const Convolve& op) {
  return static_cast<double>(op.kernel.weights.size());
}

double fmas_per_voxel(const Convert& /*op*/) {
  return 0;
}

std::optional<int> first_usable_gpu() {
  try {
    return gpu::usable_cards().front().index;
  } catch (const DeviceError&) {
    return std::nullopt;
  }
}

}  // namespace

double gpu_saving(const Chain& chain, const Box& region) {
  const double cores = tbb::this_task_arena::max_concurrency();
  const double host_bytes = std::min(cores * kCoreBytes, kHostBytes);
  const auto stored_bytes =
      static_cast<double>(size_of(chain.input_type()) + size_of(chain.output_type()));

  // Staging for the bus is one more pass over host memory.
  double saving = -stored_bytes / 2 / std::min(kBusBytes, host_bytes / 2);
  for (const Operation& operation : chain.operations()) {
    const double fmas = std::visit([](const auto& op) { return fmas_per_voxel(op); }, operation);
    saving += 2 * sizeof(float) / host_bytes + fmas / (cores * kCoreFmas) - fmas / kGpuFmas;
  }
  return saving * static_cast<double>(region.voxels()) - kGpuCallSeconds;
}

std::optional<int> choose_gpu(double saving) {
  if (saving <= 0) return std::nullopt;
  if (gpu::is_started(0)) return 0;

  static std::mutex mutex;
  static double forgone = 0;
  {
    const std::lock_guard lock(mutex);
    forgone += saving;
    if (forgone < kGpuStartSeconds) return std::nullopt;
  }
  static const std::optional<int> card = first_usable_gpu();
  return card;
}

}  // namespace volfilt::engine
