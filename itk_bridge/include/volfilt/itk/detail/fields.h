#pragma once

#include <itkImage.h>
#include <itkVectorImage.h>

#include <memory>
#include <type_traits>

#include "volfilt/itk/detail/translate.h"

// ITK's displacement fields and physical space in volfilt's terms.
namespace volfilt::detail {

template <class Field>
using ComponentOf = typename itk::NumericTraits<typename Field::PixelType>::ValueType;

/// Whether the engine can read such a field where it lies.
template <class Field>
constexpr bool is_vector_field() {
  constexpr unsigned kAxes = Field::ImageDimension;
  using Component = ComponentOf<Field>;
  using Pixel = typename Field::PixelType;
  const bool packed = std::is_same_v<Field, itk::VectorImage<Component, kAxes>> ||
                      (std::is_same_v<Field, itk::Image<Pixel, kAxes>> &&
                       std::is_base_of_v<itk::FixedArray<Component, kAxes>, Pixel>);
  return packed && kAxes > 1 &&
         (std::is_same_v<Component, float> || std::is_same_v<Component, double>);
}

/// Empty unless `is_vector_field`.
template <class Field>
VectorField vectors_of([[maybe_unused]] const Field& field) {
  if constexpr (is_vector_field<Field>()) {
    const auto* components = reinterpret_cast<const ComponentOf<Field>*>(field.GetBufferPointer());
    if (components == nullptr || field.GetBufferedRegion() != field.GetLargestPossibleRegion()) {
      throw InvalidArgument("the displacement field does not hold all of its pixels");
    }
    Index3 size = box_of(field.GetBufferedRegion()).size;
    size.x *= Field::ImageDimension;
    const auto owner = std::make_shared<itk::Object::ConstPointer>(field.GetPixelContainer());
    return {{view_of(components, size), owner},
            VectorField::Layout::Interleaved,
            Field::ImageDimension};
  } else {
    return {};
  }
}

/// From an index, counted from `start`, to its physical point.
template <unsigned Dimension>
AffineMap index_to_space(const itk::ImageBase<Dimension>& image, Index3 start = {}) {
  AffineMap map;
  for (int i = 0; i < int{Dimension}; ++i) {
    map.shift[i] = image.GetOrigin()[i];
    for (int j = 0; j < int{Dimension}; ++j) {
      map.rows[i][j] = image.GetDirection()(i, j) * image.GetSpacing()[j];
      map.shift[i] += map.rows[i][j] * static_cast<double>(start[j]);
    }
  }
  return map;
}

}  // namespace volfilt::detail
