#include "engine/host_pool.h"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>

#include "engine/memory_limit.h"
#include "gpu/backend.h"
#include "volfilt/detail/text.h"
#include "volfilt/error.h"
#include "volfilt/memory.h"

namespace volfilt {
namespace {

constexpr std::int64_t kHugePage = 2 << 20;
constexpr std::int64_t kCacheLine = 64;

/// Idle blocks may hold one part in this many of the usable memory.
constexpr std::int64_t kIdleShare = 8;

[[noreturn]] void throw_out_of_memory(std::int64_t bytes) {
  throw OutOfMemory("cannot allocate " + detail::size_text(bytes) + " of host memory");
}

std::int64_t round_up(std::int64_t bytes, std::int64_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

}  // namespace

std::shared_ptr<void> allocate_host(std::int64_t bytes) {
  if (bytes < 0 || bytes > std::numeric_limits<std::int64_t>::max() / 2) throw_out_of_memory(bytes);
  if (bytes >= kHugePage) return engine::HostPool::instance().allocate(bytes);
  // Not rounded up, so that a sanitizer sees an overrun of one byte.
  void* memory = nullptr;
  if (posix_memalign(&memory, kCacheLine, std::max<std::int64_t>(bytes, 1)) != 0) {
    throw_out_of_memory(bytes);
  }
  return {memory, std::free};
}

void release_memory() {
  engine::HostPool::instance().release_idle();
  gpu::release_memory();
}

namespace engine {

HostPool& HostPool::instance() {
  // Never destroyed: images may outlive `main`, and CUDA may be gone by then.
  static auto* const pool = new HostPool;
  return *pool;
}

HostPool::HostPool() {
  // A fork waits for the lists, because nobody would unlock the child's copy.
  const auto unlock = [] { instance().mutex_.unlock(); };
  pthread_atfork([] { instance().mutex_.lock(); }, unlock, unlock);
}

HostPool::Block::Block(std::int64_t size)
    : bytes(size),
      mapping(mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                   -1, 0)) {
  if (mapping == MAP_FAILED) throw_out_of_memory(bytes);  // NOLINT(performance-no-int-to-ptr)
  void* start = mapping;
  std::size_t space = bytes + kHugePage;
  memory = static_cast<std::byte*>(std::align(kHugePage, bytes, start, space));
  madvise(memory, bytes, MADV_HUGEPAGE);
}

HostPool::Block::~Block() {
  // While CUDA may still use these addresses, no other memory must get them.
  if (is_pinned() && !(gpu::await_all_work() && gpu::unpin(memory, pinned_by))) return;
  munmap(mapping, bytes + kHugePage);
}

bool HostPool::Block::holds(const void* address) const {
  const std::less<const void*> before;
  return !before(address, memory) && before(address, memory + bytes);
}

std::shared_ptr<void> HostPool::allocate(std::int64_t bytes) {
  bytes = round_up(bytes, kHugePage);
  std::optional<Blocks::iterator> idle = take_idle(bytes);
  if (idle && (*idle)->is_pinned() && !gpu::await_all_work()) give_back(*std::exchange(idle, {}));
  const auto block = idle ? *idle : take_fresh(bytes);
  return {block->memory, [this, block](void* /*memory*/) { give_back(block); }};
}

std::optional<HostPool::Blocks::iterator> HostPool::take_idle(std::int64_t bytes) {
  const std::lock_guard lock(mutex_);
  auto best = idle_.end();
  for (auto idle = idle_.begin(); idle != idle_.end(); ++idle) {
    const bool fits = idle->bytes >= bytes && idle->bytes / 2 < bytes;
    if (fits && (best == idle_.end() || idle->bytes < best->bytes)) best = idle;
  }
  if (best == idle_.end()) return std::nullopt;
  best->reused = true;
  busy_.splice(busy_.end(), idle_, best);
  return best;
}

HostPool::Blocks::iterator HostPool::take_fresh(std::int64_t bytes) {
  release_idle();
  Blocks fresh;
  const auto block = fresh.emplace(fresh.end(), bytes);
  const std::lock_guard lock(mutex_);
  busy_.splice(busy_.end(), fresh);
  return block;
}

void HostPool::give_back(Blocks::iterator block) {
  Blocks surplus;  // Outlives the lock.
  const std::lock_guard lock(mutex_);
  idle_.splice(idle_.begin(), busy_, block);
  std::int64_t room = usable_memory() / kIdleShare;
  for (auto next = idle_.begin(); next != idle_.end();) {
    const auto idle = next++;
    if (idle->bytes > room) {
      surplus.splice(surplus.end(), idle_, idle);
    } else {
      room -= idle->bytes;
    }
  }
}

void HostPool::pin_if_reused(const void* address) {
  std::unique_lock lock(mutex_);
  const auto block = std::find_if(busy_.begin(), busy_.end(),
                                  [&](const Block& busy) { return busy.holds(address); });
  if (block == busy_.end() || !block->reused) return;
  lock.unlock();  // The block stays busy, because the caller is using it.

  const std::lock_guard pinning(block->pin_mutex);
  if (!block->is_pinned()) block->pinned_by = gpu::pin(block->memory, block->bytes).value_or(-1);
}

void HostPool::await_transfers(const std::vector<const void*>& addresses) {
  std::unique_lock lock(mutex_);
  const bool any = std::any_of(busy_.begin(), busy_.end(), [&](const Block& block) {
    const auto is_inside = [&](const void* address) { return block.holds(address); };
    return block.is_pinned() && std::any_of(addresses.begin(), addresses.end(), is_inside);
  });
  lock.unlock();
  if (any) gpu::await_all_work();
}

void HostPool::release_idle() {
  Blocks released;  // Outlives the lock.
  const std::lock_guard lock(mutex_);
  released.swap(idle_);
}

}  // namespace engine
}  // namespace volfilt
