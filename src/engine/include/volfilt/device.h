#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace volfilt {

/// Where a pipeline runs.
struct Device {
  enum class Kind {
    Auto,  ///< A GPU, unless there is none or using it costs more than it saves.
    Cpu,
    Cuda,  ///< That GPU, or an error. Never a fallback.
  };

  Kind kind = Kind::Auto;
  int index = 0;  ///< Which GPU.

  static constexpr Device cpu() { return {Kind::Cpu}; }
  static constexpr Device cuda(int index = 0) { return {Kind::Cuda, index}; }
};

constexpr bool operator==(Device a, Device b) {
  return a.kind == b.kind && a.index == b.index;
}
constexpr bool operator!=(Device a, Device b) {
  return !(a == b);
}

/// "auto", "cpu" or "cuda:N".
std::string to_string(Device device);

/// Reads `auto`, `cpu`, `cuda` or `cuda:N`. Throws `InvalidArgument`.
Device parse_device(std::string_view name);

/// What the environment variable `VOLFILT_DEVICE` names, or `auto`. Throws `InvalidArgument`.
Device default_device();

struct DeviceInfo {
  Device device;
  std::string name;         ///< Such as "NVIDIA H100 80GB HBM3" or "16 threads, AVX2".
  std::int64_t memory = 0;  ///< In bytes.
};

struct DeviceList {
  std::vector<DeviceInfo> devices;  ///< The CPU, then each GPU that can be used.
  std::string why_no_gpu;           ///< Empty if there is one.
};

DeviceList list_devices();

}  // namespace volfilt
