#pragma once

#include "support/devices.h"
#include "support/reference.h"
#include "volfilt/recipes.h"

namespace volfilt::test {

/// Sigma is in voxels.
inline Pipeline gaussian(double x, double y, double z) {
  using recipes::voxels;
  return recipes::Gaussian{{voxels(x), voxels(y), voxels(z)}}.make({1, 1, 1}).pipeline;
}

/// A test of what a pipeline computes, on each back end.
class FilterTest : public OnEachDevice {
 protected:
  template <class Out, class In>
  static Volume<Out> filtered(const Pipeline& pipeline, const Volume<In>& input) {
    Volume<Out> output(input.box);
    run_here(pipeline, input.view(), output.view());
    return output;
  }

  template <class In, class Out = In>
  static void expect_right(const Pipeline& pipeline, const Volume<In>& input) {
    EXPECT_TRUE(matches_reference(pipeline, input.view(), filtered<Out>(pipeline, input).view()));
  }

  static void expect_right(const Pipeline& pipeline, Index3 size) {
    expect_right(pipeline, random_volume<float>(size));
    expect_right(pipeline, random_volume<double>(size));
  }
};

}  // namespace volfilt::test
