#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>

namespace volfilt::engine {

/// Large blocks of host memory, in huge pages, kept for reuse: the first touch of fresh memory
/// costs more than most filters.
class HostPool {
 public:
  /// The pool of this process.
  static HostPool& instance();

  std::shared_ptr<void> allocate(std::int64_t bytes);

  /// Lets the GPU reach the block that holds `address` without staging, if it is ours. Pinning
  /// costs more than one staged transfer, so this waits until a block proves to be reused.
  void pin_if_reused(const void* address);

  void release_idle();

 private:
  struct Block {
    std::shared_ptr<std::byte> memory;
    std::shared_ptr<void> pin;  // After `memory`, so that it is dropped first.
    std::mutex pin_mutex;
    std::int64_t bytes = 0;
    bool reused = false;
  };
  using Blocks = std::list<Block>;

  std::optional<Blocks::iterator> take_idle(std::int64_t bytes);
  Blocks::iterator take_fresh(std::int64_t bytes);
  void give_back(Blocks::iterator block);

  std::mutex mutex_;  // For the lists. Pinning and unmapping are slow, and happen outside it.
  Blocks busy_;
  Blocks idle_;  // The latest to be returned is first.
};

}  // namespace volfilt::engine
