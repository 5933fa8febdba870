#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "volfilt/detail/executor.h"
#include "volfilt/detail/fft_blocks.h"
#include "volfilt/detail/regions.h"
#include "volfilt/error.h"

// All that the engine knows of the GPU. It needs no CUDA header.
namespace volfilt::gpu {

struct Card {
  int index = 0;
  std::string name;
  std::int64_t memory = 0;
};

/// What a card can do at its peak.
struct Throughput {
  int multiprocessors;
  int lanes;  ///< Float32 multiply-adds in each of them, in each cycle.
  double hertz;
  double bytes_per_second;
  int float64_slowdown;  ///< Its float32 rate over its float64 rate.

  constexpr double fmas_per_second() const { return multiprocessors * lanes * hertz; }
};

/// There is no GPU, no driver or no CUDA in this build, which `auto` takes as normal.
class Absent : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// Whether this process is a fork of one in which we had started CUDA. It cannot use a GPU then.
bool is_inherited();

/// The GPUs that can run our kernels. Throws `DeviceError`, saying why, if there is none.
std::vector<Card> usable_cards();

/// That of the calling thread's device, if this process has started CUDA. It never starts it.
std::optional<Throughput> current_throughput();

/// Copies between two host views of one type and size, on several threads.
using HostCopy = std::function<void(const ConstView& from, const View& to)>;

/// An executor for volumes in host memory. It starts CUDA if need be, and makes GPU `index` the
/// calling thread's device for as long as it lives. Throws `DeviceError`.
std::unique_ptr<detail::RemoteExecutor> open(int index, HostCopy copy);

/// Whether `open(index)` has succeeded before, so that it is now quick.
bool is_started(int index);

/// An executor for volumes in the current device's memory, which only enqueues on `stream`.
/// Throws `InvalidArgument` if that device cannot reach `input` or `output`.
std::unique_ptr<detail::Executor> on_stream(void* stream, const void* input, const void* output);

/// The limit on the y of a kernel's grid.
inline constexpr int kMostFramesInBatch = 65535;

/// After `on_stream`: an executor like that one, whose every call serves this many frames.
std::unique_ptr<detail::Executor> batch_on_stream(void* stream, int frames, int readings_per_frame);

/// For host views of one size, on GPU `index`. Throws `OutOfMemory` unless they fit it whole, and
/// within `memory` bytes if that is not 0.
detail::Regions measure_regions(int index, const HostCopy& copy, std::int64_t memory,
                                const ConstView& image, const ConstView& labels);

/// The same for views of the current device's memory. It waits for `stream`.
detail::Regions measure_regions_on_stream(void* stream, const ConstView& image,
                                          const ConstView& labels);

/// The least box that holds every voxel that is not 0 or NaN, for a view of the current device's
/// memory. It waits for `stream`.
Box mask_bounds_on_stream(void* stream, const ConstView& mask);

/// Whether cuFFT can be loaded, which the first call does. `Convolve::Method::Fft` needs it.
bool has_fft();

/// How a convolution by FFT is cut.
inline detail::FftBlocks fft_blocks(Index3 output, Index3 kernel) {
  constexpr std::int64_t kMostVoxels = 1 << 26;
  constexpr std::int64_t kLaunchVoxels = 1 << 20;  // A block takes a dozen launches.
  return detail::quickest_fft_blocks(output, kernel, kMostVoxels, kLaunchVoxels);
}

/// Lets every GPU reach host memory without staging. Returns the current one, unless it fails.
std::optional<int> pin(void* memory, std::int64_t bytes);

/// `index` is what `pin` gave. Returns whether it succeeded.
bool unpin(void* memory, int index) noexcept;

/// Waits for all that any library in this process has enqueued on any GPU. Returns false if CUDA
/// refuses, as after a fault or during the capture of a graph.
bool await_all_work() noexcept;

/// Frees the idle pinned and device memory.
void release_memory();

}  // namespace volfilt::gpu
