#include "runtime/cards.h"

#include "gpu/backend.h"
#include "runtime/handles.h"
#include "runtime/tensor_map.h"
#include "volfilt/detail/text.h"

namespace volfilt::gpu {
namespace {

using detail::text;

constexpr int kOldestCapability = 75;

int attribute(cudaDeviceAttr which, int index) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, index), "describe the GPU");
  return value;
}

int capability(int index) {
  return 10 * attribute(cudaDevAttrComputeCapabilityMajor, index) +
         attribute(cudaDevAttrComputeCapabilityMinor, index);
}

/// Empty if it can be used.
std::string why_unusable(int index) {
  if (const int found = capability(index); found < kOldestCapability) {
    return text("cuda:", index, " has compute capability ", found / 10, ".", found % 10,
                ", and 7.5 or later is needed");
  }
  if (attribute(cudaDevAttrMemoryPoolsSupported, index) == 0) {
    return text("cuda:", index,
                " has no memory pools; a virtual GPU needs unified memory turned on");
  }
  return {};
}

std::string cuda_version(int encoded) {
  return text(encoded / 1000, ".", encoded % 1000 / 10);
}

/// At least 1.
int card_count() {
  int driver = 0;
  check(cudaDriverGetVersion(&driver), "find the driver");
  if (driver == 0) throw DeviceError("no NVIDIA driver is installed");

  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  discard(status);
  if (status == cudaErrorInsufficientDriver) {
    throw DeviceError(text("the NVIDIA driver supports CUDA ", cuda_version(driver),
                           ", but this build needs ", cuda_version(CUDART_VERSION),
                           "; update the driver, or build with an older toolkit"));
  }
  if (status == cudaErrorNoDevice || (status == cudaSuccess && count == 0)) {
    throw DeviceError("no NVIDIA GPU is visible");
  }
  check(status, "list the GPUs");
  return count;
}

}  // namespace

Limits current_limits() {
  const int index = current_device();
  return {attribute(cudaDevAttrMultiProcessorCount, index),
          attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, index) - kReservedSharedBytes,
          has_tensor_copies()};
}

void require_usable(int index) {
  const int count = card_count();
  if (index < 0 || index >= count) {
    throw DeviceError(text("there is no cuda:", index, "; the last GPU is cuda:", count - 1));
  }
  if (const std::string why = why_unusable(index); !why.empty()) throw DeviceError(why);
}

std::vector<Card> usable_cards() {
  std::vector<Card> cards;
  const int count = card_count();
  for (int index = 0; index < count; ++index) {
    if (!why_unusable(index).empty()) continue;
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "describe the GPU");
    cards.push_back({index, properties.name, static_cast<std::int64_t>(properties.totalGlobalMem)});
  }
  if (cards.empty()) require_usable(0);
  return cards;
}

}  // namespace volfilt::gpu
