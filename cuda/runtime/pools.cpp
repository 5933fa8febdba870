#include "runtime/pools.h"

#include <algorithm>
#include <limits>
#include <map>

#include "gpu/backend.h"
#include "runtime/fft_plans.h"

namespace volfilt::gpu {
namespace {

constexpr std::size_t kMaxBuses = 3;

/// Left free for the pool's rounding, and for kernels that load at their first launch.
constexpr std::int64_t kMemoryMargin = 96 << 20;

struct Registry {
  std::mutex mutex;
  std::map<int, Pools*> by_device;
};

Registry& registry() {
  // Never destroyed: CUDA may be gone by the time static objects are.
  static auto* const instance = new Registry;
  return *instance;
}

std::int64_t pool_attribute(cudaMemPool_t pool, cudaMemPoolAttr which) {
  std::uint64_t value = 0;
  check(cudaMemPoolGetAttribute(pool, which, &value), "describe a memory pool");
  return static_cast<std::int64_t>(value);
}

}  // namespace

Pools& Pools::of_current_device() {
  const int index = current_device();
  const std::lock_guard lock(registry().mutex);
  auto& by_device = registry().by_device;
  if (by_device.count(index) == 0) by_device.emplace(index, new Pools(index));
  return *by_device.at(index);
}

Pools::Pools(int index) : limits_(current_limits()) {
  idle_buses_.reserve(kMaxBuses);
  // The first call may come while the caller captures a graph, which would forbid these.
  const RelaxedCapture relaxed;
  // A pool of our own, so that the caller's default pool keeps its settings.
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, index};
  check(cudaMemPoolCreate(&memory_, &properties), "create a memory pool");
  std::uint64_t keep = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(memory_, cudaMemPoolAttrReleaseThreshold, &keep),
        "set up a memory pool");
}

std::int64_t Pools::available_memory() const {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "report its free memory");
  const std::int64_t idle = pool_attribute(memory_, cudaMemPoolAttrReservedMemCurrent) -
                            pool_attribute(memory_, cudaMemPoolAttrUsedMemCurrent);
  const std::int64_t usable = static_cast<std::int64_t>(free) + idle - kMemoryMargin;
  return std::max<std::int64_t>(usable - usable / 16, 0);
}

std::shared_ptr<Bus> Pools::lease_bus() {
  // A run that starts in another's progress callback must not wait for that one's bus.
  thread_local int held = 0;
  std::unique_lock lock(mutex_);
  bus_returned_.wait(lock, [this] { return leased_buses_ < kMaxBuses || held > 0; });
  if (idle_buses_.empty()) idle_buses_.push_back(std::make_unique<Bus>());
  Bus* bus = idle_buses_.back().release();
  idle_buses_.pop_back();
  ++leased_buses_;
  ++held;
  lock.unlock();

  return {bus, [this](Bus* used) {
            used->settle();
            const std::lock_guard returning(mutex_);
            idle_buses_.emplace_back(used);
            --leased_buses_;
            --held;
            bus_returned_.notify_one();
          }};
}

void Pools::release_idle() {
  const std::lock_guard lock(mutex_);
  idle_buses_.clear();
  check(cudaMemPoolTrimTo(memory_, 0), "release a memory pool");
}

bool is_started(int index) {
  if (is_inherited()) return false;
  const std::lock_guard lock(registry().mutex);
  return registry().by_device.count(index) != 0;
}

void release_memory() {
  if (is_inherited()) return;
  release_fft_plans();
  const std::lock_guard lock(registry().mutex);
  for (const auto& [index, pools] : registry().by_device) {
    const DeviceScope scope(index);
    pools->release_idle();
  }
}

std::optional<int> pin(void* memory, std::int64_t bytes) {
  const cudaError_t status = cudaHostRegister(memory, bytes, cudaHostRegisterPortable);
  discard(status);
  return status == cudaSuccess ? std::optional(current_device()) : std::nullopt;
}

bool unpin(void* memory, int index) noexcept {
  if (is_inherited()) return true;
  try {
    const DeviceScope scope(index);
    check(cudaHostUnregister(memory), "unpin host memory");
  } catch (const std::exception&) {
    return false;
  }
  return true;
}

}  // namespace volfilt::gpu
