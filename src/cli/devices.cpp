#include "cli/commands.h"
#include "cli/console.h"
#include "volfilt/detail/text.h"

namespace volfilt::cli {

void print_devices() {
  const DeviceList list = list_devices();
  for (const DeviceInfo& info : list.devices) {
    print_row(to_string(info.device), info.name + ", " + detail::size_text(info.memory));
  }
  if (!list.why_no_gpu.empty()) print_row("no GPU", list.why_no_gpu);
}

}  // namespace volfilt::cli
