#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "volfilt/run.h"
#include "volfilt/run_on_stream.h"

// Where a job runs, as the package says it.
namespace volfilt::python {

inline RunOptions host_options(std::optional<std::string_view> device, int threads,
                               std::int64_t gpu_memory) {
  return {device ? parse_device(*device) : default_device(), threads, gpu_memory, {}};
}

inline CUstream_st* stream_at(std::uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): array libraries give their stream as a number.
  return reinterpret_cast<CUstream_st*>(address);
}

}  // namespace volfilt::python
