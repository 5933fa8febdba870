#pragma once

#include <map>
#include <string>

#include "volfilt/operations/linear.h"

namespace volfilt::detail {

/// By names such as "db2".
const std::map<std::string, Taps>& low_passes();

}  // namespace volfilt::detail
