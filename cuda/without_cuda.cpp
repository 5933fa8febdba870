// The GPU back end of a build without nvcc.

#include "gpu/backend.h"

namespace volfilt::gpu {
namespace {

[[noreturn]] void refuse() {
  throw Absent("this build has no CUDA support; install the CUDA Toolkit and build again");
}

}  // namespace

bool is_inherited() {
  return false;
}

std::vector<Card> usable_cards() {
  refuse();
}

std::optional<Throughput> current_throughput() {
  return std::nullopt;
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the CUDA build keeps the argument.
std::unique_ptr<detail::RemoteExecutor> open(int /*index*/, HostCopy /*copy*/) {
  refuse();
}

bool is_started(int /*index*/) {
  return false;
}

std::unique_ptr<detail::Executor> on_stream(void* /*stream*/, const void* /*input*/,
                                            const void* /*output*/) {
  refuse();
}

std::unique_ptr<detail::Executor> batch_on_stream(void* stream, int /*frames*/,
                                                  int /*readings_per_frame*/) {
  return on_stream(stream, nullptr, nullptr);
}

detail::Regions measure_regions(int /*index*/, const HostCopy& /*copy*/, std::int64_t /*memory*/,
                                const ConstView& /*image*/, const ConstView& /*labels*/) {
  refuse();
}

detail::Regions measure_regions_on_stream(void* /*stream*/, const ConstView& /*image*/,
                                          const ConstView& /*labels*/) {
  refuse();
}

Box mask_bounds_on_stream(void* /*stream*/, const ConstView& /*mask*/) {
  refuse();
}

bool has_fft() {
  return false;
}

std::optional<int> pin(void* /*memory*/, std::int64_t /*bytes*/) {
  return std::nullopt;
}

bool unpin(void* /*memory*/, int /*index*/) noexcept {
  return true;
}

bool await_all_work() noexcept {
  return true;
}

void release_memory() {}

}  // namespace volfilt::gpu
