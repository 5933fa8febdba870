#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace volfilt::engine {

/// Large blocks of host memory, in huge pages, kept for reuse: the first touch of fresh memory
/// costs more than most filters.
///
/// Any CUDA library copies a pinned block without waiting, though its caller took the block for
/// ordinary memory and may have dropped it since. So the pool waits for the GPUs before such a
/// block is used again.
class HostPool {
 public:
  /// The pool of this process.
  static HostPool& instance();

  std::shared_ptr<void> allocate(std::int64_t bytes);

  /// Lets the GPU reach the block that holds `address` without staging, if it is ours. Pinning
  /// costs more than one staged transfer, so this waits until a block proves to be reused.
  void pin_if_reused(const void* address);

  /// Waits for the GPUs if any of these lies in a pinned block.
  void await_transfers(const std::vector<const void*>& addresses);

  void release_idle();

 private:
  /// A mapping of its own, so that freeing it returns it to the system.
  struct Block {
    explicit Block(std::int64_t size);
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block();

    bool holds(const void* address) const;
    bool is_pinned() const { return pinned_by >= 0; }

    std::int64_t bytes;
    void* mapping;
    std::byte* memory;
    bool reused = false;
    std::mutex pin_mutex;
    std::atomic<int> pinned_by = -1;
  };
  using Blocks = std::list<Block>;

  HostPool();

  std::optional<Blocks::iterator> take_idle(std::int64_t bytes);
  Blocks::iterator take_fresh(std::int64_t bytes);
  void give_back(Blocks::iterator block);

  std::mutex mutex_;  // For the lists. Pinning and unmapping are slow, and happen outside it.
  Blocks busy_;
  Blocks idle_;  // The latest to be returned is first.
};

}  // namespace volfilt::engine
