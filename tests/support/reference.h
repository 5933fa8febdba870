#pragma once

#include <gtest/gtest.h>

#include "support/volume.h"

// What the filters should give, in plain float64 loops that share no code with the back ends.
namespace volfilt::test {

Volume<double> as_float64(const ConstView& view);

/// The pipeline's result over the whole of `input`.
Volume<double> reference(const Pipeline& pipeline, const ConstView& input);

/// The documented bound on the error: 2e-6 in float32 arithmetic or 1e-12 in float64, times the
/// largest finite input, times each kernel's summed magnitudes. An integer output adds 0.5.
double tolerance(const Pipeline& pipeline, const ConstView& input, VoxelType output);

/// Whether each voxel of `actual` is within `bound` of `expected`, and is NaN just where that is.
::testing::AssertionResult is_near(const ConstView& actual, const ConstView& expected,
                                   double bound);

/// `is_near` with `reference` and `tolerance`.
::testing::AssertionResult matches_reference(const Pipeline& pipeline, const ConstView& input,
                                             const ConstView& output);

}  // namespace volfilt::test
