#pragma once

#include <functional>
#include <string>
#include <vector>

#include "volfilt/itk/Execution.h"

// Our filters behind ITK's own names, for code that names no class of ours. Link
// `volfilt::itk_factory`.
namespace volfilt {

/// From now on, `itk::MedianImageFilter<Image, Image>::New()` and the other
/// `replaced_itk_classes()` make filters that run on volfilt wherever it gives ITK's result.
///
/// ITK does not lock its list of factories, so no other thread may be making ITK objects.
void enable_itk_factory();

/// Undoes `enable_itk_factory()` or `ITK_AUTOLOAD_PATH`. Filters that exist stay as they are.
void disable_itk_factory();

/// The C++ name of each instantiation that the factory makes while it is on.
std::vector<std::string> replaced_itk_classes();

/// Gets one of `replaced_itk_classes()`, and what made that filter's output.
using ItkFactoryObserver = std::function<void(const std::string& filter, const Execution&)>;

/// Sets the one function that hears of each run, on the thread that updates the filter. That
/// includes filters inside other filters. An empty function removes it.
void observe_itk_factory(ItkFactoryObserver observer);

}  // namespace volfilt
