#include "engine/device_choice.h"

#include <unistd.h>

#include <atomic>
#include <cmath>
#include <memory>

#include "cpu/threads.h"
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

GpuChoice look_for_gpu() {
  try {
    return {gpu::usable_cards().front().index};
  } catch (const gpu::Absent&) {
    return {};
  } catch (const DeviceError& error) {
    return {std::nullopt, error.what()};
  }
}

/// Each process looks for itself. It takes no lock, which a fork could copy locked.
const GpuChoice& first_usable_gpu() {
  struct Finding {
    pid_t process;
    GpuChoice choice;
  };
  static std::atomic<const Finding*> latest = nullptr;
  const Finding* finding = latest;
  if (finding != nullptr && finding->process == getpid()) return finding->choice;
  auto mine = std::make_unique<const Finding>(Finding{getpid(), look_for_gpu()});
  return latest.compare_exchange_strong(finding, mine.get()) ? mine.release()->choice
                                                             : finding->choice;
}

/// Adds to the savings that this process has forgone, and returns them all.
double forgo(double saving) {
  static std::atomic<double> forgone = 0;
  double before = forgone;
  while (!forgone.compare_exchange_weak(before, before + saving)) {
  }
  return before + saving;
}

/// True once in each process. An obstacle lasts, so it is reported only once.
bool is_first_to_tell() {
  static std::atomic<pid_t> told_in = 0;
  return told_in.exchange(getpid()) != getpid();
}

}  // namespace

void check_caps(const RunOptions& options) {
  if (options.threads < 0) throw InvalidArgument("the number of threads cannot be negative");
  if (options.gpu_memory < 0) throw InvalidArgument("the cap on GPU memory cannot be negative");
}

double gpu_saving(const detail::Operations& operations, const Workload& work) {
  const int cores = cpu::thread_count();
  const VoxelType type = arithmetic_type(work.input_type, work.output_type);

  // The GPU is costed on the CPU's algorithms, so that choosing never loads cuFFT.
  double saving = -kGpuCallSeconds;
  Box volume{{}, work.size};
  for (const detail::AnyOperation& operation : lower(operations, work, Device::Kind::Cpu)) {
    volume = operation.result_of(volume);
    const auto seconds = [&](Device::Kind kind) {
      return seconds_for(operation.traits().effort, volume.size, type, kind);
    };
    saving += seconds(Device::Kind::Cpu) / std::pow(cores, kScaling) - seconds(Device::Kind::Cuda);
  }
  saving -= bus_seconds(
      work.size.product() * size_of(work.input_type) + volume.voxels() * size_of(work.output_type),
      cores);
  return saving * static_cast<double>(work.volumes);
}

bool pays_for_starting(double saving) {
  return saving >= kGpuStartSeconds;
}

GpuChoice choose_gpu(double saving) {
  if (saving <= 0) return {};
  if (gpu::is_started(0)) return {0};
  if (!gpu::is_inherited() && !pays_for_starting(forgo(saving))) return {};
  return first_usable_gpu();
}

bool try_on_gpu(double saving, std::string& fallback, const std::function<void(int)>& work) {
  const auto [index, obstacle] = choose_gpu(saving);
  if (!obstacle.empty() && is_first_to_tell()) fallback = obstacle;
  if (!index) return false;
  try {
    work(*index);
    return true;
  } catch (const OutOfMemory& error) {
    fallback = error.what();
  } catch (const DeviceError& error) {
    // A GPU that cannot be opened is busy or reserved. One that fails at work is faulty.
    if (gpu::is_started(*index)) throw;
    fallback = error.what();
  }
  return false;
}

}  // namespace volfilt::engine
