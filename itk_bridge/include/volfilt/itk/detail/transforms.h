#pragma once

#include <itkCompositeTransform.h>
#include <itkDisplacementFieldTransform.h>
#include <itkMatrixOffsetTransformBase.h>
#include <itkVectorLinearInterpolateImageFunction.h>

#include <typeinfo>

#include "volfilt/detail/route.h"
#include "volfilt/itk/detail/fields.h"

// ITK's transforms as parts of a route through physical space.
namespace volfilt::detail {

template <class Real, unsigned Dimension>
using ItkTransform = itk::Transform<Real, Dimension, Dimension>;

/// From an index, counted from the image's first, to its physical point.
template <unsigned Dimension>
AffineMap placement_of(const itk::ImageBase<Dimension>& image) {
  return index_to_space(image, box_of(image.GetLargestPossibleRegion()).begin);
}

/// Of a transform that says it is linear.
template <class Real, unsigned Dimension>
AffineMap map_of(const ItkTransform<Real, Dimension>& transform) {
  using Point = itk::Point<Real, Dimension>;
  using WithMatrix = itk::MatrixOffsetTransformBase<Real, Dimension, Dimension>;
  constexpr Real kStep = 1 << 20;  // So long that the offset's rounding is lost in it.

  // A subclass may not keep its matrix up to date, as `ScaleTransform::Scale` does not.
  const auto* known = dynamic_cast<const WithMatrix*>(&transform);
  const auto moved = [&](const Point& point) {
    const Point result = transform.TransformPoint(point);
    if (known != nullptr && known->WithMatrix::TransformPoint(point) != result) known = nullptr;
    return result;
  };
  AffineMap map;
  const Point origin = moved(Point(Real{0}));
  for (unsigned j = 0; j < Dimension; ++j) {
    Point far(Real{0});
    far[j] = kStep;
    far = moved(far);
    map.shift[j] = origin[j];
    for (unsigned i = 0; i < Dimension; ++i) map.rows[i][j] = (double{far[i]} - origin[i]) / kStep;
  }
  for (unsigned i = 0; known != nullptr && i < Dimension; ++i) {
    for (unsigned j = 0; j < Dimension; ++j) map.rows[i][j] = known->GetMatrix()(i, j);
  }
  return map;
}

template <class Real, unsigned Dimension>
Route::Displacement displacement_of(
    const itk::DisplacementFieldTransform<Real, Dimension>& transform) {
  using Field = itk::Image<itk::Vector<Real, Dimension>, Dimension>;
  if (!is_vector_field<Field>()) throw Inexpressible("the field is not 2D or 3D");
  const Field* field = transform.GetDisplacementField();
  const auto* reader = transform.GetInterpolator();
  if (field == nullptr) throw InvalidArgument("the transform has no displacement field");
  if (reader == nullptr ||
      typeid(*reader) != typeid(itk::VectorLinearInterpolateImageFunction<Field, Real>)) {
    throw Inexpressible("the field's interpolator is not the linear one");
  }
  // It keeps the region that was buffered when it was given the field.
  const auto& region = field->GetLargestPossibleRegion();
  if (reader->GetInputImage() != field || field->GetBufferedRegion() != region ||
      reader->GetStartIndex() != region.GetIndex() ||
      reader->GetEndIndex() != region.GetUpperIndex()) {
    throw Inexpressible("the field's interpolator does not see the whole field");
  }
  return {vectors_of(*field), placement_of(*field).inverse()};
}

/// Matches exact types unless it is linear, because a subclass may move a point anywhere.
template <class Real, unsigned Dimension>
void follow(const ItkTransform<Real, Dimension>& transform, Route& route) {
  using Composite = itk::CompositeTransform<Real, Dimension>;
  using ByField = itk::DisplacementFieldTransform<Real, Dimension>;
  if (typeid(transform) == typeid(Composite)) {
    const auto& parts = static_cast<const Composite&>(transform).GetTransformQueue();
    for (auto part = parts.rbegin(); part != parts.rend(); ++part) follow(**part, route);
  } else if (typeid(transform) == typeid(ByField)) {
    route.then(displacement_of(static_cast<const ByField&>(transform)));
  } else if (transform.GetTransformCategory() == ByField::TransformCategoryEnum::Linear) {
    route.then(map_of(transform));
  } else {
    throw Inexpressible("the transform is neither linear nor a plain displacement field");
  }
}

}  // namespace volfilt::detail
