#include "volfilt/device.h"

#include <charconv>
#include <cstdlib>

#include "cpu/filters.h"
#include "cpu/threads.h"
#include "engine/memory_limit.h"
#include "gpu/backend.h"
#include "volfilt/detail/text.h"
#include "volfilt/error.h"

namespace volfilt {

using detail::text;

std::string to_string(Device device) {
  if (device.kind == Device::Kind::Cuda) return text("cuda:", device.index);
  return device.kind == Device::Kind::Cpu ? "cpu" : "auto";
}

Device parse_device(std::string_view name) {
  if (name == "auto") return {};
  if (name == "cpu") return Device::cpu();
  if (name == "cuda") return Device::cuda();

  constexpr std::string_view prefix = "cuda:";
  if (name.substr(0, prefix.size()) == prefix) {
    const char* end = name.data() + name.size();
    int index = -1;
    if (std::from_chars(name.data() + prefix.size(), end, index).ptr == end && index >= 0) {
      return Device::cuda(index);
    }
  }
  throw InvalidArgument(text("unknown device '", name, "'; use auto, cpu, cuda or cuda:N"));
}

Device default_device() {
  const char* name = std::getenv("VOLFILT_DEVICE");
  if (name == nullptr || *name == '\0') return {};
  try {
    return parse_device(name);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(text("VOLFILT_DEVICE: ", error.what()));
  }
}

DeviceList list_devices() {
  const int threads = cpu::thread_count();
  DeviceList list;
  list.devices.push_back(
      {Device::cpu(),
       text(threads, threads == 1 ? " thread, " : " threads, ", cpu::instruction_set()),
       engine::usable_memory()});
  try {
    for (const gpu::Card& card : gpu::usable_cards()) {
      list.devices.push_back({Device::cuda(card.index), card.name, card.memory});
    }
  } catch (const DeviceError& error) {
    list.why_no_gpu = error.what();
  }
  return list;
}

}  // namespace volfilt
