#pragma once

#include <itkConstantBoundaryCondition.h>
#include <itkEventObject.h>
#include <itkImage.h>
#include <itkPeriodicBoundaryCondition.h>
#include <itkZeroFluxNeumannBoundaryCondition.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <typeinfo>

#include "volfilt/error.h"
#include "volfilt/recipes.h"
#include "volfilt/view.h"

// ITK's vocabulary in volfilt's terms. An image with fewer than three axes is one voxel thick along
// the others.
namespace volfilt::detail {

/// Says why a filter's settings have no pipeline. `EngineFilter` catches it and runs ITK's code.
class Inexpressible : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Why the engine cannot take images of this type, or null if it can.
template <class Image>
constexpr const char* objection_to() {
  using Pixel = typename Image::PixelType;
  if (!is_voxel_v<Pixel>) return "the pixels are not integers, float or double";
  if (Image::ImageDimension > 3) return "the image has more than three dimensions";
  if (!std::is_same_v<Image, itk::Image<Pixel, Image::ImageDimension>>) {
    return "the image is not a plain itk::Image";
  }
  return nullptr;
}

template <class Input, class Output>
constexpr const char* objection_to() {
  if (Input::ImageDimension != Output::ImageDimension) {
    return "the input and the output differ in dimension";
  }
  return objection_to<Input>() != nullptr ? objection_to<Input>() : objection_to<Output>();
}

template <unsigned Dimension>
Box box_of(const itk::ImageRegion<Dimension>& region) {
  Box box{{}, {1, 1, 1}};
  for (int axis = 0; axis < int{Dimension}; ++axis) {
    box.begin[axis] = region.GetIndex(axis);
    box.size[axis] = static_cast<std::int64_t>(region.GetSize(axis));
  }
  return box;
}

template <unsigned Dimension>
itk::ImageRegion<Dimension> region_of(const Box& box) {
  itk::ImageRegion<Dimension> region;
  for (int axis = 0; axis < int{Dimension}; ++axis) {
    region.SetIndex(axis, box.begin[axis]);
    region.SetSize(axis, box.empty() ? 0 : box.size[axis]);
  }
  return region;
}

/// An ITK size or offset, with `missing` along the axes that it lacks.
template <class Tuple>
Index3 index_of(const Tuple& tuple, std::int64_t missing = 0) {
  Index3 index{missing, missing, missing};
  for (int axis = 0; axis < int{Tuple::Dimension}; ++axis)
    index[axis] = static_cast<std::int64_t>(tuple[axis]);
  return index;
}

/// The grid of the whole image. An axis that it lacks has the spacing of x, so that any length that
/// suits the image suits that axis too.
template <unsigned Dimension>
recipes::Grid grid_of(const itk::ImageBase<Dimension>& image, bool use_spacing = true) {
  recipes::Grid grid{box_of(image.GetLargestPossibleRegion()).size};
  for (unsigned axis = 0; use_spacing && axis < 3; ++axis) {
    grid.spacing[axis] = image.GetSpacing()[axis < Dimension ? axis : 0];
  }
  return grid;
}

template <class Value, unsigned Dimension>
std::array<recipes::Length, 3> lengths_of(const itk::FixedArray<Value, Dimension>& physical) {
  std::array<recipes::Length, 3> lengths;
  for (unsigned axis = 0; axis < Dimension; ++axis) lengths[axis] = recipes::mm(physical[axis]);
  return lengths;
}

/// The radius of a window. A negative number that was passed as a size is left to be refused.
template <unsigned Dimension>
Index3 window_of(const itk::Size<Dimension>& radius) {
  const Index3 window = index_of(radius);
  if (std::max({window.x, window.y, window.z}) > kMaxWindowRadius) {
    throw Inexpressible("the radius is over " + std::to_string(kMaxWindowRadius) + " pixels");
  }
  return window;
}

template <unsigned Dimension>
recipes::Radius radius_of(const itk::Size<Dimension>& radius) {
  const Index3 window = window_of(radius);
  recipes::Radius lengths;
  for (int axis = 0; axis < 3; ++axis)
    lengths[axis] = recipes::voxels(static_cast<double>(window[axis]));
  return lengths;
}

/// Such an observer may read the estimate or stop the filter, and the engine does not pause.
inline void check_iterations_are_unobserved(const itk::Object& filter) {
  if (filter.HasObserver(itk::IterationEvent()))
    throw Inexpressible("the iterations have an observer");
}

/// The image's buffered region: a `View`, or a `ConstView` of a const image.
template <class Image>
auto buffer_of(Image& image) {
  const Box box = box_of(image.GetBufferedRegion());
  return view_of(image.GetBufferPointer(), box.size).moved_to(box.begin);
}

/// A part of an image, where a `Program` takes it to be: with the `whole` starting at index 0.
template <class AnyView>
AnyView counted_from(const Box& whole, const AnyView& part) {
  return part.moved_to(part.box.begin - whole.begin);
}

/// Matches the exact type, because a subclass of a stock condition may do anything.
template <class Image>
Boundary boundary_of(const itk::ImageBoundaryCondition<Image>* condition) {
  using Constant = itk::ConstantBoundaryCondition<Image>;
  if (condition == nullptr) throw InvalidArgument("the boundary condition is null");

  const std::type_info& type = typeid(*condition);
  if (type == typeid(itk::ZeroFluxNeumannBoundaryCondition<Image>)) return Boundary::Clamp;
  if (type == typeid(itk::PeriodicBoundaryCondition<Image>)) return Boundary::Wrap;
  if (type != typeid(Constant)) throw Inexpressible("the boundary condition is a custom one");
  if (static_cast<const Constant*>(condition)->GetConstant() != 0) {
    throw Inexpressible("the boundary condition's constant is not zero");
  }
  return Boundary::Zero;
}

/// The size of a kernel image, which is known before its pixels are.
template <class Image>
Index3 kernel_size_of(const Image& image) {
  if constexpr (objection_to<Image>() != nullptr) {
    throw Inexpressible("the kernel is not a plain itk::Image of integers, float or double");
  } else {
    return box_of(image.GetLargestPossibleRegion()).size;
  }
}

template <class Image>
Kernel kernel_of(const Image& image) {
  Kernel kernel{kernel_size_of(image), {}};
  if constexpr (objection_to<Image>() == nullptr) {
    const auto* pixels = image.GetBufferPointer();
    if (pixels == nullptr || image.GetBufferedRegion() != image.GetLargestPossibleRegion()) {
      throw InvalidArgument("the kernel image does not hold all of its pixels");
    }
    kernel.weights.assign(pixels, pixels + kernel.size.product());
  }
  return kernel;
}

}  // namespace volfilt::detail
