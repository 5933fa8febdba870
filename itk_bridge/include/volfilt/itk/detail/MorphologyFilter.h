#pragma once

#include <cstdlib>
#include <limits>

#include "volfilt/itk/EngineFilter.h"

namespace volfilt::detail {

/// Whether a structuring element is 1 on the voxels of `shape`, and 0 on the others.
template <class Element>
bool has_shape(const Element& element, Morphology::Shape shape) {
  const Morphology op{Morphology::Kind::Dilate, index_of(element.GetRadius()), shape};
  for (itk::SizeValueType i = 0; i < element.Size(); ++i) {
    const Index3 offset = index_of(element.GetOffset(i));
    const bool inside = std::abs(offset.x) <= op.half_width(offset.y, offset.z);
    if (element[i] != static_cast<typename Element::PixelType>(inside)) return false;
  }
  return true;
}

template <class Element>
Morphology::Shape shape_of(const Element& element) {
  for (const Morphology::Shape shape : {Morphology::Shape::Box, Morphology::Shape::Ball}) {
    if (has_shape(element, shape)) return shape;
  }
  throw Inexpressible("the structuring element is neither a box nor a ball");
}

/// What dilation and erosion share.
template <class Derived, class ItkFilter, recipes::Morphology::Kind kKind>
class MorphologyFilter : public EngineFilter<Derived, ItkFilter> {
 public:
  recipes::Step MakeStep() const {
    using Limits = std::numeric_limits<typename ItkFilter::PixelType>;
    const bool dilates = kKind == recipes::Morphology::Kind::Dilate;
    if (this->GetBoundary() != (dilates ? Limits::lowest() : Limits::max())) {
      throw Inexpressible("the boundary value is not the default");
    }
    const recipes::Radius radius = radius_of(this->GetKernel().GetRadius());
    const Morphology::Shape shape = shape_of(this->GetKernel());
    return recipes::Morphology{kKind, radius, shape}.make(grid_of(*this->GetInput()));
  }
};

}  // namespace volfilt::detail
