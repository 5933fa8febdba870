#include "engine/host_pool.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "gpu/backend.h"
#include "volfilt/detail/text.h"
#include "volfilt/error.h"
#include "volfilt/memory.h"

namespace volfilt {
namespace {

constexpr std::int64_t kHugePage = 2 << 20;
constexpr std::int64_t kCacheLine = 64;

/// Idle blocks may hold one part in this many of the machine's memory.
constexpr std::int64_t kIdleShare = 8;

[[noreturn]] void throw_out_of_memory(std::int64_t bytes) {
  throw OutOfMemory("cannot allocate " + detail::size_text(bytes) + " of host memory");
}

std::int64_t round_up(std::int64_t bytes, std::int64_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

/// A mapping of its own, so that freeing it returns it to the system.
std::shared_ptr<std::byte> map_huge_pages(std::int64_t bytes) {
  const auto length = static_cast<std::size_t>(bytes + kHugePage);
  void* base = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED) throw_out_of_memory(bytes);  // NOLINT(performance-no-int-to-ptr)
  void* start = base;
  std::size_t space = length;
  std::align(kHugePage, bytes, start, space);
  madvise(start, bytes, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(start), [base, length](std::byte*) { munmap(base, length); }};
}

}  // namespace

std::shared_ptr<void> allocate_host(std::int64_t bytes) {
  if (bytes < 0 || bytes > std::numeric_limits<std::int64_t>::max() / 2) throw_out_of_memory(bytes);
  if (bytes >= kHugePage) return engine::HostPool::instance().allocate(bytes);
  void* memory = std::aligned_alloc(kCacheLine, round_up(bytes + 1, kCacheLine));
  if (memory == nullptr) throw_out_of_memory(bytes);
  return {memory, std::free};
}

void release_memory() {
  engine::HostPool::instance().release_idle();
  gpu::release_memory();
}

namespace engine {

std::int64_t physical_memory() {
  static const std::int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return bytes;
}

HostPool& HostPool::instance() {
  // Never destroyed: images may outlive `main`, and CUDA may be gone by then.
  static auto* const pool = new HostPool;
  return *pool;
}

std::shared_ptr<void> HostPool::allocate(std::int64_t bytes) {
  bytes = round_up(bytes, kHugePage);
  std::unique_lock lock(mutex_);
  auto block = idle_.end();
  for (auto idle = idle_.begin(); idle != idle_.end(); ++idle) {
    const bool fits = idle->bytes >= bytes && idle->bytes / 2 < bytes;
    if (fits && (block == idle_.end() || idle->bytes < block->bytes)) block = idle;
  }

  if (block != idle_.end()) {
    block->reused = true;
    busy_.splice(busy_.end(), idle_, block);
  } else {
    idle_.clear();
    block = busy_.insert(busy_.end(), {map_huge_pages(bytes), nullptr, bytes});
  }
  lock.unlock();
  return {block->memory.get(), [this, block](void* /*memory*/) { give_back(block); }};
}

void HostPool::give_back(Blocks::iterator block) {
  const std::lock_guard lock(mutex_);
  idle_.splice(idle_.begin(), busy_, block);
  std::int64_t room = physical_memory() / kIdleShare;
  idle_.remove_if([&](const Block& idle) {
    if (idle.bytes > room) return true;
    room -= idle.bytes;
    return false;
  });
}

void HostPool::pin_if_reused(const void* address) {
  const std::lock_guard lock(mutex_);
  const std::less<const void*> before;
  for (Block& block : busy_) {
    std::byte* start = block.memory.get();
    const bool holds = !before(address, start) && before(address, start + block.bytes);
    if (holds && block.reused && !block.pin) block.pin = gpu::pin(start, block.bytes);
  }
}

void HostPool::release_idle() {
  const std::lock_guard lock(mutex_);
  idle_.clear();
}

}  // namespace engine
}  // namespace volfilt
