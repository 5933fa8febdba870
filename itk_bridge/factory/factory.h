#pragma once

#include <itkLightObject.h>

#include <typeinfo>
#include <vector>

#include "volfilt/itk/Execution.h"

namespace volfilt::factory {

/// One of ITK's classes, and how to make ours in its place.
struct Override {
  const std::type_info* stock;
  itk::LightObject::Pointer (*make)();
};

std::vector<Override> overrides();

/// Tells the log and the observer what ran for a filter of class `stock`.
void report(const std::type_info& stock, const Execution& execution);

}  // namespace volfilt::factory
