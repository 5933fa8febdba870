#pragma once

#include <cstdint>
#include <memory>

namespace volfilt {

/// Uninitialised host memory for a volume, aligned for any vector. Throws `OutOfMemory`.
///
/// A large block returns to a pool with its last owner, so the next volume of its size needs no
/// page faults. An allocation that the pool cannot serve empties it first.
///
/// A block that a GPU has filled more than once is pinned, so `cudaMemcpyAsync` from it returns
/// before it has been read. volfilt waits for such copies before it uses the block again.
std::shared_ptr<void> allocate_host(std::int64_t bytes);

/// Gives the pools' idle host, pinned and device memory back to the system.
void release_memory();

}  // namespace volfilt
