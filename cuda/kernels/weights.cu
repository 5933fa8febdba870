#include <cstring>

#include "kernels/launch.cuh"
#include "kernels/weights.h"

namespace volfilt::gpu {
namespace {

constexpr int kThreads = 128;

/// As much as fits in the 4 KiB of a kernel's arguments.
struct Parcel {
  std::uint32_t words[1000];
};

__global__ void __launch_bounds__(kThreads)
    unpack(const __grid_constant__ Parcel parcel, int count, std::uint32_t* to) {
  const int i = static_cast<int>(blockIdx.x * kThreads + threadIdx.x);
  if (i < count) to[i] = parcel.words[i];
}

}  // namespace

std::shared_ptr<void> send_bytes(const Queue& queue, const void* data, std::size_t bytes) {
  std::shared_ptr<void> memory = queue.allocate(static_cast<std::int64_t>(bytes));
  const Queue once = queue.for_one_frame();
  const Launcher launch(once, unpack, kThreads);
  Parcel parcel{};
  for (std::size_t sent = 0; sent < bytes; sent += sizeof(parcel)) {
    const std::size_t size = std::min(sizeof(parcel), bytes - sent);
    std::memcpy(parcel.words, static_cast<const std::byte*>(data) + sent, size);
    const int words = static_cast<int>(size / sizeof(std::uint32_t));
    launch(divide_up(words, kThreads), parcel, words,
           static_cast<std::uint32_t*>(memory.get()) + sent / sizeof(std::uint32_t));
  }
  return memory;
}

}  // namespace volfilt::gpu
