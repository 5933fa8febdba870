#include "engine/device_choice.h"

#include <tbb/task_arena.h>

#include <cmath>
#include <mutex>

#include "engine/cost_model.h"
#include "engine/lower.h"
#include "gpu/backend.h"
#include "volfilt/error.h"

namespace volfilt::engine {
namespace {

constexpr double kGpuCallSeconds = 3e-4;
constexpr double kGpuStartSeconds = 0.5;  // With its end, when the process exits.

/// Threads share memory and caches, so each further one adds less than the first.
constexpr double kScaling = 0.8;

std::optional<int> first_usable_gpu() {
  try {
    return gpu::usable_cards().front().index;
  } catch (const DeviceError&) {
    return std::nullopt;
  }
}

}  // namespace

double gpu_saving(const Pipeline& pipeline, const Workload& work) {
  const int cores = tbb::this_task_arena::max_concurrency();
  const VoxelType type = arithmetic_type(work.input_type, work.output_type);
  const std::int64_t bytes =
      work.size.product() * (size_of(work.input_type) + size_of(work.output_type));

  // The GPU is costed on the CPU's algorithms, so that choosing never loads cuFFT.
  double saving = -kGpuCallSeconds - bus_seconds(bytes, cores);
  for (const Operation& operation : lower(pipeline, work, Device::Kind::Cpu)) {
    saving +=
        seconds_for(operation, work.size, type, Device::Kind::Cpu) / std::pow(cores, kScaling) -
        seconds_for(operation, work.size, type, Device::Kind::Cuda);
  }
  return saving * static_cast<double>(work.volumes);
}

bool pays_for_starting(double saving) {
  return saving >= kGpuStartSeconds;
}

std::optional<int> choose_gpu(double saving) {
  if (saving <= 0) return std::nullopt;
  if (gpu::is_started(0)) return 0;

  static std::mutex mutex;
  static double forgone = 0;
  {
    const std::lock_guard lock(mutex);
    forgone += saving;
    if (!pays_for_starting(forgone)) return std::nullopt;
  }
  static const std::optional<int> card = first_usable_gpu();
  return card;
}

}  // namespace volfilt::engine
