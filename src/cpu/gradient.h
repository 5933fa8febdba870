#pragma once

#include "volfilt/detail/statistics.h"

// The two halves of a `Scan::Kind::Gradient`.
namespace volfilt::cpu {

void scan_gradient(const detail::Scan& scan, const ConstView& slab);
void conclude_gradient(const detail::Scan& scan);

}  // namespace volfilt::cpu
