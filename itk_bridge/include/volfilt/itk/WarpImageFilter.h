#pragma once

#include <itkLinearInterpolateImageFunction.h>
#include <itkNearestNeighborInterpolateImageFunction.h>
#include <itkWarpImageFilter.h>

#include "volfilt/itk/EngineFilter.h"
#include "volfilt/itk/detail/fields.h"

namespace volfilt {

/// `itk::WarpImageFilter`, with its settings and defaults.
///
///     auto warp = volfilt::WarpImageFilter<Image, Image, Field>::New();
///     warp->SetInput(scan);
///     warp->SetDisplacementField(field);
///     warp->SetOutputParametersFromImage(scan);
///
/// The engine takes the linear and the nearest-neighbour interpolator, a field on any grid, and an
/// output whose indices are among the input's.
template <class Input, class Output, class Field>
class WarpImageFilter : public EngineFilter<WarpImageFilter<Input, Output, Field>,
                                            itk::WarpImageFilter<Input, Output, Field>> {
 public:
  const char* GetNameOfClass() const override { return "volfilt::WarpImageFilter"; }

  recipes::Step MakeStep() const {
    CheckExpressible();
    const Field& field = *this->GetDisplacementField();
    const Index3 start = detail::box_of(field.GetLargestPossibleRegion()).begin;
    const recipes::Warp warp{detail::vectors_of(field),
                             detail::index_to_space(field, start),
                             detail::index_to_space(*this->GetInput()),
                             detail::index_to_space(*this->GetOutput()),
                             Interpolation(),
                             static_cast<double>(this->GetEdgePaddingValue())};
    return warp.make();
  }

  Box GetInputBox(const Box& /*region*/, const Box& volume) const {
    CheckExpressible();
    return volume;
  }

 private:
  Warp::Interpolation Interpolation() const {
    const auto* interpolator = this->GetInterpolator();
    if (interpolator == nullptr) throw InvalidArgument("the interpolator is null");
    const std::type_info& type = typeid(*interpolator);
    if (type == typeid(itk::LinearInterpolateImageFunction<Input>))
      return Warp::Interpolation::Linear;
    if (type == typeid(itk::NearestNeighborInterpolateImageFunction<Input>))
      return Warp::Interpolation::Nearest;
    throw detail::Inexpressible("the interpolator is neither linear nor nearest-neighbour");
  }

  void CheckExpressible() const {
    Interpolation();
    if (!detail::is_vector_field<Field>()) {
      throw detail::Inexpressible("the field is not a 2D or 3D image of float or double vectors");
    }
    const Box input = detail::box_of(this->GetInput()->GetLargestPossibleRegion());
    if (!input.contains(detail::box_of(this->GetOutput()->GetLargestPossibleRegion()))) {
      throw detail::Inexpressible("the output has indices that the input does not");
    }
  }
};

}  // namespace volfilt
