#include "runtime/cards.h"

#include <unistd.h>

#include <atomic>
#include <map>
#include <mutex>

#include "gpu/backend.h"
#include "runtime/handles.h"
#include "runtime/tensor_map.h"
#include "volfilt/detail/text.h"

namespace volfilt::gpu {
namespace {

using detail::text;

constexpr int kOldestCapability = 75;

int attribute(cudaDeviceAttr which, int index) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, index), "describe the GPU");
  return value;
}

int capability(int index) {
  return 10 * attribute(cudaDevAttrComputeCapabilityMajor, index) +
         attribute(cudaDevAttrComputeCapabilityMinor, index);
}

/// Empty if it can be used.
std::string why_unusable(int index) {
  if (const int found = capability(index); found < kOldestCapability) {
    return text("cuda:", index, " has compute capability ", found / 10, ".", found % 10,
                ", and 7.5 or later is needed");
  }
  if (attribute(cudaDevAttrMemoryPoolsSupported, index) == 0) {
    return text("cuda:", index,
                " has no memory pools; a virtual GPU needs unified memory turned on");
  }
  return {};
}

Throughput throughput_of(int index) {
  const double memory_hertz = 1e3 * attribute(cudaDevAttrMemoryClockRate, index);
  const double bus_bytes = attribute(cudaDevAttrGlobalMemoryBusWidth, index) / 8.0;
  return {attribute(cudaDevAttrMultiProcessorCount, index), capability(index) <= 80 ? 64 : 128,
          1e3 * attribute(cudaDevAttrClockRate, index),
          2 * memory_hertz * bus_bytes,  // Both edges of the clock carry data.
          attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, index)};
}

std::string cuda_version(int encoded) {
  return text(encoded / 1000, ".", encoded % 1000 / 10);
}

/// The process that started CUDA, or 0.
std::atomic<pid_t> starter = 0;

constexpr const char* kForked =
    "CUDA was started before this process was forked, and does not survive that; start workers "
    "with spawn or forkserver to use the GPU in them";

/// At least 1.
int card_count() {
  if (is_inherited()) throw DeviceError(kForked);
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "find the driver");
  if (driver == 0) throw Absent("no NVIDIA driver is installed");

  starter = getpid();  // Before the start, which a fork may cut in two.
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return count;

  starter = 0;
  discard(status);
  if (status == cudaErrorInsufficientDriver) {
    throw DeviceError(text("the NVIDIA driver supports CUDA ", cuda_version(driver),
                           ", but this build needs ", cuda_version(CUDART_VERSION),
                           "; update the driver, or build with an older toolkit"));
  }
  if (status == cudaErrorInitializationError) {
    throw DeviceError(
        "CUDA failed to start. In a forked worker that is because its parent had started it; start "
        "workers with spawn or forkserver to use the GPU in them");
  }
  if (status != cudaErrorNoDevice) check(status, "list the GPUs");
  throw Absent("no NVIDIA GPU is visible");
}

}  // namespace

bool is_inherited() {
  const pid_t process = starter;
  return process != 0 && process != getpid();
}

void require_driver() {
  if (starter != getpid()) card_count();
}

bool await_all_work() noexcept {
  if (is_inherited()) return true;
  try {
    static const auto state =
        driver_call<decltype(cuDevicePrimaryCtxGetState)>("cuDevicePrimaryCtxGetState");
    for (int index = 0, count = card_count(); index < count; ++index) {
      unsigned flags = 0;
      int active = 0;
      if (state(index, &flags, &active) == CUDA_SUCCESS && active == 0) continue;
      const DeviceScope scope(index);
      check(cudaDeviceSynchronize(), "finish its work");
    }
  } catch (const std::exception&) {
    return false;
  }
  return true;
}

Limits current_limits() {
  const int index = current_device();
  return {attribute(cudaDevAttrMultiProcessorCount, index),
          attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, index) - kReservedSharedBytes,
          has_tensor_copies()};
}

std::optional<Throughput> current_throughput() {
  if (starter != getpid()) return std::nullopt;
  // The driver takes milliseconds to give a clock. Never destroyed, as threads may outlive `main`.
  struct Known {
    std::mutex mutex;
    std::map<int, Throughput> by_device;
  };
  static auto* const known = new Known;
  try {
    const int index = current_device();
    const std::lock_guard lock(known->mutex);
    if (known->by_device.count(index) == 0) known->by_device[index] = throughput_of(index);
    return known->by_device[index];
  } catch (const Error&) {
    return std::nullopt;  // Work on the CPU must not fail for it.
  }
}

void require_usable(int index) {
  const int count = card_count();
  if (index < 0 || index >= count) {
    throw DeviceError(text("there is no cuda:", index, "; the last GPU is cuda:", count - 1));
  }
  if (const std::string why = why_unusable(index); !why.empty()) throw DeviceError(why);
}

std::vector<Card> usable_cards() {
  std::vector<Card> cards;
  const int count = card_count();
  for (int index = 0; index < count; ++index) {
    if (!why_unusable(index).empty()) continue;
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "describe the GPU");
    cards.push_back({index, properties.name, static_cast<std::int64_t>(properties.totalGlobalMem)});
  }
  if (cards.empty()) require_usable(0);
  return cards;
}

}  // namespace volfilt::gpu
