#pragma once

#include "volfilt/detail/regions.h"

// The figures of a list of float or double values. Both functions give the same.
namespace volfilt::cpu {

/// On the calling thread. It reorders the values.
template <class Real>
detail::Intensities intensities_of_few(Real* first, Real* end);

/// On all threads.
template <class Real>
detail::Intensities intensities_of_many(const Real* first, const Real* end);

}  // namespace volfilt::cpu
