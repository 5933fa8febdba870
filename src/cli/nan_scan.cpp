#include "cli/nan_scan.h"

#include <cmath>

namespace volfilt::cli {

bool spreads_nan(const Pipeline& pipeline) {
  if (pipeline.empty()) return false;
  const auto* head = std::get_if<MaskedBlur>(&pipeline.front());
  return head == nullptr || !head->ignore_nan;
}

bool holds_nan(const ConstView& frame) {
  if (is_integer(frame.type)) return false;
  return visit_real_type(frame.type, [&](auto zero) {
    const auto* voxels = static_cast<const decltype(zero)*>(frame.data);
    const std::int64_t count = frame.box.voxels();
    // With no early exit, and an int for a flag, this vectorises.
    int found = 0;
    for (std::int64_t i = 0; i < count; ++i) found |= std::isnan(voxels[i]);
    return found != 0;
  });
}

}  // namespace volfilt::cli
